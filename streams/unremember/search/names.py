"""Finds the people whom a question names, and the rows that are by or about them."""

from typing import NamedTuple

import numpy as np

from unremember.search.block import Floats, Indices, Marks
from unremember.search.selection import Selection
from unremember.search.words import Word, question_words

#: A name in this share of the rows tells whom they are about. Failing any such, so does one in several rows.
_COMMON = 0.2
_SEVERAL = 3
_MOST_SPEAKERS = 8
_USER = question_words("user", "")[0].whole


class Names(NamedTuple):
    words: Marks
    """The question's words that say whom it is about, rather than what."""
    labels: Marks
    """Those of them that head several turns."""
    rows: Marks
    """The rows that have any of `words`."""
    speaker: Floats
    """How far each row is by a named speaker or, if it has no speaker, about one."""
    generic: bool
    """Whether `words` has only "user", which makes texts less alike than a proper name does."""


def find_names(selection: Selection, words: list[Word], places: Indices, rows: Indices) -> Names:
    """`places` and `rows` say which of the words occurs in which row."""
    heads = selection.speaker[rows]
    by_them = heads == np.array([word.whole for word in words], np.uint32)[places]
    turns = np.bincount(places[by_them], minlength=len(words))
    speaker = np.zeros(len(selection), np.float32)
    speakers = np.flatnonzero(turns).tolist()
    for place in reversed(speakers[:_MOST_SPEAKERS]):  # In "What did Ana tell Ben?" it is more likely Ana who speaks.
        speaker[rows[(places == place) & (by_them | (heads == 0))]] = 1 if place == speakers[0] else 0.5

    mentions = np.bincount(places, minlength=len(words)) * np.array([word.name for word in words], dtype=bool)
    labels = turns >= _SEVERAL
    names = labels | (mentions >= _COMMON * len(selection))
    if not names.any():
        names = mentions >= _SEVERAL
    named = np.zeros(len(selection), dtype=bool)
    named[rows[names[places]]] = True
    generic = all(words[at].whole == _USER for at in np.flatnonzero(names))
    return Names(names, labels, named, speaker, generic)
