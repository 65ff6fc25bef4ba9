"""What the tests of the contract ask of a client."""

import pytest

from unremember.client import Refused


def served(memory, **scope):
    """The texts that a fresh recall gives, once listing, getting and rechecking have been seen to agree."""
    found = memory.recall("what is known?", limit=200, **scope)
    ids = [each.id for each in found]
    own = {each.id for each in found if each.subject == scope.get("subject")}
    assert {each.id for each in memory.list(**scope)} == own
    assert set(memory.context("what is known?", max_tokens=50_000, **scope).ids) <= set(ids)
    assert "as_of" in scope or memory.recheck(ids) == ids
    return {each.content for each in found}


def refusal(call, *arguments, **fields):
    """The reason for which a call is refused."""
    with pytest.raises(Refused) as caught:
        call(*arguments, **fields)
    return caught.value.reason
