import pytest

from tests.support.s3 import running_s3


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    with running_s3(tmp_path_factory.mktemp("s3")) as server:
        yield server


@pytest.fixture
def s3(s3_server, monkeypatch):
    s3_server.use(monkeypatch)
    return s3_server
