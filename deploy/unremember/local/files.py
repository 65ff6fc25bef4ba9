"""The small files by which a stack remembers itself."""

from pathlib import Path

from unremember.model.errors import Misconfigured
from unremember.model.files import private_file


def make_home(home: Path) -> None:
    """Create the folders, for their owner alone. A home that has other uses, such as /tmp, keeps its own mode."""
    try:
        home.mkdir(parents=True, exist_ok=True)
        if not any(home.iterdir()):
            home.chmod(0o700)
        for name in ("run", "logs", "vault"):
            (home / name).mkdir(0o700, exist_ok=True)
    except OSError as error:
        raise Misconfigured(f"Cannot keep a stack in {home} ({error.strerror}). Set UNREMEMBER_HOME.") from None


def write_private(path: Path, content: bytes) -> None:
    with private_file(path, None) as file:
        file.write(content)


def log_file(home: Path, name: str) -> Path:
    return home / "logs" / f"{name}.log"


def end_of_log(home: Path, name: str, lines: int = 25) -> str:
    path = log_file(home, name)
    text = path.read_text(errors="replace") if path.exists() else ""
    return "\n".join([f"The end of {path}:", *text.splitlines()[-lines:]])
