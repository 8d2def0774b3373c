import pytest

from tests.support.chat import START, raw_message, store


@pytest.fixture
def workspace(open_workspace, clock):
    """Groups 1 and 2, each with a question to the bot, at the moment of its reply."""
    workspace = open_workspace()
    store(workspace, [raw_message("在吗", group=name, id="question") for name in "12"])
    clock.now = START + 0.5
    return workspace
