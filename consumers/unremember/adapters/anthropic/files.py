"""The memory tool's files, as values under their paths. A folder exists while a file is in it."""

import unicodedata
from typing import Any
from urllib.parse import unquote

from unremember.adapters.values import Values, named
from unremember.client import Record
from unremember.model import limits
from unremember.model.vocabulary import least_trusted

ROOT = "/memories"


def checked_path(path: str) -> str:
    """One spelling for each path. The SDK checks only a prefix, which `/memories-x` and `/memories/../x` pass."""
    parts = [part for part in unicodedata.normalize("NFC", path).split("/") if part not in ("", ".")]
    if not path.startswith("/") or parts[:1] != [ROOT[1:]]:
        raise ValueError(f"A path must be {ROOT}, or start with {ROOT}/.")
    # Nothing here opens a file, but an export of these keys may be handed to something that does.
    decoded = unquote(path)
    if ".." in decoded.split("/") or "\\" in decoded or any(unicodedata.category(each)[0] == "C" for each in decoded):
        raise ValueError("A path must not hold `..`, a backslash or a control character.")
    if len(path) >= limits.NAME_CHARS:
        raise ValueError(f"A path must be shorter than {limits.NAME_CHARS} characters.")
    return "/" + "/".join(parts)


def text_of(file: Record) -> str:
    return file.content if isinstance(file.content, str) else str(file.content.get("blank", ""))


class Files:
    def __init__(self, values: Values, subject: str | None) -> None:
        self._values, self._subject = values, subject

    def find(self, path: str) -> Record | None:
        return self._values.get(self._subject, [path]).get(path)

    def read(self, path: str) -> Record:
        if (file := self.find(path)) is None:
            raise ValueError(f"The file {path} does not exist. Please provide a valid path.")
        return file

    def within(self, folder: str) -> list[Record]:
        return list(self._values.under(self._subject, f"{folder}/"))

    def at(self, path: str) -> list[Record]:
        """The file, or all the files of the folder."""
        found = [file] if (file := self.find(path)) else self.within(path)
        if not found:
            raise ValueError(f"The path {path} does not exist. Please provide a valid path.")
        return found

    def require_free(self, path: str) -> None:
        parts = path.split("/")
        way = ["/".join(parts[:end]) for end in range(3, len(parts) + 1)]
        if path == ROOT or self._values.get(self._subject, way) or self.within(path):
            raise ValueError(f"{path} already exists, or lies inside a file.")

    def create(self, path: str, text: str) -> None:
        self._values.put([self._item(path, text, if_revision=0)])

    def edit(self, file: Record, text: str) -> None:
        """An edit keeps the deadline, or old text would live for as long as the file is touched."""
        self._values.put([self._successor(file, file.key or "", text, if_revision=file.revision)])

    def move(self, files: list[Record], old: str, new: str) -> None:
        """The copies come first, so a failure leaves a file twice, and never loses one."""
        self._values.put(
            [self._successor(each, new + (each.key or "")[len(old) :], text_of(each), if_revision=0) for each in files]
        )
        self.delete(files)

    def delete(self, files: list[Record]) -> None:
        self._values.delete(self._subject, [each.key or "" for each in files])

    def _successor(self, file: Record, path: str, text: str, **fields: Any) -> dict[str, Any]:
        origin = least_trusted([file.origin, self._values.origin, self._values.memory.own_key.origin])
        return self._item(path, text, expires_at=file.expires_at, origin=origin, **fields)

    def _item(self, path: str, text: str, **fields: Any) -> dict[str, Any]:
        # A memory's text must not be blank, and a file's may.
        return {**named(self._subject), "key": path, "content": text if text.strip() else {"blank": text}, **fields}
