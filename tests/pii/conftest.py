import pytest

from unremember.engine.reading import Text, TextReader, install_models
from unremember.model.settings import Settings


@pytest.fixture(scope="session")
def reader():
    settings = Settings()
    install_models(settings)
    return TextReader(settings)


@pytest.fixture(scope="session")
def read(reader):
    return lambda content, metadata=None, **options: reader.read([Text(content, metadata or {}, **options)])[0]
