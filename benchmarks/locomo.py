"""Reads LoCoMo conversations from a folder and scores the turns that recall returned for their questions.

The data is by Maharana et al., "Evaluating Very Long-Term Conversational Memory of LLM Agents" (ACL 2024). It is for
non-commercial evaluation only, and is not part of this project.
"""

import json
from collections.abc import Collection, Iterable
from datetime import datetime
from pathlib import Path
from statistics import fmean
from typing import NamedTuple


class Turn(NamedTuple):
    id: str
    session: str | None
    said_at: datetime | None
    text: str


class Question(NamedTuple):
    text: str
    evidence: frozenset[str]
    category: int


class Conversation(NamedTuple):
    name: str
    turns: list[Turn]
    questions: list[Question]


class Score(NamedTuple):
    recall: float
    """The mean share of a question's evidence that was returned."""
    any_found: float
    all_found: float
    questions: int


def load(folder: Path) -> list[Conversation]:
    """The conversations in a folder that has one JSON file for each, in the order of the files' names."""
    paths = sorted(folder.glob("*.json"))
    if not paths:
        raise FileNotFoundError(f"No conversations in {folder}. Give the folder that holds their .json files.")
    return [_conversation(path) for path in paths]


def score(answers: Iterable[tuple[Question, Collection[str]]]) -> Score:
    """Score each question with the ids of the turns returned for it. Every question counts the same."""
    shares = [len(question.evidence.intersection(turns)) / len(question.evidence) for question, turns in answers]
    return Score(fmean(shares), fmean(s > 0 for s in shares), fmean(s == 1 for s in shares), len(shares))


def _conversation(path: Path) -> Conversation:
    data = json.loads(path.read_bytes())
    return Conversation(
        str(data["conversation"]),
        [Turn(t["id"], str(t["session"]), datetime.fromisoformat(t["said_at"]), t["text"]) for t in data["turns"]],
        [Question(q["question"], frozenset(q["evidence"]), q["category"]) for q in data["questions"] if q["evidence"]],
    )
