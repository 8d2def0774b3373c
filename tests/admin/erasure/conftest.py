import pytest

from tests.support.forgetting import populate


@pytest.fixture
def workspace(both_databases, open_workspace):
    opened = open_workspace()
    populate(opened)
    return opened
