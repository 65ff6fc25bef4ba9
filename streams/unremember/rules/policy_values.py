"""The kinds of value in a policy file. Each error here completes a sentence that begins with a setting's name."""

import re
from collections.abc import Iterable
from decimal import Decimal
from difflib import get_close_matches
from typing import Annotated, Any

import regex
from pydantic import AfterValidator, BeforeValidator, TypeAdapter, ValidationError, ValidationInfo, WithJsonSchema

from unremember.model import fields
from unremember.model.durations import DAY, HOUR, MICROSECOND, SECOND, YEAR, parse_duration
from unremember.rules.policy import STRATEGIES, TYPES
from unremember.rules.policy_yaml import quoted

ANY = "*"
LONGEST = 100 * YEAR

# The same rule as for a write, so that a policy can name every agent and purpose there can be.
_LABEL = TypeAdapter(fields.Label)
_CATEGORY = r"[A-Za-z][A-Za-z0-9_]{0,63}"
_NUMBER = re.compile(r"\+?(?:[0-9]{1,20}\.?[0-9]{0,30}|\.[0-9]{1,30})(?:[eE][+-]?[0-9]{1,2})?")
_THOUSANDS_OR_FRACTION = re.compile(r"(?<![0-9.])[1-9][0-9]{0,2}\.[0-9]{3}(?![0-9])")
_MINUTES_OR_MONTHS = re.compile(r"[0-9.]+\s*m", re.IGNORECASE)
_REGEX_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\{([0-9]+)(?:,[0-9]*)?\}|.", re.DOTALL)
_INLINE_FLAGS = re.compile(r"\(\?[A-Za-z0-9-]*\)")
_LONGEST_REGEX = 1000
_LARGEST_UNROLLED = 10_000


def suggestion(word: str, choices: Iterable[str]) -> str:
    by_folded = {choice.lower(): choice for choice in choices}
    close = get_close_matches(word[:100].lower(), by_folded, n=1)
    return f'Did you mean "{by_folded[close[0]]}"?' if close else f"Use one of: {', '.join(by_folded.values())}."


def _within_bounds(length: int) -> int:
    if length <= 0:
        raise ValueError("must be more than zero. Give the time that you mean.")
    if length > LONGEST:
        raise ValueError("is more than 100 years. Check the number and its unit.")
    return length


def _unambiguous(value: Any) -> str:
    """A misread length destroys data early, so a spelling with two readings is never guessed at."""
    if not isinstance(value, str):
        raise ValueError("needs one length of time. Write it after the colon, without brackets.")
    text = value.strip()
    if text.startswith("-"):
        raise ValueError("cannot be negative. Give a time of more than zero.")
    if number := _THOUSANDS_OR_FRACTION.search(text):
        raise ValueError(f"is ambiguous. Write {number[0].replace('.', '')}, or {number[0]}0 for the fraction.")
    if _MINUTES_OR_MONTHS.fullmatch(text):
        raise ValueError(f'is ambiguous: {quoted(text)} could be either. Write "minutes" or "months".')
    return text


def _counted_in(unit: int) -> BeforeValidator:
    def read(value: Any) -> int:
        text = _unambiguous(value)
        if not _NUMBER.fullmatch(text):
            raise ValueError(f"must be a number, not {quoted(text)}. Write it like 90 or 0.5, with no unit or comma.")
        return _within_bounds(round(Decimal(text) * unit))

    return BeforeValidator(read)


