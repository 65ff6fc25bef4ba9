"""The one stack that the tests share, on real Kafka and Postgres."""

import os
from pathlib import Path

import pytest
from hypothesis import settings

pytest_plugins = ["tests.support.tenants"]

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


def pytest_addoption(parser):
    parser.addoption("--stack", choices=["local", "containers"], default="local", help="Where Kafka and Postgres run.")


def pytest_configure():
    # A developer's own settings must not point a test at their data.
    for name in [name for name in os.environ if name.startswith("UNREMEMBER_")]:
        if name != "UNREMEMBER_CACHE" and not name.startswith("UNREMEMBER_TEST_"):
            del os.environ[name]


@pytest.fixture(scope="session")
def stack(request, tmp_path_factory):
    """A running `LocalStack`. With UNREMEMBER_TEST_HOME it is the one that runs there, and it is left running."""
    from tests.support.stack import ContainerStack, started
    from unremember.local.stack import LocalStack

    if home := os.environ.get("UNREMEMBER_TEST_HOME"):
        running = LocalStack(Path(home))
        running.wait_ready()
        yield running
    else:
        kind = ContainerStack if request.config.getoption("--stack") == "containers" else LocalStack
        with started(kind(tmp_path_factory.mktemp("stack"))) as new:
            yield new
