"""Labelled text, made from templates, WordNet's sentences and the code of Python's standard library."""

import re
import sysconfig
from pathlib import Path
from random import Random

from training.fillers import TEMPLATES, Fillers
from training.pieces import NOTHING, Pieces
from training.wordnet import WordNet

_CHOICE = re.compile(r"\[([^\[\]]*)\]")
_SLOT = re.compile(r"\{(\w+)\}")
_PRONOUN = re.compile(r"\b(?:[Hh]e|[Ss]he|him|[Hh]is|^[Tt]hey|^We|[Tt]he (?:man|woman|boy|girl|child|teacher))\b")
_SOMEWHERE = re.compile(
    r"\b(?:(?:the|this|our) (?:city|country|town|village|region|island)|(?<=to )town|(?<=in )town)\b"
)
_CREDIT = re.compile(r"(?i)\bby\b|author|copyright|@|thanks|(?-i:[A-Z][a-z]+ (?:[A-Z]\. |van )?[A-Z][a-z]+)")


class Generator:
    def __init__(self, wordnet: WordNet, random: Random) -> None:
        self._random = random
        self._wordnet = wordnet
        self._slots = Fillers(wordnet, random).slots
        self._templates = {
            path.stem: [line for line in path.read_text().splitlines() if not line.startswith("# ")]
            for path in TEMPLATES.glob("*.txt")
        }
        roles = sorted({word for word in wordnet.words["role"] if word.endswith(("er", "or", "ist", "ian", "man"))})
        roles = sorted(set(roles) & set(wordnet.words["seen noun"]))
        self._somebody = re.compile(
            rf"{_PRONOUN.pattern}|\b[Tt]he (?:{'|'.join(roles)})(?=(?:'s| \w+ed| was| had)\b|$)"
        )
        self._personal = [pieces for pieces in wordnet.examples if _mentions(pieces, self._somebody)]
        self._local = [pieces for pieces in wordnet.examples if _mentions(pieces, _SOMEWHERE)]
        self._code = [
            line.strip()
            for path in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
            for line in path.read_text(encoding="utf-8").splitlines()
            if len(line.strip()) > 20 and not _CREDIT.search(line)
        ]

    def text(self) -> Pieces:
        """One to five sentences or lines, mostly as written, else in one letter case."""
        random = self._random
        fields = random.random() < 0.1
        pieces: Pieces = []
        for index in range(random.choices([1, 2, 3, 5], [55, 25, 14, 6])[0]):
            if index:
                ended = pieces[-1][0].endswith((".", "!", "?"))
                pieces.append(("\n" if fields or random.random() < 0.15 else " " if ended else ". ", NOTHING))
            pieces += self._template("fields") if fields else self._sentence()
        case = random.choices(["written", "lower", "upper", "loud names", "quiet names"], [73, 18, 3, 2, 4])[0]
        return [(_recased(text, label, case), label) for text, label in pieces]

    def _sentence(self) -> Pieces:
        random = self._random
        shares = {
            "people": 25,
            "places": 13,
            "neither": 22,
            "chat": 4,
            "example": 14,
            "definition": 7,
            "he": 9,
            "town": 1,
            "code": 5,
        }
        match source := random.choices(list(shares), list(shares.values()))[0]:
            case "example":
                pieces = random.choice(self._wordnet.examples)
            case "definition":
                pieces = random.choice(self._wordnet.definitions)
            case "he":
                pieces = self._substituted(random.choice(self._personal), self._somebody, "name")
            case "town":
                pieces = self._substituted(random.choice(self._local), _SOMEWHERE, "place")
            case "code":
                return [(random.choice(self._code), NOTHING)]
            case _:
                pieces = self._template(source)
        (first, label), *rest = [piece for piece in pieces if piece[0]]
        return [(first[0].upper() + first[1:] if random.random() < 0.85 else first, label), *rest]

    def _template(self, kind: str) -> Pieces:
        template = self._random.choice(self._templates[kind]).replace("\\n", "\n").replace("\\t", "\t")
        template = _CHOICE.sub(lambda choice: self._random.choice(choice[1].split("|")), template)
        pieces: Pieces = []
        for index, part in enumerate(_SLOT.split(re.sub(r" +([.:]|'s|$)", r"\1", template))):
            pieces += self._filled(part) if index % 2 else [(part, NOTHING)]
        return [piece for piece in pieces if piece[0]]

    def _filled(self, slot: str) -> Pieces:
        if slot == "chat":
            return self._template("chat")
        if slot == "sentence":
            return self._random.choice(self._wordnet.examples)
        label, make = self._slots[slot]
        return [(make(), label)]

    def _substituted(self, pieces: Pieces, pattern: re.Pattern[str], slot: str) -> Pieces:
        at, match = next((at, match) for at, (text, _) in enumerate(pieces) if (match := pattern.search(text)))
        before, after = match.string[: match.start()], match.string[match.end() :]
        owner = "'s" if match[0].lower() == "his" else ""
        return [*pieces[:at], (before, NOTHING), *self._filled(slot), (owner + after, NOTHING), *pieces[at + 1 :]]


def _mentions(pieces: Pieces, pattern: re.Pattern[str]) -> bool:
    return any(pattern.search(text) for text, _ in pieces)


def _recased(text: str, label: int, case: str) -> str:
    if case == "lower" or (case == "quiet names" and label != NOTHING):
        return text.lower()
    if case == "upper" or (case == "loud names" and label != NOTHING):
        return text.upper()
    return text
