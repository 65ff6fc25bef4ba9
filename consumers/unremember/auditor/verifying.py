"""Verifies a bundle in one pass and constant memory, and says where it departs from what was signed."""

from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import IO, Any

from unremember.auditor import bundle
from unremember.auditor.findings import Kind, Tampered, Verified, span
from unremember.auditor.leaves import HINT_BYTES, Fields, Layout, layouts
from unremember.auditor.parsing import objects
from unremember.model import notes
from unremember.model.merkle import Frontier

Lines = Iterator[tuple[int, Fields | None]]
Visit = Callable[[Fields], object]


def verify_file(
    path: Path, public_key: str, earlier: Iterable[notes.Checkpoint] = (), visit: Visit | None = None
) -> Verified:
    with path.open("rb") as file:
        return verify(file, public_key, earlier, visit)


def verify(
    file: IO[bytes], public_key: str, earlier: Iterable[notes.Checkpoint] = (), visit: Visit | None = None
) -> Verified:
    """Raises Tampered at the first fault, or ValueError if this is no bundle or no key.

    `visit` is given each entry as it passes. What it saw is proved only once this returns.
    """
    lines = objects(file)
    return _Pass(lines, _origin(lines), notes.checked_key(public_key), earlier).run(visit)


def is_bundle(path: Path) -> bool:
    """Also one whose first lines were tampered with."""
    with path.open("rb") as file:
        return any(
            fields and fields.keys() & {"bundle", "leaf_prefix", "seq"} for _, fields in islice(objects(file), 3)
        )


def _origin(lines: Lines) -> str:
    number, fields = next(lines, (1, None))
    if fields is None or fields.get("bundle") != bundle.TITLE:
        raise ValueError(f"Line {number} is not the header of a bundle, as `unremember audit export` writes it.")
    if fields.get("format") != bundle.FORMAT:
        raise ValueError("This bundle is in a format that this release does not know. Upgrade Unremember.")
    origin = fields.get("origin")
    if not isinstance(origin, str) or fields != bundle.header(origin):
        raise Tampered("damaged", "the header was changed.", line=number)
    return origin


