"""The compliance dashboard, at `/`."""

from unremember.gateway.dashboard.serving import mount

__all__ = ["mount"]
