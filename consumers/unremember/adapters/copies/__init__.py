"""Copies outside Unremember that follow its purges, and that receipts wait for."""

from unremember.adapters.copies.folder import MarkdownFolder
from unremember.adapters.copies.managed import ManagedCopy
from unremember.adapters.copies.redis import RedisCache

__all__ = ["ManagedCopy", "MarkdownFolder", "RedisCache"]
