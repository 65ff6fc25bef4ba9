import pytest

from tests.support.visitor import signed_in


@pytest.fixture
def officer(tenant):
    return signed_in(tenant.client(role="officer", label="Privacy office"))


@pytest.fixture
def auditor(tenant):
    return signed_in(tenant.client(role="auditor", access="read"))
