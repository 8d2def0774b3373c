"""The one way that a group's files get written."""

from collections.abc import Collection
from pathlib import Path

from insight_core.base.files import write_if_changed
from insight_core.db.breakers import FLEET, find_breaker
from insight_core.db.chats import Chat, get_group
from insight_core.experiment.judging import read_verdict
from insight_core.experiment.verdicts import VERDICT_FILE, fleet_verdict_file
from insight_core.pipeline.record import GroupRecord
from insight_core.pipeline.stage import Built, Cadence
from insight_core.pipeline.stages import STAGES, with_cadence
from insight_core.pipeline.stages.experiment_verdicts import verdict_view
from insight_core.style.backups import back_up, prune
from insight_core.style.bans import NO_RULINGS, REVIEW_FILE
from insight_core.style.evaluation import DEFAULT_TURNS
from insight_core.workspace import Workspace

FILE_NAMES = (*(stage.file for stage in STAGES.values()), REVIEW_FILE)


def rebuild(
    workspace: Workspace,
    chat: Chat,
    assets: Collection[str] = STAGES,
    *,
    build_unused: bool = False,
    write_unused: bool = False,
    until: float | None = None,
    held_out_turns: int | None = None,
) -> dict[str, Built]:
    """Bring the group's files in line with the database. Calls no LLM and leaves unchanged files alone.

    The experiment's assets are unused, and left out unless asked for, until the group has an exposure.
    So is an evaluation until it has been asked for, which `held_out_turns` does.
    """
    with workspace.lock(chat):
        return rebuild_under_lock(
            workspace,
            chat,
            assets,
            build_unused=build_unused,
            write_unused=write_unused,
            until=until,
            held_out_turns=held_out_turns,
        )


def rebuild_under_lock(
    workspace: Workspace,
    chat: Chat,
    assets: Collection[str],
    *,
    keep_history: bool = True,
    build_unused: bool = False,
    write_unused: bool = False,
    until: float | None = None,
    held_out_turns: int | None = None,
) -> dict[str, Built]:
    """For a caller that holds the group's lock. Even without `keep_history`, a v2 profile is backed up."""
    on_request = () if held_out_turns else with_cadence(Cadence.REQUEST)
    unasked = {name for name in on_request if not (workspace.folder(chat) / STAGES[name].file).exists()}
    with workspace.store.read() as connection:
        # Read again under the lock, or a slow caller could write an older state over a newer one.
        current = get_group(connection, chat.group_id)
        group = GroupRecord(workspace, connection, current, until, held_out_turns or DEFAULT_TURNS)
        in_use = find_breaker(connection, chat.id) or (workspace.folder(chat) / VERDICT_FILE).exists()
        unused = unasked if in_use else unasked | with_cadence(Cadence.EXPERIMENT)
        in_order = sorted(assets, key=[*STAGES].index)
        built = {name: STAGES[name].build(group) for name in in_order if build_unused or name not in unused}
    if profiles := built.get("style_profiles"):
        _prepare_for(profiles, group, workspace.folder(chat), workspace.clock(), keep_history=keep_history)
    for name, output in built.items():
        if write_unused or name not in unused:
            write_if_changed(workspace.folder(chat) / STAGES[name].file, output.content)
    return built


def _prepare_for(
    profiles: Built, group: GroupRecord, folder: Path, now: float, *, keep_history: bool
) -> None:
    """Write the rulings that the new profile was built under, and keep the profile that it replaces."""
    if group.review != NO_RULINGS or (folder / REVIEW_FILE).exists():
        write_if_changed(folder / REVIEW_FILE, group.review.model_dump_json().encode())
    back_up(folder, profiles.content, now, only_v2=not keep_history)
    prune(folder, group.settings.profile, {group.review.pin, group.settings.active_pipeline}, now)


def rebuild_fleet_verdict(workspace: Workspace, *, even_unused: bool = False) -> Built | None:
    path = fleet_verdict_file(workspace.home)
    with workspace.home.lock("fleet-verdict"):
        with workspace.store.read() as connection:
            if not (even_unused or find_breaker(connection, FLEET) or path.exists()):
                return None
            built = verdict_view(read_verdict(workspace.settings, connection, None))
        write_if_changed(path, built.content)
    return built
