"""Judges a history by the promises. It knows nothing of how they are kept."""

from collections import Counter, defaultdict
from itertools import chain

NEVER = float("inf")


def anomalies(calls, ending):
    """A list of (kind, what happened). The kinds: lost, doubled, phantom, resurrected, crossed, unaudited, rebuilt."""
    story = _Story(calls)
    return list(chain(_state(story, ending), _reads(story, ending), _audit(story, ending), _rebuild(ending)))


class _Story:
    def __init__(self, calls):
        self.calls = calls
        self.writes = {call.name: call for call in calls if call.kind == "write"}
        self._forgets, self._erasures = defaultdict(list), defaultdict(list)
        for call in calls:
            if call.kind == "forget":
                self._forgets[call.about].append(call)
            elif call.kind == "erase":
                self._erasures[call.tenant, call.subject].append(call)

    def _line(self, write):
        while write is not None:
            yield write
            write = self.writes.get(write.about)

    def may_be_gone(self, write):
        """Some request that was not refused could have reached it."""
        for each in self._line(write):
            # An erasure of unknown outcome may be decided at any later time.
            erasures = [
                e for e in self._erasures[each.tenant, each.subject] if e.outcome != "ok" or e.ended > each.began
            ]
            if any(call.outcome != "refused" for call in (*self._forgets[each.name], *erasures)):
                return True
        return False

    def gone_since(self, write):
        """When a request returned that certainly reached it."""
        times = []
        for each in self._line(write):
            sent = each.ended if each.outcome in ("ok", "pending") else NEVER
            erasures = [call for call in self._erasures[each.tenant, each.subject] if call.began > sent]
            times += [call.ended for call in (*self._forgets[each.name], *erasures) if call.outcome == "ok"]
        return min(times, default=NEVER)


def _state(story, ending):
    stored = Counter(record.content for records in ending.stored.values() for record in records)
    for name, write in story.writes.items():
        if stored[name] > 1:
            yield "doubled", name
        if not stored[name] and write.outcome == "ok" and not story.may_be_gone(write):
            yield "lost", name
        if stored[name] and write.outcome == "refused":
            yield "phantom", name
        if stored[name] and story.gone_since(write) < NEVER:
            yield "resurrected", f"{name} at the end"
    # A pending write may be refused later, and then the audit trail says so.
    decided = {entry.id for entries in ending.audit.values() for entry in entries}
    yield from (("lost", name) for name, w in story.writes.items() if w.outcome == "pending" and w.id not in decided)


def _reads(story, ending):
    for read in (call for call in story.calls if call.kind == "read" and call.outcome == "ok"):
        for name in read.seen:
            write = story.writes.get(name)
            if write is None or (write.tenant, write.subject) != (read.tenant, read.subject):
                yield "crossed", f"{name} in {read.name}"
            elif story.gone_since(write) < read.began:
                yield "resurrected", f"{name} in {read.name}"
    for tenant, records in ending.stored.items():
        yield from (("crossed", each.content) for each in records if story.writes[each.content].tenant != tenant)


def _audit(story, ending):
    yield from (("unaudited", why) for why in ending.unverified)
    entries = [entry for each in ending.audit.values() for entry in each]
    admitted = Counter(entry.memory_id for entry in entries if entry.action == "remember" and not entry.reason)
    named = {name for entry in entries for name in (entry.agent, entry.case)}
    yield from (("doubled", f"{id} in the audit trail") for id, count in admitted.items() if count > 1)
    for call in story.calls:
        if call.outcome == "ok" and (call.id not in admitted if call.kind == "write" else call.name not in named):
            yield "unaudited", call.name


def _rebuild(ending):
    return (("rebuilt", tenant) for tenant, records in ending.stored.items() if records != ending.rebuilt[tenant])
