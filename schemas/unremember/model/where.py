"""The `where` filter on metadata, parsed into conditions that must all hold."""

from typing import Any, NamedTuple

from unremember.model import limits
from unremember.model.content import as_text, check_json

OPERATORS = ("eq", "ne", "gt", "gte", "lt", "lte", "in", "nin", "contains", "exists")


class Condition(NamedTuple):
    field: str
    operator: str
    operand: Any


def conditions(where: dict[str, Any]) -> list[Condition]:
    """`{"a": 1}` tests equality, `{"a": [1, 2]}` membership, and `{"a": {"gte": 1, "lt": 5}}` each operator."""
    check_json(where)
    found = []
    for field, test in where.items():
        if field.startswith("$"):
            raise ValueError("takes field names at its top level, and all of its conditions must hold")
        if not isinstance(test, dict):
            test = {"in" if isinstance(test, list | tuple) else "eq": test}
        if not test:
            raise ValueError("has a field with no operator")
        found += [_condition(field, operator.removeprefix("$"), operand) for operator, operand in test.items()]
    if len(found) > limits.FILTER_TERMS or len(as_text(where)) > limits.CONTENT_CHARS:
        raise ValueError(f"must have at most {limits.FILTER_TERMS} conditions and {limits.CONTENT_CHARS:,} characters")
    return found


def _condition(field: str, operator: str, operand: Any) -> Condition:
    if operator not in OPERATORS:
        raise ValueError(f'has an unknown operator. Use {", ".join(OPERATORS)}; write a nested field as "a.b"')
    if operator in ("in", "nin") and not isinstance(operand, list | tuple):
        raise ValueError(f"{operator} needs a list")
    if operator == "exists" and not isinstance(operand, bool):
        raise ValueError("exists needs true or false")
    if operator in ("gt", "gte", "lt", "lte") and type(operand) not in (int, float, str):
        raise ValueError(f"{operator} needs a number or a text")
    return Condition(field, operator, operand)
