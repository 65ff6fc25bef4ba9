"""Turns text into hashed word stems and a few traits. No word is kept or cached."""

import re
import struct
import threading
import unicodedata
from zlib import crc32

import Stemmer

from unremember.search.english import FILLER, FIRST_PERSON, IRREGULAR, TIME_WORDS

#: `encode` gives little-endian 32-bit numbers: the traits, the speaker's term (or 0), then a term for each word.
HEADER = 2
ASKS, ENDS_ASKING, SPEAKS_OF_SELF, TELLS_TIME = 1, 2, 4, 8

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


class _Stemmers(threading.local):
    def __init__(self) -> None:
        self.english = Stemmer.Stemmer("english", 0)  # Its cache would hold on to the words of forgotten memories.


_stemmers = _Stemmers()


def encode(text: str) -> bytes:
    """What ranking needs of a memory's text. It holds no word, but a guess can be checked: guard it like the text."""
    plain = _fold(text)
    words = _split(plain)
    label = _SPEAKER.match(plain)
    traits = (
        ASKS * (b"?" in plain)
        | ENDS_ASKING * plain.rstrip().endswith(b"?")
        | SPEAKS_OF_SELF * (not FIRST_PERSON.isdisjoint(words))
        | TELLS_TIME * (not TIME_WORDS.isdisjoint(words))
    )
    speaker = _hash([label[1]])[0] if label else 0
    found = _hash([word for word in words if word not in FILLER]) + _codes(plain)
    return struct.pack(f"<{HEADER + len(found)}I", traits, speaker, *found)


def terms(text: str) -> list[int]:
    """The distinct terms of a question, in the order of their first use."""
    plain = _fold(text)
    return list(dict.fromkeys(_hash([word for word in _split(plain) if word not in FILLER]) + _codes(plain)))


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


def _hash(words: list[bytes]) -> list[int]:
    return list(map(crc32, _stemmers.english.stemWords(list(map(IRREGULAR.get, words, words)))))


def _codes(plain: bytes) -> list[int]:
    """Ids, versions and addresses also count as a whole, so that INV-12-7 beats INV-7-12."""
    if len(plain.translate(None, _CODE_SIGNS)) == len(plain):
        return []
    return [crc32(code) for code in _CODE.findall(plain)]
