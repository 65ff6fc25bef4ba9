"""LangGraph's filters on values and on namespaces."""

import operator
from collections.abc import Mapping
from typing import Any

from langgraph.store.base import MatchCondition

_ORDERS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}


def check(wanted: Any) -> None:
    """A filter that cannot be applied is an error, even where no value would have met it."""
    if _is_operators(wanted):
        for name, operand in wanted.items():
            if name not in (*_ORDERS, "$eq", "$ne"):
                raise ValueError(f"filter: has an unknown operator. Use $eq, $ne, {', '.join(_ORDERS)}")
            if name in _ORDERS and not (_is_number(operand) or isinstance(operand, str)):
                raise ValueError(f"filter: {name} needs a number or a text")
    elif isinstance(wanted, dict | list | tuple):
        for each in wanted.values() if isinstance(wanted, dict) else wanted:
            check(each)


def matches(value: Any, wanted: Any) -> bool:
    if _is_operators(wanted):
        return all(_holds(value, name, operand) for name, operand in wanted.items())
    if isinstance(wanted, dict):
        return isinstance(value, dict) and all(matches(value.get(key), each) for key, each in wanted.items())
    if isinstance(wanted, list | tuple):
        return isinstance(value, list) and len(value) == len(wanted) and all(map(matches, value, wanted))
    return bool(value == wanted)


def narrowing(filter: Mapping[str, Any]) -> dict[str, Any]:
    """The part of a filter that the gateway can apply before it ranks. It never drops a value that `matches`."""
    found: dict[str, Any] = {}
    for field, wanted in filter.items():
        tests = wanted if _is_operators(wanted) else {"$eq": wanted}
        sent = {name: operand for name, operand in tests.items() if name in _ORDERS}
        if isinstance(equal := tests.get("$eq"), str | int | float):
            sent["$in"] = [bool(equal), int(equal)] if equal in (0, 1) else [equal]  # In Python, True is 1.
        if sent and not field.startswith("$"):
            found[field] = sent
    return found


def covers(condition: MatchCondition, namespace: tuple[str, ...]) -> bool:
    path = condition.path
    labels = namespace if condition.match_type == "prefix" else namespace[max(0, len(namespace) - len(path)) :]
    return len(labels) >= len(path) and all(wanted in ("*", label) for wanted, label in zip(path, labels, strict=False))


def _holds(value: Any, name: str, operand: Any) -> bool:
    if name not in _ORDERS:
        return bool(value == operand) == (name == "$eq")
    comparable = _is_number(value) if _is_number(operand) else isinstance(value, str)
    return comparable and bool(_ORDERS[name](value, operand))


def _is_operators(wanted: Any) -> bool:
    return isinstance(wanted, dict) and any(str(key).startswith("$") for key in wanted)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)
