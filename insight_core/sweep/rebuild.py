"""The one way that a group's files get written."""

from collections.abc import Collection

from insight_core.files import write_if_changed
from insight_core.store.chats import Chat, get_group
from insight_core.sweep.options import Asset
from insight_core.sweep.views import VIEWS, Built, GroupRecord
from insight_core.workspace import Workspace


def rebuild(workspace: Workspace, chat: Chat, assets: Collection[Asset] = VIEWS.keys()) -> dict[Asset, Built]:
    """Bring the group's files in line with the database. Calls no LLM and leaves unchanged files alone."""
    with workspace.lock(chat):
        with workspace.store.read() as connection:
            # Read again under the lock, or a slow caller could write an older state over a newer one.
            group = GroupRecord(workspace, connection, get_group(connection, chat.group_id))
            built = {asset: view.build(group) for asset, view in VIEWS.items() if asset in assets}
        for asset, output in built.items():
            if name := VIEWS[asset].file:
                write_if_changed(workspace.folder(chat) / name, output.content)
    return built
