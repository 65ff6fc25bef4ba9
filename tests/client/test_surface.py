import subprocess
import sys

import pytest

from unremember.client import AsyncMemory, Memory
from unremember.client.asynchronous import AsyncState
from unremember.client.connection import Connection
from unremember.client.state import State


def methods(kind):
    return {name for name in dir(kind) if not name.startswith("_") and callable(getattr(kind, name))}


def test_the_async_client_has_the_same_methods():
    transport = methods(Connection) - {"close"}

    assert methods(AsyncMemory) == methods(Memory) - transport
    assert methods(AsyncState) == methods(State) == {"get", "put", "delete", "watch"}


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)


def test_importing_the_client_loads_nothing_heavy():
    loaded = set(python("import sys, unremember.client; print(*sys.modules)").stdout.split())

    assert "unremember.client" in loaded
    heavy = {"spacy", "faust", "psycopg", "numpy", "confluent_kafka", "fastavro", "fastapi", "onnxruntime", "openai"}
    assert not loaded & heavy


@pytest.mark.parametrize(
    ("package", "use", "extra"),
    [
        ("langgraph", "import unremember.adapters.langgraph", "langgraph"),
        ("mcp", "import unremember.adapters.mcp", "mcp"),
        ("anthropic", "import unremember.adapters.anthropic", "anthropic"),
        ("agents", "import unremember.adapters.openai_agents", "openai-agents"),
        ("openai", "from unremember.adapters.extractors import *; openai_extractor('m')", "openai"),
    ],
)
def test_a_missing_extra_says_how_to_install_it(package, use, extra):
    done = python(f"import sys; sys.modules[{package!r}] = None; {use}")

    assert done.stderr.strip().endswith(f"pip install 'unremember[{extra}]'")
