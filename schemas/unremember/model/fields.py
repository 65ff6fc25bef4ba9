"""The checked kinds of value that requests are made of."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from unremember.model import limits
from unremember.model.content import as_text, check_json, storable_text
from unremember.model.durations import parse_duration
from unremember.model.tokens import TENANT_PATTERN


class Request(BaseModel):
    """A misspelt field is an error, and no error repeats the value that caused it."""

    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True, defer_build=True)

    @classmethod
    def checked(cls, fields: Mapping[str, Any]) -> Self:
        """Build one, or raise a ValueError that names each wrong field."""
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            raise ValueError(describe_problems(error.errors())) from None


def describe_problems(problems: Iterable[Mapping[str, Any]]) -> str:
    lines = []
    for problem in list(problems)[:5]:
        field = ".".join(str(part)[:40] for part in problem["loc"] if part != "body")
        message = "is not a known field" if problem["type"] == "extra_forbidden" else problem["msg"]
        lines.append(f"{field}{': ' if field else ''}{message.removeprefix('Value error, ')}")
    return "; ".join(lines).encode(errors="replace").decode()


def _filled(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be empty")
    return storable_text(text)


def _content(value: Any) -> Any:
    if isinstance(value, str):
        return _filled(value)
    if not isinstance(value, dict):
        raise ValueError("must be text or a JSON object")
    check_json(value)
    return value


def _metadata(value: dict[str, Any]) -> dict[str, Any]:
    check_json(value)
    if len(as_text(value)) > limits.METADATA_CHARS:
        raise ValueError(f"must be at most {limits.METADATA_CHARS:,} characters of JSON")
    return value


def _in_utc(value: datetime) -> datetime:
    if not 2 <= value.year <= 9000:
        raise ValueError("must be between the years 2 and 9000")
    return value.replace(tzinfo=UTC) if value.tzinfo is None else value


def _duration(value: Any) -> Any:
    return parse_duration(value) if isinstance(value, str) else value


def _label(text: str) -> str:
    if not 0 < len(text) <= limits.LABEL_CHARS or not all(each.isalnum() or each in "_-.:/ #" for each in text):
        raise ValueError(f"must be a label of 1 to {limits.LABEL_CHARS} letters, digits, spaces or _-.:/#")
    if not text[0].isalnum() or text[-1] == " ":
        raise ValueError("must start with a letter or digit, and not end with a space")
    return text


Name = Annotated[str, Field(strict=True, max_length=limits.NAME_CHARS), AfterValidator(_filled)]
Query = Annotated[str, Field(strict=True, max_length=limits.QUERY_CHARS), AfterValidator(_filled)]
Label = Annotated[str, AfterValidator(_label)]
Tenant = Annotated[str, Field(pattern=f"^{TENANT_PATTERN}$")]
Id = Annotated[str, Field(pattern=r"^[A-Za-z0-9_.:-]{1,128}$")]
Ids = Annotated[list[Id], Field(max_length=limits.IDS)]
ContentField = Annotated[str | dict[str, Any], BeforeValidator(_content)]
Metadata = Annotated[dict[str, Any], AfterValidator(_metadata)]
Moment = Annotated[datetime, AfterValidator(_in_utc)]
Duration = Annotated[timedelta, Field(gt=timedelta(0), le=timedelta(days=365_000)), BeforeValidator(_duration)]
Revision = Annotated[int, Field(ge=0, lt=2**31)]
Timeout = Annotated[float, Field(ge=0, le=3600, description="Seconds to wait for the outcome.")]
