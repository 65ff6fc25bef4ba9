"""A change of embedder gives a clear error or a re-embedding, and never mixed vectors."""

import pytest

from tests.embedding.test_remote import server  # noqa: F401
from tests.recovery.disasters import command, refusal
from tests.support.stack import started
from tests.support.tenants import Tenant
from unremember.client import Refused
from unremember.events import topics
from unremember.events.facts import Body
from unremember.local.stack import LocalStack


@pytest.mark.long
def test_another_embedder_is_refused_until_all_is_embedded_again_and_erasing_works_throughout(server, tmp_path):  # noqa: F811
    url = f"http://127.0.0.1:{server.server_port}/v1"
    letters = {"UNREMEMBER_EMBEDDER_URL": url, "UNREMEMBER_EMBEDDER": "letters", "UNREMEMBER_EMBEDDER_KEY": "right"}
    with started(LocalStack(tmp_path / "home")) as stack:
        tenant = Tenant(stack)
        memory = tenant.admin
        kept = [memory.remember(text, subject="ana") for text in ("aaaa", "bbbb", "cccc")]
        memory.remember("A forbidden word", subject="bo")
        memory.remember("Evidence", subject="cy")
        memory.hold(subject="cy", case="suit-1")

        stack.up(env=letters)
        for call in (memory.recall, memory.remember):
            with pytest.raises(Refused, match="embedder_changed"):
                call("b", subject="ana")
        assert memory.erase("cy").count == 1

        assert "refused the memory" in refusal(stack, "rebuild", "--reembed")[1]
        stack.wait_ready()
        with pytest.raises(Refused, match="embedder_changed"):
            memory.recall("b", subject="ana")
        assert memory.erase("bo").count == 1

        assert command(stack, "rebuild", "--reembed")["memories"] == 3

        assert memory.recall("b", subject="ana")[0].id == kept[1].id
        assert [memory.get(each.id) for each in kept] == kept
        memory.remember("abc", subject="ana")
        current = {each.place()[1]: each for each in tenant.facts(topics.RECORDS)}.values()
        assert sorted(each.dimensions for each in current if isinstance(each, Body)) == [0, 3, 3, 3, 3]
        assert "Evidence" not in server.seen
