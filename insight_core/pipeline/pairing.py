"""Stage one: a group's new messages become pairs in its pool."""

from collections import Counter
from collections.abc import Sequence

from insight_core.db import pairs as pair_store
from insight_core.db.chats import Chat
from insight_core.db.erased_names import read_erased_names
from insight_core.db.history import read_by_seq, read_window
from insight_core.db.progress import get_progress, revise, update_progress
from insight_core.models.pairs import Candidate
from insight_core.style.candidates import PairFinder, favour_the_new
from insight_core.style.local import LocalLabeller
from insight_core.threads import CONTEXT, LinkModel, link_messages
from insight_core.workspace import Workspace

# Steps of the funnel that are not reasons for a drop.
CONSIDERED, PAIRED, POOL_FULL = "considered", "paired", "pool_full"


def collect_pairs(workspace: Workspace, chat: Chat, model: LinkModel, *, afresh: bool = False) -> None:
    """Link the messages past the group's cursor or, `afresh`, its whole window. Labelled pairs stay."""
    settings = workspace.settings.for_group(chat.group_id).pairs
    with workspace.lock(chat):
        with workspace.store.read() as connection:
            progress = get_progress(connection, chat.id)
            cursor = 0 if afresh else progress.paired_seq
            if cursor >= chat.last_seq:
                return
            speakers = workspace.speakers(connection, chat.group_id)
            window = read_window(
                connection, chat, speakers, settings, workspace.clock(), after_seq=cursor, context=CONTEXT
            )
            by_seq = {message.seq: message for message in window.messages}
            far_quotes = {each.quoted_seq for each in window.messages if each.quoted_seq} - by_seq.keys()
            by_seq |= {each.seq: each for each in read_by_seq(connection, chat, speakers, far_quotes)}
            inside = window.messages[window.start :]
            paired = pair_store.paired_replies(connection, chat.id, inside[0].time) if inside else set()
            known = pair_store.newest_pairs(connection, chat.id, settings.pool_size)
            pool = pair_store.pending_pairs(connection, chat.id)
            erased_names = read_erased_names(connection, chat.group_id)

        finder = PairFinder(
            settings,
            workspace.safety(chat.group_id),
            LocalLabeller.shipped().reusability,
            by_seq,
            {message.sender_name.casefold() for message in by_seq.values()},
            erased_names,
        )
        links = link_messages(model, window.messages, window.start) if inside else []
        outcomes = {
            message.seq: finder.pair_for(message, link)
            for message, link in zip(inside, links, strict=True)
            if message.seq > cursor
        }
        found = {seq: pair for seq, pair in outcomes.items() if isinstance(pair, Candidate)}
        outdated = {
            pair.reply_seq for pair in pool if pair.reply_seq in outcomes and not _still_holds(pair, found)
        }
        paired -= outdated
        new = favour_the_new([pair for seq, pair in found.items() if seq not in paired], known)
        waiting = [pair for pair in pool if pair.reply_seq not in outdated] + new
        let_go = _overflow(waiting, settings.pool_size)

        funnel = Counter({} if afresh else progress.funnel)
        funnel.update(PAIRED if isinstance(each, Candidate) else each.value for each in outcomes.values())
        funnel.update({CONSIDERED: len(outcomes), POOL_FULL: len(let_go)})
        with workspace.store.write() as connection:
            pair_store.remove_pending(connection, chat.id, (outdated | let_go) & {p.reply_seq for p in pool})
            pair_store.add_pairs(
                connection, chat.id, [pair for pair in new if pair.reply_seq not in let_go], workspace.clock()
            )
            update_progress(
                connection, chat.id, paired_seq=max(chat.last_seq, progress.paired_seq), funnel=+funnel
            )
            revise(connection, chat.id)


def _still_holds(pair: Candidate, found: dict[int, Candidate]) -> bool:
    return pair.reply_seq in found and found[pair.reply_seq].trigger_seq == pair.trigger_seq


def _overflow(waiting: Sequence[Candidate], pool_size: int) -> set[int]:
    best_first = sorted(waiting, key=lambda pair: (pair.score, pair.reply_seq), reverse=True)
    return {pair.reply_seq for pair in best_first[pool_size:]}
