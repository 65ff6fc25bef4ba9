import json

import pytest

from tests.support.model_server import anthropic_message, chat_completion, model_server
from tests.support.waiting import eventually
from unremember.adapters.extractors import anthropic_extractor, openai_extractor
from unremember.client import Memory


@pytest.mark.parametrize(
    ("extractor", "reply"), [(openai_extractor, chat_completion), (anthropic_extractor, anthropic_message)]
)
def test_extraction_outlasts_an_outage_and_an_answer_that_is_cut_short(memory, extractor, reply, caplog):
    answer = json.dumps({"facts": [{"content": "Lives in Porto", "key": "home_city", "turns": [2]}]})
    said = [{"role": "user", "content": "Hello"}, {"role": "user", "content": 'I moved to "Porto"\nlast week'}]

    with (
        model_server(503, reply(answer[:40]), reply(answer)) as (url, requests),
        Memory(memory.url, memory.token.text, extractor=extractor("m", base_url=url, api_key="none")) as client,
    ):
        turns = client.capture(said, subject="ana", thread="t1")
        eventually(lambda: len(requests) == 3)

    (kept,) = [each.memory for each in memory.access("ana").memories]
    assert (kept.content, kept.key, kept.derived_from) == ("Lives in Porto", "home_city", [turns[1].id])
    lines = requests[-1]["messages"][-1]["content"].splitlines()
    assert [json.loads(line)["text"] for line in lines] == [each["content"] for each in said]
    assert "Porto" not in caplog.text
