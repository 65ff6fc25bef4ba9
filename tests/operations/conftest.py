import pytest

from tests.support.gateways import another_gateway


@pytest.fixture(scope="session")
def tight(stack, tmp_path_factory):
    """A second gateway, whose limits are low enough to reach."""
    limits = {"backlog_limit": 30, "request_memory_mb": 64}
    with another_gateway(stack, tmp_path_factory.mktemp("tight"), **limits) as gateway:
        yield gateway
