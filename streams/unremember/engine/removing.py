"""The stages that need no rewriting of files: `removed`, and `complete`."""

import time
from collections.abc import Iterable

from unremember.engine.desk import Desk
from unremember.engine.mirror import mirror
from unremember.events import topics
from unremember.events.commands import Progress
from unremember.events.topics import Topic
from unremember.model import clock
from unremember.model.errors import Unavailable
from unremember.store import progress, receipts

Ends = dict[Topic, list[int]]


def drain(desk: Desk, patience: float = 60.0) -> Ends:
    """Return once every write sent before this call has been decided, and neither queue serves it any more."""
    offsets, ends = desk.offsets, {}
    # In this order, and each end read only when its turn comes: a queued write moves from the first to the second.
    for topic, worker in ((topics.MEMORY, "tagger"), (topics.COMMANDS, "gate")):
        ends[topic] = offsets.ends(topic)
        behind, moved_at = None, 0.0
        while left := sum(max(0, end - start) for start, end in zip(offsets.starts(topic), ends[topic], strict=True)):
            if left != behind:
                behind, moved_at = left, time.monotonic()
            elif time.monotonic() - moved_at > patience:
                raise Unavailable(worker, f"The {worker} is not working through its queue. Check `unremember status`.")
            time.sleep(0.05)
    return ends


def remove(desk: Desk) -> bool:
    """Bring receipts that have been purged to `removed`, and let closed cuts lapse."""
    times = gate_times(desk)
    if not _removable(desk, times):
        return False
    remove_up_to(desk, times)
    return True


def remove_up_to(desk: Desk, times: dict[int, int]) -> Ends:
    """`times` must have been read before this call. Gives the ends that the queues were drained to."""
    ends = drain(desk)
    mirror(desk)
    while orders := _removable(desk, times):
        desk.order(*orders)
    return ends


def complete(desk: Desk) -> bool:
    now = clock.now()
    tenants = receipts.tenants_at(desk.db, "removed", "scrubbed")
    orders = moving(desk, (Progress(tenant=tenant, stage="complete", as_of=now) for tenant in tenants))
    before = {each.tenant: receipts.movable(desk.db, each, 1) for each in orders}
    desk.order(*orders)
    # The gate's clock may be behind this one, and then asking again at once would be in vain.
    return bool(orders) and not any(receipts.movable(desk.db, each, 1) == before[each.tenant] for each in orders)


def gate_times(desk: Desk) -> dict[int, int]:
    """For each partition, a time up to which all decisions are committed."""
    found = (progress.read(desk.db, partition) for partition in range(desk.settings.partitions))
    return {each.partition: each.time for each in found if each}


def time_of(desk: Desk, times: dict[int, int], tenant: str) -> int:
    return times.get(topics.partition_of(tenant, desk.settings.partitions), 0)


def moving(desk: Desk, orders: Iterable[Progress]) -> list[Progress]:
    """Those that would move a receipt."""
    return [order for order in orders if receipts.movable(desk.db, order, 1)]


def _removable(desk: Desk, times: dict[int, int]) -> list[Progress]:
    cuts = receipts.closed_cuts(desk.db)
    tenants = {*cuts, *receipts.tenants_at(desk.db, "hidden")}
    orders = [Progress(tenant=tenant, stage="removed", as_of=time_of(desk, times, tenant)) for tenant in tenants]
    return [each for each in orders if cuts.get(each.tenant, clock.FOREVER) <= each.as_of or moving(desk, [each])]