class _Pass:
    def __init__(self, lines: Lines, origin: str, key: str, earlier: Iterable[notes.Checkpoint]) -> None:
        self._lines, self._origin, self._key = lines, origin, key
        self._tree = Frontier()
        self._layout: Layout | None = None
        self._signed, self._checkpoints, self._note = 0, 0, ""
        self._earlier = sorted(set(earlier), key=lambda each: each.size)
        self._roots: dict[int, bytes | None] = dict.fromkeys(each.size for each in self._earlier)
        self._roots[0] = self._tree.root()

    def run(self, visit: Visit | None) -> Verified:
        tree, roots, number = self._tree, self._roots, 1
        first: Fields = {}
        last: Fields = {}
        for number, fields in self._lines:
            if fields is not None and "seq" in fields and self._layout is not None:
                expected, hint = tree.size, fields.pop("hash", None)
                try:
                    intact = tree.append(self._layout.leaf(fields))[:HINT_BYTES].hex() == hint
                except ValueError:
                    intact = False
                if not intact or fields["seq"] != expected:
                    raise self._diagnose(number, fields["seq"], expected, intact=intact)
                if tree.size in roots:
                    roots[tree.size] = tree.root()
                first, last = first or fields, fields
                if visit is not None:
                    visit(fields)
            elif fields is not None and fields.keys() == {"seal"}:
                return self._finish(number, fields["seal"], first, last)
            else:
                self._between_entries(number, fields or {})
        self._check_earlier_sizes()
        message = f"the file ends here, after {tree.size} entries and before its seal. It was cut short."
        raise Tampered("cut_short", message, line=number, first=tree.size)

    def _between_entries(self, number: int, fields: Fields) -> None:
        size = self._tree.size
        if fields.keys() == {"checkpoint"}:
            self._checkpoint(number, fields["checkpoint"])
        elif "leaf_prefix" in fields:
            known = [each for each in layouts().values() if each.line() == fields and each is not self._layout]
            if not known:
                message = "this layout of entries was changed or repeated, or is from a later release."
                raise Tampered("damaged", message, line=number, first=size)
            self._layout = known[0]
        elif isinstance(offset := fields.get("damaged_offset"), int):
            message = f"the audit topic holds a record that is no event, at offset {offset}, in place of entry {size}."
            raise Tampered("damaged", message, line=number, first=size)
        else:
            message = f"this is neither entry {size} nor anything else that belongs here. It was edited or inserted."
            raise Tampered("damaged", message, line=number, first=size)

    def _checkpoint(self, number: int, note: Any) -> None:
        signed, size = self._open(number, note, notes.parse_checkpoint), self._tree.size
        if signed.origin != self._origin:
            raise Tampered("damaged", f"this checkpoint is of {signed.origin}, not of the header's trail.", line=number)
        if signed.size > size:
            raise self._gap(number, size, signed.size)
        if signed.size < size or signed.size == self._signed:
            message = (
                f"this checkpoint ends with entry {signed.size - 1}, so it or what precedes it does not belong here."
            )
            raise Tampered("inserted", message, line=number, first=min(signed.size, size - 1), last=size - 1)
        if signed.root != self._tree.root():
            message = (
                f"this checkpoint was signed over other entries: {span(self._signed, size - 1)} must have changed."
            )
            raise Tampered("altered", message, line=number, first=self._signed, last=size - 1)
        self._signed, self._checkpoints, self._note = size, self._checkpoints + 1, note

    def _finish(self, number: int, note: Any, first: Fields, last: Fields) -> Verified:
        seal, size = self._open(number, note, bundle.Seal.parse), self._tree.size
        if seal.entries > size:
            raise self._gap(number, size, seal.entries)
        if self._signed < size or not size:
            message = f"no checkpoint covers {span(self._signed, size - 1)}: inserted, or the checkpoint was dropped."
            raise Tampered("inserted", message, line=number, first=self._signed, last=max(0, size - 1))
        if seal[:3] != (self._origin, size, b64encode(self._tree.root()).decode()):
            raise Tampered("damaged", "this seal is that of another bundle.", line=number)
        if seal.checkpoints != self._checkpoints:
            message = f"the seal counts {seal.checkpoints} checkpoints, and {self._checkpoints} are here."
            raise Tampered("dropped", message, line=number)
        if extra := next(self._lines, None):
            raise Tampered("inserted", "something was added after the seal.", line=extra[0], first=size)
        self._check_earlier_roots()
        self._check_earlier_sizes()
        return Verified(
            origin=self._origin,
            tenant=self._origin.rpartition("/")[2],
            entries=size,
            checkpoints=self._checkpoints,
            first_at=str(first.get("at")),
            last_at=str(last.get("at")),
            exported_at=seal.exported,
            current=seal.current,
            unsigned=seal.unsigned,
            extends=tuple(each.size for each in self._earlier),
            checkpoint=self._note,
        )

    def _check_earlier_roots(self) -> None:
        agreed = 0
        for kept in self._earlier:
            if kept.origin != self._origin:
                raise ValueError(f"The checkpoint that you kept is of {kept.origin}, and the bundle of {self._origin}.")
            if self._roots[kept.size] not in (None, kept.root):
                message = (
                    f"The history was rewritten and signed again, in {span(agreed, kept.size - 1)}: "
                    f"it is not what your checkpoint of {kept.size} entries was signed over."
                )
                raise Tampered("rewritten", message, first=min(agreed, kept.size - 1), last=kept.size - 1)
            agreed = kept.size

    def _check_earlier_sizes(self) -> None:
        size = self._tree.size
        if self._earlier and (kept := self._earlier[-1].size) > size:
            message = (
                f"The history was cut short, or this bundle is older than your checkpoint of {kept} entries: "
                f"it lacks {span(size, kept - 1)}."
            )
            raise Tampered("cut_short", message, first=size, last=kept - 1)

    def _open(self, number: int, note: Any, parse: Callable[[str], Any]) -> Any:
        try:
            return parse(notes.open_note(note if isinstance(note, str) else "", self._key))
        except ValueError as error:
            last = max(self._signed, self._tree.size - 1)
            raise Tampered("signature", str(error), line=number, first=self._signed, last=last) from None

    def _diagnose(self, number: int, seq: Any, expected: int, *, intact: bool) -> Tampered:
        if intact and seq > expected:
            return self._gap(number, expected, seq)
        kind: Kind = "inserted"
        if intact:
            message, expected = f"entry {seq} appears a second time. One of the two was inserted.", seq
        elif self._goes_on_from(expected):
            message = f"an entry was inserted before entry {expected}."
        else:
            kind, message = "edited", f"entry {expected} was edited."
        return Tampered(kind, message, line=number, first=expected)

    def _gap(self, number: int, first: int, following: int) -> Tampered:
        if found := self._line_of(first):
            message = f"entry {first} belongs here, and is on line {found}. The entries were reordered."
            return Tampered("reordered", message, line=number, first=first)
        message = f"the bundle lacks {span(first, following - 1)}, dropped from before this line."
        return Tampered("dropped", message, line=number, first=first, last=following - 1)

    def _goes_on_from(self, size: int) -> bool:
        """Whether the next line would fit if the present one were not there."""
        fields = next(self._lines, (0, None))[1] or {}
        return fields.get("seq") == size or "seal" in fields or f"\n{size}\n" in str(fields.get("checkpoint"))

    def _line_of(self, seq: int) -> int | None:
        return next((number for number, fields in self._lines if fields and fields.get("seq") == seq), None)
