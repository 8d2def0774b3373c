"""A group's lexicon, for a terminal."""

import asyncio
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from insight_cli.options import AsJson, Group, chosen_groups, open_workspace
from insight_cli.output import err, print_json, print_table, say
from insight_core.base.clock import minute_of

if TYPE_CHECKING:
    from insight_core.db.chats import Chat
    from insight_core.lexicon.documents import Term
    from insight_core.workspace import Workspace

app = typer.Typer()


@app.command()
def lexicon(
    group: Group,
    explain: Annotated[
        bool, typer.Option("--explain", help="First have the LLM vet a batch of terms, if one is due.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """List a group's trending words and its own slang."""
    with open_workspace() as workspace:
        (chat,) = chosen_groups(workspace, group)
        if explain:
            asyncio.run(_explain(workspace, chat))
        terms, now, zone = _terms(workspace, chat), workspace.clock(), workspace.settings.timezone
    if as_json:
        place = {"bot_id": chat.bot_id, "group_id": chat.group_id}
        print_json(
            place | term.model_dump(mode="json") | {"trending": now < (term.trending_until or 0)}
            for term in terms
        )
    elif not terms:
        err.print("No unfamiliar word is shared by several members yet.")
    else:
        rows = (
            term.model_dump()
            | {
                "kind": term.kind or "not vetted",
                "meaning": term.meaning or "",
                "trending_until": minute_of(until, zone) if (until := term.trending_until) else "",
            }
            for term in terms
        )
        print_table(["term", "uses", "people", "trending_until", "kind", "meaning"], rows)


def print_lexicon_line(workspace: Workspace, chat: Chat, shown: int) -> None:
    if terms := _terms(workspace, chat):
        rest = f" and {len(terms) - shown} more" if len(terms) > shown else ""
        say(f"  Lexicon  {', '.join(term.term for term in terms[:shown])}{rest}")


def _terms(workspace: Workspace, chat: Chat) -> list[Term]:
    from insight_core.base.materialized import read_document
    from insight_core.lexicon.documents import LEXICON_FILE, LexiconDocument

    return read_document(workspace.folder(chat) / LEXICON_FILE, LexiconDocument).terms


async def _explain(workspace: Workspace, chat: Chat) -> None:
    from insight_core.llm import Purpose
    from insight_core.pipeline.lexicon_refresh import refresh_lexicon

    async with workspace.gate() as gate:
        await refresh_lexicon(workspace, chat, partial(gate.ask, Purpose.LEXICON, group_id=chat.group_id))
