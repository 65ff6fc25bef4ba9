"""Each framework is an optional extra. A missing one says in one line how to install it."""

from collections.abc import Iterator
from contextlib import contextmanager

from unremember.model.errors import Misconfigured


class MissingExtra(Misconfigured, ImportError):
    pass


@contextmanager
def needs(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError:
        raise MissingExtra(f"This needs an optional package. Run: pip install 'unremember[{extra}]'") from None
