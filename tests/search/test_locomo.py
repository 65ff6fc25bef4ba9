import json

import pytest

from benchmarks import locomo


def test_the_score_is_the_mean_share_of_evidence_returned(tmp_path):
    turn = {"id": "a", "session": 1, "said_at": "2024-01-02T03:04:00Z", "text": "Ana: Hi"}
    questions = [{"question": "Who?", "evidence": list(ids), "category": 1} for ids in ("a", "abcd", "d", "ab")]
    (tmp_path / "1.json").write_text(json.dumps({"conversation": "1", "turns": [turn], "questions": questions}))

    (conversation,) = locomo.load(tmp_path)

    assert locomo.score((question, ["a", "z"]) for question in conversation.questions) == (0.4375, 0.75, 0.25, 4)


def test_a_folder_without_conversations_is_refused(tmp_path):
    with pytest.raises(FileNotFoundError, match="No conversations"):
        locomo.load(tmp_path)
