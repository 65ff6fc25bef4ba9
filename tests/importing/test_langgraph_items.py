import json

from langgraph.store.memory import InMemoryStore

from unremember.adapters.langgraph import UnrememberStore


def test_langgraph_items_are_found_again_through_the_store(memory, bring):
    theirs = InMemoryStore()
    theirs.put(("notes", "ana"), "diet", {"likes": "soup"})
    theirs.put(("settings",), "tone", {"style": "brief"})
    dump = json.dumps([item.dict() for item in theirs.search(())])

    report, rejects = bring(memory, dump, subject_part=1)

    assert (report.imported, [each.reason for each in rejects]) == (1, ["no_subject"])
    ours = UnrememberStore(memory, subject_from=lambda namespace: namespace[1])
    found, original = (store.get(("notes", "ana"), "diet") for store in (ours, theirs))
    assert (found.value, found.created_at) == (original.value, original.created_at)
