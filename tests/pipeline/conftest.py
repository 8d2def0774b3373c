import pytest

from insight_assets.launching import launcher
from tests.support.chat import exchanges, store
from tests.support.pipeline import Pipeline


@pytest.fixture
def pipeline(home):
    with launcher(home) as opened:
        yield Pipeline(home, opened.instance)


@pytest.fixture
def workspace(open_workspace):
    """Groups 1, 2 and 3, with eight pairs each."""
    workspace = open_workspace()
    for name in "123":
        store(workspace, exchanges(8, group=name))
    return workspace


@pytest.fixture
def with_llm(llm, monkeypatch):
    for name, value in llm.environment.items():
        monkeypatch.setenv(name, value)
    return llm
