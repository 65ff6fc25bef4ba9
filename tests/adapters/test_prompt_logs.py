import json

import pytest

from unremember.adapters.prompt_logs import log_prompt
from unremember.client import Refused


def logs(memory):
    return list(memory.list(subject="ana", types=["provenance_log"]))


def test_forgetting_a_memory_reaches_the_logs_of_the_prompts_that_held_it(memory):
    fact = memory.remember("Prefers email", subject="ana")
    context = memory.context("Prefers email?", subject="ana")
    log = log_prompt(memory, context.text, "I will write", context=context, subject="ana", model="m")
    other = log_prompt(memory, [{"role": "user", "content": "Hi\0"}], "Hello", context=[], subject="ana")
    assert (log.derived_from, log.content["completion"], log.metadata) == ([fact.id], "I will write", {"model": "m"})

    memory.forget(fact.id)

    assert [each.id for each in logs(memory)] == [other.id]
    with pytest.raises(Refused, match="source_revoked"):
        log_prompt(memory, context.text, "A late answer", context=context, subject="ana")


def test_a_long_prompt_is_kept_whole_or_not_at_all(memory):
    prompt = "- " * 33_000

    with pytest.raises(Refused, match="secret"):
        log_prompt(memory, prompt, "my password is hunter22x ", context=[], subject="ana")
    assert logs(memory) == []

    first = log_prompt(memory, prompt, "Done", context=[], subject="ana")
    assert json.loads("".join(each.content for each in logs(memory))) == {"prompt": prompt, "completion": "Done"}
    assert memory.forget(first.id).count == 2
