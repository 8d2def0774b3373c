"""Commands that rule on what a group has taught. Each takes effect at once, in a running bot too."""

from typing import TYPE_CHECKING, Annotated

import typer

from insight_cli.options import AsJson, Group, Undo, chosen_groups, open_workspace
from insight_cli.output import err, print_json, print_rows, say
from insight_core.base.clock import minute_of
from insight_core.base.errors import InputError

if TYPE_CHECKING:
    from insight_core.db.chats import Chat
    from insight_core.workspace import Workspace

app = typer.Typer()

_EXAMPLE_IDS = typer.Argument(metavar="EXAMPLE_ID...", help="As `insight examples` lists them.")


@app.command()
def examples(group: Group, as_json: AsJson = False) -> None:
    """List a group's examples, each with its review state and the messages that it came from."""
    from insight_core.admin.examples import example_rows
    from insight_core.base.text import one_line

    with open_workspace() as workspace:
        (chat,) = chosen_groups(workspace, group)
        rows = example_rows(workspace, chat)
    if as_json:
        print_json(rows)
        return
    for row in rows:
        say(f"{row['example_id']}  {row['review']}  {row['kind']}, {row['action']}", style="bold")
        for source in row["sources"]:
            when = minute_of(source["time"], workspace.settings.timezone)
            line = f"{source['sender_name']} ({source['user_id']}): {source['text']}"
            say(f"  {when}  {one_line(line)}")
    if not rows:
        err.print("This group has no examples. `insight status` says why.")


@app.command()
def ban(
    group: Group,
    example_ids: Annotated[list[str] | None, _EXAMPLE_IDS] = None,
    member: Annotated[str | None, typer.Option(metavar="USER", help="All that this member teaches.")] = None,
    text: Annotated[str | None, typer.Option(help="These words, whoever says them.")] = None,
    undo: Undo = False,
) -> None:
    """Ban examples, a line or a member's teaching, for good."""
    from insight_core.admin import review

    if sum(bool(each) for each in (example_ids, member, text and text.strip())) != 1:
        raise InputError("Give example ids, --member or --text: exactly one of the three.")
    with open_workspace() as workspace:
        (chat,) = chosen_groups(workspace, group)
        if member:
            changed = review.unlearn_member(workspace, chat, member, undo=undo)
        else:
            changed = review.ban(workspace, chat, example_ids or (), [text] if text else (), undo=undo)
    _report("Ban", changed=changed, undo=undo)


@app.command()
def approve(group: Group, example_ids: Annotated[list[str], _EXAMPLE_IDS], undo: Undo = False) -> None:
    """Approve examples, for a group that has `profile.require_approval` set."""
    from insight_core.admin import review

    with open_workspace() as workspace:
        (chat,) = chosen_groups(workspace, group)
        _report("Approval", changed=review.approve(workspace, chat, example_ids, undo=undo), undo=undo)


@app.command()
def rollback(
    group: Group,
    to: Annotated[str | None, typer.Option(metavar="STAMP", help="A stamp from --list, or v2.")] = None,
    listing: Annotated[bool, typer.Option("--list", help="List the profiles that are kept.")] = False,
    undo: Undo = False,
    as_json: AsJson = False,
) -> None:
    """Pin a group to an earlier profile: by default, the one before that in use. Learning goes on."""
    from insight_core.admin import review

    if (to is not None) + listing + undo > 1:
        raise InputError("Give at most one of --to, --list and --undo.")
    with open_workspace() as workspace:
        (chat,) = chosen_groups(workspace, group)
        if listing:
            print_rows(["profile", "version", "direct_pairs", "in_use"], _history(workspace, chat), as_json)
            return
        if undo:
            review.undo_rollback(workspace, chat)
        else:
            review.roll_back(workspace, chat, to)
        in_use = review.pinned(workspace, chat)
    if as_json:
        print_json([{"group_id": chat.group_id, "profile": in_use}])
    else:
        say(f"Group {chat.group_id} now uses profile {in_use}.")


def _history(workspace: Workspace, chat: Chat) -> list[dict[str, object]]:
    """Newest first. A file that cannot be read is named on standard error instead."""
    from insight_core.admin.review import pinned
    from insight_core.base.errors import DamagedFileError, NotFoundError
    from insight_core.base.settings.learning import CURRENT
    from insight_core.style.backups import Backup, list_backups, profile_path, read_profile

    folder, pin = workspace.folder(chat), pinned(workspace, chat)
    kept = [Backup(profile_path(folder, CURRENT), CURRENT, CURRENT), *reversed(list_backups(folder))]
    in_use = next((each for each in kept if pin in {each.version, each.stamp}), None)
    rows = []
    for each in kept:
        try:
            pairs = len(read_profile(each.path).direct_pairs)
        except (DamagedFileError, NotFoundError) as error:
            err.print(str(error))
            continue
        rows.append(
            {"profile": each.stamp, "version": each.version, "direct_pairs": pairs, "in_use": each is in_use}
        )
    return rows


def _report(ruling: str, *, changed: bool, undo: bool) -> None:
    if undo:
        say(f"{ruling} taken back." if changed else f"There was no such {ruling.lower()}.")
    else:
        say(f"{ruling} in force." if changed else f"{ruling} already in force.")
