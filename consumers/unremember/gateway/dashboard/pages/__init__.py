"""One module for each part of the dashboard. Each registers its pages with `@page` and its forms with `@form`."""

from importlib import import_module
from pkgutil import iter_modules

for _module in iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")
