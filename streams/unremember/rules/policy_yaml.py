"""Reads YAML into mappings, lists and text, and remembers the line of each.

Every value stays text until the policy format gives it a type. YAML's own guesses would read `030` as 24 days, `1:30`
as 90, and an agent named `no` as false.
"""

from typing import Any

import yaml

Place = tuple[str | int, ...]

LARGEST_FILE = 256 * 1024
_DEEPEST = 12
_MOST_VALUES = 100_000
_CORE = "tag:yaml.org,2002:"
_PLAIN_TAGS = {_CORE + name for name in ("map", "seq", "str", "int", "float", "bool", "null")}
_USUAL_ADVICE = 'Line up the indents, close quotes and brackets, and put "*" and text with ": " in straight quotes.'
# What comes along when a file is pasted from a page or a chat, and is hard to see.
_PASTED = {
    "```": "Remove the lines with ```.",
    "\u00a0": "There is a non-breaking space on this line or just above. Type a plain space in its place.",
    "\t": "There is a tab here. Indent with spaces.",
}


def mistake(line: int, message: str) -> ValueError:
    return ValueError(f"line {line}: {message}")


class Document:
    def __init__(self, text: str) -> None:
        if len(text) > LARGEST_FILE or len(text.encode(errors="replace")) > LARGEST_FILE:
            raise mistake(1, "the file is larger than 256 KB. Let one policy list several agents or types.")
        self._lines: dict[Place, int] = {}
        self._values = self._characters = 0
        root = _compose(text)
        self.data = None if root is None else self._read(root, (), _line(root))

    def line(self, place: Place) -> int:
        """The line of a value, or else of the nearest thing around it."""
        while place and place not in self._lines:
            place = place[:-1]
        return self._lines.get(place, 1)

    def _read(self, node: yaml.Node, place: Place, line: int, depth: int = 0) -> Any:
        self._values += 1
        self._characters += len(node.value)
        if self._values > _MOST_VALUES or self._characters > 4 * LARGEST_FILE or depth > _DEEPEST:
            raise mistake(line, "the file has too many values, counting those of aliases (*name). Use fewer.")
        self._lines[place] = line
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, place, depth + 1)
        if isinstance(node, yaml.SequenceNode):
            return [self._read(item, (*place, at), _line(item), depth + 1) for at, item in enumerate(node.value)]
        return None if node.tag == _CORE + "null" else node.value

    def _mapping(self, node: yaml.MappingNode, place: Place, depth: int) -> dict[str, Any]:
        found: dict[str, Any] = {}
        seen: dict[str, int] = {}
        # What `<<` brings in is read first, so that the mapping's own settings replace it.
        for key, value in sorted(node.value, key=lambda pair: pair[0].tag != _CORE + "merge"):
            if not isinstance(key, yaml.ScalarNode):
                raise mistake(_line(key), "a setting's name must be a word. Write it as name: value.")
            if key.value in seen:
                raise mistake(
                    _line(key),
                    f"{quoted(key.value)} is already set on line {seen[key.value]}. "
                    'Remove one, or start a new policy with "- id:".',
                )
            seen[key.value] = _line(key)
            if key.tag != _CORE + "merge":
                found[key.value] = self._read(value, (*place, key.value), _line(key), depth)
                continue
            for source in reversed(value.value) if isinstance(value, yaml.SequenceNode) else [value]:
                if not isinstance(source, yaml.MappingNode):
                    raise mistake(_line(key), '"<<" takes the alias of another policy. Write it as <<: *name.')
                found |= self._read(source, place, self._lines[place], depth)
        return found


def quoted(text: str) -> str:
    """A word from the file, made short and inert for a message."""
    shown = "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text[:64])
    return f'"{shown}"' if len(text) <= 64 else f'"{shown}..."'


def _line(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1


class _Loader(yaml.SafeLoader):
    """Used only to compose nodes: it never constructs an object."""

    _depth = 0

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        event = self.peek_event()  # type: ignore[no-untyped-call]
        if self._depth > _DEEPEST:
            raise yaml.MarkedYAMLError(problem="it is nested too deeply", problem_mark=event.start_mark)
        if getattr(event, "tag", None) not in (None, *_PLAIN_TAGS):
            raise yaml.MarkedYAMLError(problem='a value cannot start with "!"', problem_mark=event.start_mark)
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        return node


def _compose(text: str) -> yaml.Node | None:
    try:
        loader = _Loader(text)
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise mistake(line, "there is a control character here. Remove it, and save the file as UTF-8.") from None
    try:
        return loader.get_single_node()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        begun = error.context_mark.line + 1 if error.context_mark else line
        cause = ", ".join(filter(None, [error.context, error.problem]))[:200]
        where = f", in what begins on line {begun}" if begun != line else ""
        near = "\n".join(text.split("\n")[max(begun - 2, 0) : line])
        advice = next((advice for sign, advice in _PASTED.items() if sign in near), _USUAL_ADVICE)
        raise mistake(line, f"this is not valid YAML{where} ({cause}). {advice}") from None
    except (ValueError, OverflowError):
        raise mistake(loader.line + 1, "this escape or number is impossible. Put it in single quotes.") from None