def _number_schema(unit: int) -> dict[str, Any]:
    return {"type": "number", "exclusiveMinimum": 0, "maximum": LONGEST // unit}


def _duration(value: Any) -> int:
    text = _unambiguous(value)
    try:
        length = parse_duration(text) // MICROSECOND
    except ValueError as error:
        raise ValueError(f"cannot be {quoted(text)}. {error}") from None
    return _within_bounds(length)


def _duration_or_days(value: Any) -> int:
    text = _unambiguous(value)
    return _duration(f"{text} days" if _NUMBER.fullmatch(text) else text)


def _one_of(choices: tuple[str, ...], aliases: dict[str, str]) -> AfterValidator:
    def read(text: str) -> str:
        word = re.sub("[ -]", "_", text.strip().lower())
        if word not in choices and word not in aliases:
            raise ValueError(f"cannot be {quoted(text)}. {suggestion(word, choices)}")
        return aliases.get(word, word)

    return AfterValidator(read)


def _label(text: str) -> str:
    try:
        return _LABEL.validate_python(text)
    except ValidationError as error:
        raise ValueError(f"cannot be {quoted(text)}. Use a name: it {error.errors()[0]['ctx']['error']}.") from None


def _label_or_any(text: str) -> str:
    if text != ANY and ANY in text:
        raise ValueError(f'cannot be {quoted(text)}: names are not patterns. List each name, or "*" for all.')
    return text if text == ANY else _label(text)


def _new_category(text: str) -> str:
    if not re.fullmatch(_CATEGORY, text):
        raise ValueError(f'cannot be {quoted(text)}. Use letters, digits and "_", as in EMPLOYEE_ID.')
    return text.upper()


def _known_category(text: str, info: ValidationInfo) -> str:
    known = info.context or ()
    if text.upper() not in known:
        raise ValueError(f"names {quoted(text)}, which the scanner cannot find. {suggestion(text, sorted(known))}")
    return text.upper()


def _unrolled_size(pattern: str) -> int:
    """Roughly the compiled size: the regex module writes out each required repeat, and one more."""
    groups = [[0]]
    for token in _REGEX_TOKEN.finditer(_INLINE_FLAGS.sub("", pattern)):
        if token[1] or token[0] == "+":
            groups[-1][-1] *= int(token[1] or 1) + 1
        elif token[0] == "(":
            groups.append([0])
        elif token[0] == ")" and len(groups) > 1:
            size = sum(groups.pop())
            groups[-1].append(size)
        else:
            groups[-1].append(1)
    return sum(map(sum, groups))


def _usable_regex(pattern: str) -> str:
    if len(pattern) > _LONGEST_REGEX or _unrolled_size(pattern) > _LARGEST_UNROLLED:
        raise ValueError("is too large. Keep it under 1,000 characters, with fewer and smaller repeats.")
    if not pattern.isprintable():
        # In double quotes YAML turns \b into a backspace, and the pattern would then never match.
        raise ValueError("holds a control character. Put it on one line in single quotes, where \\b stays as it is.")
    if re.search(r"\(\?(?:#|[a-wyzA-Z0-9]*x)", pattern):
        raise ValueError("uses (?x) or (?#, and a comment can hide its size. Write it without spaces and comments.")
    try:
        matches_nothing = regex.compile(pattern, cache_pattern=False).search("", timeout=0.1)
    except Exception as error:  # A bad pattern raises more than regex.error: KeyError and RecursionError, for two.
        raise ValueError(f"is not a regular expression ({str(error)[:100]}). Check its brackets and escapes.") from None
    if matches_nothing:
        raise ValueError("also matches an empty text, so it would tag everything. Use + in place of * or ?.")
    return pattern


def _text(text: str) -> str:
    if len(text) > 2000 or re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", text):
        raise ValueError("is over 2,000 characters, or holds a control character. Keep it to short, plain text.")
    return text.strip()


def _matching(pattern: str) -> WithJsonSchema:
    return WithJsonSchema({"type": "string", "pattern": f"^(?:{pattern})$"})


Days = Annotated[int, _counted_in(DAY), WithJsonSchema(_number_schema(DAY))]
Hours = Annotated[int, _counted_in(HOUR), WithJsonSchema(_number_schema(HOUR))]
Seconds = Annotated[int, _counted_in(SECOND), WithJsonSchema(_number_schema(SECOND))]
Duration = Annotated[int, BeforeValidator(_duration), WithJsonSchema({"type": "string"})]
DurationOrDays = Annotated[
    int, BeforeValidator(_duration_or_days), WithJsonSchema({"anyOf": [{"type": "string"}, _number_schema(DAY)]})
]
MemoryType = Annotated[
    str,
    _one_of((*TYPES, ANY), {"provenance": "provenance_log"}),
    WithJsonSchema({"enum": [*TYPES, "provenance", ANY]}),
]
Strategy = Annotated[str, _one_of(STRATEGIES, {}), WithJsonSchema({"enum": list(STRATEGIES)})]
Label = Annotated[str, AfterValidator(_label)]
LabelOrAny = Annotated[str, AfterValidator(_label_or_any)]
NewCategory = Annotated[str, AfterValidator(_new_category), _matching(_CATEGORY)]
Category = Annotated[str, AfterValidator(_known_category), _matching(_CATEGORY)]
Regex = Annotated[str, AfterValidator(_usable_regex)]
Text = Annotated[str, AfterValidator(_text)]
