"""The small files by which a stack remembers itself."""

import os
from pathlib import Path
from tempfile import NamedTemporaryFile


def write_private(path: Path, content: bytes) -> None:
    """Replace a file in one step, with one that only its owner can read."""
    with NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.", delete=False) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    os.replace(file.name, path)


def log_file(home: Path, name: str) -> Path:
    return home / "logs" / f"{name}.log"


def end_of_log(home: Path, name: str, lines: int = 25) -> str:
    path = log_file(home, name)
    text = path.read_text(errors="replace") if path.exists() else ""
    return "\n".join([f"The end of {path}:", *text.splitlines()[-lines:]])
