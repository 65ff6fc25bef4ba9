"""What a stack keeps from one start to the next: its ports, passwords and settings."""

import base64
import secrets
import socket
from collections.abc import Collection, Mapping
from pathlib import Path

import msgspec

from unremember.local.files import write_private
from unremember.log.access import ROLES
from unremember.model.errors import Misconfigured, Unavailable

FILE = "stack.json"
LOOPBACK = "127.0.0.1"

# Below the ports that systems give to outgoing connections, one of which could take a restarting server's.
_PORTS = range(20_000, 32_000)
_LISTENERS = {"kafka": "kafka", "controller": "kafka", "postgres": "postgres", "gateway": "gateway"}

# The stack decides these itself, or they are meant for clients.
_NOT_PASSED = ("HOME", "KAFKA", "KAFKA_OPTIONS", "KAFKA_FILES", "POSTGRES", "KEYRING", "HOST", "URL", "TOKEN")
_PATHS = ("CACHE", "POLICY_FILE", "VAULT")


class Record(msgspec.Struct):
    cluster_id: str
    passwords: dict[str, str]
    ports: dict[str, int] = {}
    variables: dict[str, str] = {}
    has_run: bool = False  # With all its processes, and not only Kafka and Postgres.

    @classmethod
    def new(cls) -> "Record":
        # The first byte keeps the id from starting with "-", which Kafka's tool would take for an option.
        cluster_id = base64.urlsafe_b64encode(b"\x40" + secrets.token_bytes(15)).decode().rstrip("=")
        return cls(cluster_id, {name: secrets.token_hex(24) for name in (*ROLES, "postgres")})

    @classmethod
    def load(cls, home: Path) -> "Record":
        try:
            return msgspec.json.decode((home / FILE).read_bytes(), type=cls)
        except FileNotFoundError:
            raise Unavailable("stack", f"There is no stack in {home}. Start one with `unremember up`.") from None
        except msgspec.DecodeError:
            raise Misconfigured(f"{home / FILE} is damaged. It holds the passwords: restore it from a copy.") from None

    def save(self, home: Path) -> None:
        write_private(home / FILE, msgspec.json.format(msgspec.json.encode(self)))

    def address(self, listener: str) -> str:
        return f"{LOOPBACK}:{self.ports[listener]}"

    def remember(self, variables: Mapping[str, str]) -> None:
        """Keep the UNREMEMBER_* settings among these, so that a later start needs none. An empty one is dropped."""
        for name, value in variables.items():
            field = name.removeprefix("UNREMEMBER_")
            if field == name or field in _NOT_PASSED or field.startswith("TEST_"):
                continue
            if not value:
                self.variables.pop(name, None)
            elif (field in _PATHS and "://" not in value) or (field == "EMBEDDER" and Path(value).is_dir()):
                # The processes run in another folder than the caller.
                self.variables[name] = str(Path(value).expanduser().absolute())
            else:
                self.variables[name] = value

    def choose_ports(self, running: Collection[str]) -> None:
        """Give a free port to each listener whose process is not running: the one that it had, if possible."""
        if (asked := self.variables.pop("UNREMEMBER_PORT", None)) and "gateway" not in running:
            self.ports["gateway"] = int(asked)
        for listener, process in _LISTENERS.items():
            if process not in running:
                port = self.ports.pop(listener, None)
                while not port or port in self.ports.values() or not _is_free(port):
                    port = secrets.choice(_PORTS)
                self.ports[listener] = port


def _is_free(port: int) -> bool:
    try:
        socket.create_server((LOOPBACK, port)).close()
    except (OSError, OverflowError):
        return False
    return True
