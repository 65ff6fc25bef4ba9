"""Turns text into hashed word stems and a few traits. No word is kept or cached."""

import re
import struct
import threading
import unicodedata
from typing import NamedTuple
from zlib import crc32

import Stemmer

from unremember.search.english import ASKING, FILLER, FIRST_PERSON, IRREGULAR, NUMBER_WORDS, TIME_WORDS, TOPICS, VAGUE

#: `encode` gives little-endian 32-bit numbers: the traits, the speaker's term (or 0), then the terms.
HEADER = 2
ASKS, ENDS_ASKING, SPEAKS_OF_SELF, TELLS_TIME, HAS_NAME, HAS_NUMBER = 1, 2, 4, 8, 16, 32

#: Stems that start alike often mean alike (camp, campfire), and this is all the stemming that other languages get.
_PREFIX = 4
#: A text with more terms than this keeps each once, which bounds its size and says nearly as much.
_MOST_REPEATED = 4096

_BREAKS = bytes(byte if byte > 127 or chr(byte).isalnum() else 32 for byte in range(256))
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u064b-\u0652\ufe00-\ufe0f\xad]+")
_SYMBOLS = re.compile("[\x80-\xbf\xd7\xf7\u060c\u061b\u061f\u0964\u0965\u2000-\u2bff\u3000-\u3004\u3008-\u3020\u30fb"
                      "\ud800-\udfff\ufeff\U0001f000-\U0001faff]+")  # fmt: skip
#: Thai, Lao, Myanmar, Khmer, kana and Han have no spaces, and Korean joins its particles to the word.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
                       "\U00020000-\U0003ffff]+")  # fmt: skip
_SPEAKER = re.compile(rb"\s*([a-z\x80-\xff]{2,40})(?: [a-z\x80-\xff.'-]{1,40}){0,2}: ")
_CODE = re.compile(rb"(?<![a-z0-9])[a-z0-9]++(?:[-_.@/:+#][a-z0-9]++)++")
_CODE_SIGNS = b"0123456789@_"
_CAPITALISED = re.compile(r"(?<= )[^\W\da-z]\w+|\b[A-Z]\w+(?=['\u2019]s\b)")
_NAME = re.compile(r' (?<=[a-z] )["A-Z][a-zA-Z]')


class Word(NamedTuple):
    """A word of a question, and the terms that can match it."""

    whole: int
    prefix: int | None = None
    topic: int | None = None
    name: bool = False
    vague: bool = False


class _Stemmers(threading.local):
    def __init__(self) -> None:
        self.english = Stemmer.Stemmer("english", 0)  # Its cache would hold on to the words of forgotten memories.


_stemmers = _Stemmers()


def encode(text: str) -> bytes:
    """What ranking needs of a memory's text. It holds no word, but a guess can be checked: guard it like the text."""
    plain = _fold(text)
    words = _split(plain)
    label = _SPEAKER.match(plain)
    coded = len(plain.translate(None, _CODE_SIGNS)) < len(plain)
    traits = (
        ASKS * (b"?" in plain)
        | ENDS_ASKING * plain.rstrip().endswith(b"?")
        | SPEAKS_OF_SELF * (not FIRST_PERSON.isdisjoint(words))
        | TELLS_TIME * (not TIME_WORDS.isdisjoint(words))
        | HAS_NAME * bool(_NAME.search(text))
        | HAS_NUMBER * (coded or not NUMBER_WORDS.isdisjoint(words))
    )
    speaker = crc32(_stems([label[1]])[0]) if label else 0
    stems = _stems([word for word in words if word not in FILLER])
    found = [*map(crc32, stems), *_prefixes(stems), *filter(None, map(_GIVES.get, stems))]
    if coded:  # Ids, versions and addresses also count as a whole, so that INV-12-7 beats INV-7-12.
        found += map(crc32, _CODE.findall(plain))
    if len(found) > _MOST_REPEATED:
        found = list(dict.fromkeys(found))
    return struct.pack(f"<{HEADER + len(found)}I", traits, speaker, *found)


def question_words(question: str, date_words: str) -> list[Word]:
    """The distinct words of a question, in the order of their first use. Those in `date_words` count as vague."""
    plain = _fold(question)
    words = [word for word in _split(plain) if word not in FILLER]
    capitalised = [word for word in _CAPITALISED.findall(question) if word[0].isupper()]
    names = {b"user", *_split(_fold(" ".join(capitalised)))}
    words = [word for word in words if word in names or word not in ASKING] or words
    vague = VAGUE.union(_split(_fold(date_words)))
    found = [
        Word(crc32(stem), next(iter(_prefixes([stem])), None), _ASKS_FOR.get(stem), word in names, word in vague)
        for stem, word in dict(zip(_stems(words), words, strict=True)).items()
    ]
    codes = [code for code in dict.fromkeys(_CODE.findall(plain)) if code.translate(None, _CODE_SIGNS) != code]
    return found + [Word(crc32(code), vague=code.decode() in date_words) for code in codes]


def _fold(text: str) -> bytes:
    """UTF-8 without case or accents, in which only ASCII separates words."""
    if text.isascii():
        return text.encode().lower()
    text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text.replace("\u2019", "'")).casefold())
    return _UNSPACED.sub(_pairs, _SYMBOLS.sub(" ", unicodedata.normalize("NFC", text))).encode()


def _pairs(run: re.Match[str]) -> str:
    """Each character and each two in a row stand in for words, whose bounds only a dictionary could tell."""
    letters = run[0]
    return " ".join(["", *letters, *map(str.__add__, letters, letters[1:]), ""])


def _split(plain: bytes) -> list[bytes]:
    return plain.replace(b"n't", b"").translate(_BREAKS).split()


def _stems(words: list[bytes]) -> list[bytes]:
    stems: list[bytes] = _stemmers.english.stemWords(list(map(IRREGULAR.get, words, words)))
    return stems


def _prefixes(stems: list[bytes]) -> list[int]:
    """Hashed from another start, so that a prefix is never taken for a whole word."""
    if b"".join(stems).isascii():
        return [crc32(stem[:_PREFIX], 1) for stem in stems if len(stem) >= _PREFIX]
    return [crc32(stem[:_PREFIX].encode(), 1) for stem in map(bytes.decode, stems) if len(stem) >= _PREFIX]


_ASKS_FOR = {stem: term for term, (asking, _) in enumerate(TOPICS, 1) for stem in _stems([*asking])}
_GIVES = {stem: term for term, (_, giving) in enumerate(TOPICS, 1) for stem in _stems([*giving])}
