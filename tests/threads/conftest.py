import pytest

from insight_core.threads import LinkModel


@pytest.fixture(scope="session")
def model() -> LinkModel:
    return LinkModel.shipped()
