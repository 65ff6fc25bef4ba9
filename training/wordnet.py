"""Ordinary English from Princeton's WordNet 3.0: its words, its famous people and places, and its example sentences."""

import re
from collections import defaultdict
from pathlib import Path

from training.pieces import NOTHING, PERSON, PLACE, UNKNOWN, Pieces

# WordNet's numbers for its files of nouns.
_FOOD, _LOCATION, _OBJECT, _PERSON, _TIME = "13", "15", "17", "18", "28"
_LANDFORM = re.compile(r"\b(?:Ocean|Sea|River|Lake|Mount|Mountains|Desert|Islands?|Valley|Bay)\b")
_CAPITALISED = re.compile(r"\b[A-Z][A-Za-z]+(?: [A-Z][a-z]+)*")


class WordNet:
    def __init__(self, folder: Path) -> None:
        self.words: dict[str, list[str]] = defaultdict(list)
        self._labels: dict[str, set[int]] = defaultdict(set)
        glosses = []
        for part in ("noun", "verb", "adj", "adv"):
            for line in (folder / f"data.{part}").read_text().splitlines():
                if not line.startswith(" "):
                    head, _, gloss = line.partition(" | ")
                    self._add(part, head)
                    glosses.append(gloss.strip())
        # Words that were seen in real text, as often as they were seen, up to a point.
        for line in (folder / "cntlist.rev").read_text().splitlines():
            word, kind, count = re.split(r"%(\d)\S* \d+ ", line)
            if part := {"1": "noun", "2": "verb", "3": "adj", "5": "adj"}.get(kind, ""):
                self.words[f"seen {part}"] += [word.replace("_", " ")] * min(int(count), 3)
        for part in ("noun", "verb", "adj"):
            common = set(self.words[part]) - {name.lower() for name in self.words["person"] + self.words["place"]}
            self.words[f"seen {part}"] = [word for word in self.words[f"seen {part}"] if word in common]
        self._ordinary = {word for gloss in glosses for word in re.findall(r"\b[a-z]+\b", gloss)}
        examples = [example for gloss in glosses for example in re.findall(r'"([^"]{12,})"', gloss)]
        self.examples = [self._labelled(example.replace("`", "'")) for example in examples]
        self.definitions = [self._labelled(gloss.partition(";")[0].replace("`", "'")) for gloss in glosses]

    def _add(self, part: str, head: str) -> None:
        _, file, _, count, *rest = head.split()
        for lemma in rest[: 2 * int(count, 16) : 2]:
            word = re.sub(r"\(\w+\)$", "", lemma).replace("_", " ")
            if word.islower():
                self.words[part].append(word)
                if kind := {_FOOD: "food", _PERSON: "role"}.get(file):
                    self.words[kind].append(word)
            elif " @i " in head and file == _PERSON:
                self.words["person"].append(word)
                self._labels[word].add(PERSON)
            elif " @i " in head and file == _OBJECT and _LANDFORM.search(word):
                self.words["landform"].append(word)
                self._labels[word].add(PLACE)
            elif " @i " in head and file in (_LOCATION, _OBJECT):
                if file == _LOCATION and word.istitle():
                    self.words["place"].append(word)
                self._labels[word].add(PLACE if file == _LOCATION else UNKNOWN)
            else:
                self._labels[word].add(NOTHING if part != "noun" or file == _TIME or word.isupper() else UNKNOWN)

    def _labelled(self, sentence: str) -> Pieces:
        """Lower-case words are nothing. A capitalised one is what WordNet says, if it says only one thing."""
        pieces, done = [], 0
        for match in _CAPITALISED.finditer(sentence):
            labels = self._labels.get(match[0], set())
            if match[0].lower() in self._ordinary:
                label = NOTHING if match.start() == 0 and not labels & {PERSON, PLACE} else UNKNOWN
            elif NOTHING in labels and not labels & {PERSON, PLACE}:
                label = NOTHING
            else:
                label = min(labels) if len(labels) == 1 else UNKNOWN
            pieces += [(sentence[done : match.start()], NOTHING), (match[0], label)]
            done = match.end()
        return [*pieces, (sentence[done:], NOTHING)]
