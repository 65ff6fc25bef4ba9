"""One function for each operation. Each turns a request into queries or a command, and leaves the rules to `rules`."""

from importlib import import_module
from pkgutil import iter_modules

for _module in iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")
