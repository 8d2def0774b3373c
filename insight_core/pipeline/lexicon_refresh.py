"""Having a group's terms vetted, and bringing its lexicon up to date."""

import logging
from collections.abc import Awaitable, Callable

from insight_core.base.errors import BudgetSpent, Denied, LlmError
from insight_core.db.chats import Chat, get_group
from insight_core.db.lexicon import read_lines, read_marks, save_gloss, set_marks
from insight_core.db.progress import revise
from insight_core.lexicon.building import has_earned_a_call
from insight_core.lexicon.gaps import open_gap
from insight_core.lexicon.vet_request import read_answer, vet_prompt
from insight_core.llm import Prompt
from insight_core.models.terms import Kind
from insight_core.pipeline.rebuild import rebuild
from insight_core.pipeline.record import GroupRecord
from insight_core.pipeline.stages.group_lexicon import survey_of
from insight_core.workspace import Workspace

log = logging.getLogger(__name__)

# Sends one request for `Purpose.LEXICON` and returns the answer's text, or raises an `LlmError`.
Ask = Callable[[Prompt], Awaitable[str]]

_REPLAY_GROWTH = 0.2


async def refresh_lexicon(
    workspace: Workspace, chat: Chat, ask: Ask | None, *, until: float | None = None
) -> None:
    """With no `ask`, or when the call fails, the statistics stand alone.

    A replay passes its clock as `until`, as often as it likes. A slow log has a tick for nearly every
    message, so it is counted again only once a fifth of the messages counted are new.
    """
    if until is not None and not _replay_has_moved(workspace, chat, until):
        return
    if ask:
        try:
            await vet_terms(workspace, chat, ask, until=until)
        except LlmError as error:
            log.warning("The terms of %s stay unexplained: %s", chat.key, error)
    rebuild(workspace, chat, ["group_lexicon"], until=until)


async def vet_terms(workspace: Workspace, chat: Chat, ask: Ask, *, until: float | None = None) -> None:
    """Make one call and store its answers, if the group has earned one and has a full batch."""
    settings = workspace.settings.for_group(chat.group_id).lexicon
    with workspace.store.read() as connection:
        marks = read_marks(connection, chat.id)
        reached = get_group(connection, chat.group_id).last_seq if until is None else marks.replayed_seq
    if not has_earned_a_call(settings, marks.asked_seq, reached):
        return
    with workspace.store.read() as connection:
        survey = survey_of(GroupRecord(workspace, connection, get_group(connection, chat.group_id), until))
    batch = survey.next_batch()
    if not batch or not _move_mark(workspace, chat, marks.asked_seq, reached):
        return
    try:
        answer = await ask(vet_prompt(batch))
    except BudgetSpent, Denied:
        _move_mark(workspace, chat, reached, marks.asked_seq)  # nothing was paid, so it keeps its turn
        raise
    glosses = read_answer(answer, batch, survey.may_tell)
    with workspace.lock(chat), workspace.store.write() as connection:
        for gloss in glosses:
            if save_gloss(connection, chat.id, gloss) and gloss.kind is Kind.UNCLEAR:
                open_gap(connection, chat, next(each for each in batch if each.term == gloss.term))
        revise(connection, chat.id)


def _move_mark(workspace: Workspace, chat: Chat, old: int, new: int) -> bool:
    """False if another run has taken this turn."""
    with workspace.lock(chat), workspace.store.write() as connection:
        if is_ours := read_marks(connection, chat.id).asked_seq == old:
            set_marks(connection, chat.id, asked_seq=new)
    return is_ours


def _replay_has_moved(workspace: Workspace, chat: Chat, until: float) -> bool:
    with workspace.store.read() as connection:
        reached = max((line.seq for line in read_lines(connection, chat.id, until, 1)), default=0)
        counted = read_marks(connection, chat.id).replayed_seq
    most = workspace.settings.for_group(chat.group_id).lexicon.max_messages
    if reached - counted <= _REPLAY_GROWTH * min(counted, most):
        return False
    with workspace.store.write() as connection:
        set_marks(connection, chat.id, replayed_seq=reached)
    return True
