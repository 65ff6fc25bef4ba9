"""How fast the database is rebuilt, a backup made, and a dead gate replaced by another."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks import seeding
from benchmarks.figures import Figure, seconds
from unremember.engine import backups
from unremember.engine.desk import Desk, open_desk
from unremember.events import topics
from unremember.events.commands import Pad
from unremember.events.writes import Write
from unremember.local.processes import holds_within
from unremember.local.stack import LocalStack
from unremember.recovery.rebuilding import rebuild

_MEMORIES = 60_000
_TENANTS = 4
_TEXT = "On day {0} the customer asked about order {0}, and said that deliveries should go to the side door."


def measure(stack: LocalStack, data: Path, scale: float) -> Iterator[Figure]:
    each = max(1, int(_MEMORIES * scale) // _TENANTS)
    for _ in range(_TENANTS):
        writes = (Write(request_id=str(n), content=_TEXT.format(n), subject=f"s{n % 500}") for n in range(each))
        seeding.seed(stack, seeding.new_tenant(stack), writes)
    count, settings = each * _TENANTS, stack.settings()
    took = seconds(lambda: rebuild(settings, lambda *_: None))
    yield Figure(
        f"Rebuild {count:,} memories with their audit trail, the gate's restart included", count / took, "memories/s"
    )
    stack.wait_ready()
    with open_desk(settings) as desk:
        took = seconds(lambda: backups.backup(desk, initiator="operator"))
        yield Figure(f"Back up {count:,} memories", count / took, "memories/s")
        yield Figure("Another gate takes over from one that was killed", _takeover(stack, desk), "s")


def _takeover(stack: LocalStack, desk: Desk) -> float:
    """From the kill until every partition has decided a command."""
    tenants = map(topics.unknown_tenant, range(desk.settings.partitions))
    orders = [Pad(tenant=tenant, token="", topics=[]) for tenant in tenants]

    def gates() -> set[int]:
        query = "SELECT pid FROM pg_stat_activity WHERE starts_with(application_name, 'unremember-gate-')"
        return {pid for (pid,) in desk.db.execute(query)}

    alone = gates()
    line = [sys.executable, "-m", "unremember.cli", "worker", "--only", "gate"]
    with subprocess.Popen(line, env=os.environ | stack.environment("gate"), stderr=subprocess.DEVNULL) as second:
        try:
            # Its joining makes every partition's gate start anew.
            if not holds_within(120, lambda: len(gates() - alone) == len(orders)):
                raise RuntimeError("The second gate did not join.")
            desk.order(*orders)
        finally:
            second.send_signal(signal.SIGKILL)
        return seconds(lambda: desk.order(*orders))
