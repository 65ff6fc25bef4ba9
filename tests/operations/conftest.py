import pytest

from tests.support.gateways import another_gateway


@pytest.fixture(scope="session")
def tight(stack, tmp_path_factory):
    """A second gateway, whose memory cap is low enough to reach."""
    with another_gateway(stack, tmp_path_factory.mktemp("tight"), request_memory_mb=64) as gateway:
        yield gateway
