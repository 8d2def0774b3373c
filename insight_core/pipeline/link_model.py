"""The reply-link weights that this deployment uses, and tuning them on its own quotes."""

import logging
import sys
from collections.abc import Iterator
from dataclasses import dataclass

from insight_core.base.errors import DamagedFileError
from insight_core.base.files import write_if_changed
from insight_core.base.home import Home
from insight_core.base.messages.model import Message
from insight_core.base.settings.learning import WindowSettings
from insight_core.db.chats import Chat, all_groups
from insight_core.db.history import read_window
from insight_core.threads import Link, LinkModel, Tuning, assign_topics, link_messages, tune
from insight_core.workspace import Workspace

log = logging.getLogger(__name__)

_TUNED_ON = WindowSettings(window_days=30, window_min_messages=20_000, window_max_messages=50_000)
_EVERYTHING = WindowSettings(window_min_messages=sys.maxsize, window_max_messages=sys.maxsize)


@dataclass(frozen=True)
class LinkedHistory:
    group_id: str
    messages: list[Message]
    links: list[Link]
    topics: list[int]

    def __iter__(self) -> Iterator[tuple[Message, Link, int]]:
        return zip(self.messages, self.links, self.topics, strict=True)


def current_link_model(home: Home) -> LinkModel:
    if not home.tuned_link_model.exists():
        return LinkModel.shipped()
    try:
        return LinkModel.load(home.tuned_link_model)
    except ValueError as error:
        raise DamagedFileError(f"{home.tuned_link_model} is damaged. Run `insight tune`.") from error


def usable_link_model(home: Home) -> LinkModel:
    """Tuned weights are only a refinement, so their loss must not stop every group's learning."""
    try:
        return current_link_model(home)
    except DamagedFileError as error:
        log.warning("%s The shipped weights stand in.", error)
        return LinkModel.shipped()


def tune_link_model(workspace: Workspace) -> Tuning:
    """Tune from the shipped weights, and keep the result only if it beats the weights in use."""
    with workspace.home.lock("link-model"):
        current = usable_link_model(workspace.home)
        histories = (messages for _, messages in _histories(workspace, _TUNED_ON))
        tuning = tune(LinkModel.shipped(), histories, current=current)
        if tuning.adopted:
            write_if_changed(workspace.home.tuned_link_model, tuning.model.to_bytes())
        elif current.version == LinkModel.shipped().version:  # they stood in, if the file is damaged
            workspace.home.tuned_link_model.unlink(missing_ok=True)
    return tuning


def link_history(workspace: Workspace, model: LinkModel) -> Iterator[LinkedHistory]:
    """Every stored message of each group, with its parent and topic."""
    for chat, messages in _histories(workspace, _EVERYTHING):
        links = link_messages(model, messages)
        yield LinkedHistory(chat.group_id, messages, links, assign_topics(messages, links))


def _histories(workspace: Workspace, size: WindowSettings) -> Iterator[tuple[Chat, list[Message]]]:
    with workspace.store.read() as connection:
        chats = all_groups(connection)
    for chat in chats:
        with workspace.store.read() as connection:
            speakers = workspace.speakers(connection, chat.group_id)
            window = read_window(connection, chat, speakers, size, workspace.clock())
        yield chat, window.messages
