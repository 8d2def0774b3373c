import pytest

from tests.support.forgetting import populate


@pytest.fixture
def workspace(open_workspace):
    """On SQLite, unless the test asks for `both_databases` first."""
    opened = open_workspace()
    populate(opened)
    return opened
