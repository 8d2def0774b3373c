"""What a group has taught, for a terminal."""

from collections.abc import Mapping
from typing import Any

from insight_cli.lexicon import print_lexicon_line
from insight_cli.output import say
from insight_core.admin.review import pinned
from insight_core.base.errors import DamagedFileError
from insight_core.base.materialized import read_document
from insight_core.base.settings.learning import CURRENT
from insight_core.db.chats import Chat
from insight_core.pipeline.pairing import CONSIDERED, PAIRED
from insight_core.pipeline.status import group_status
from insight_core.protocols.documents import PROTOCOLS_FILE, ProtocolPatterns
from insight_core.style.backups import profile_path, read_profile
from insight_core.style.documents import PROFILES_FILE, REPLY_SHAPE_FILE, Profile, ReplyShape
from insight_core.style.guidance import Guidance
from insight_core.style.learned import LearnedStyle
from insight_core.workspace import Workspace

_NO_VOICE = "none yet: it takes 40 lines from 3 people, and a sweep"


def read_learned(workspace: Workspace, chat: Chat) -> tuple[Profile, ReplyShape]:
    folder = workspace.folder(chat)
    return read_profile(folder / PROFILES_FILE), read_document(folder / REPLY_SHAPE_FILE, ReplyShape)


def guidance_for(workspace: Workspace, chat: Chat, text: str) -> Guidance:
    """What a running bot would get, except that a missing or damaged file is an error."""
    folder = workspace.folder(chat)
    read_profile(profile_path(folder, pinned(workspace, chat)))
    style = LearnedStyle(folder)
    found = style.guidance(text, workspace.settings.for_group(chat.group_id), workspace.safety(chat.group_id))
    if style.problems:
        raise DamagedFileError(" ".join(style.problems))
    return found


def card_of(workspace: Workspace, chat: Chat) -> str:
    style = LearnedStyle(workspace.folder(chat))
    card = style.card(workspace.safety(chat.group_id))
    if style.problems:
        raise DamagedFileError(" ".join(style.problems))
    return card


def print_group(workspace: Workspace, chat: Chat, shown: int = 10, *, with_voice: bool = True) -> None:
    profile, shape = read_learned(workspace, chat)
    with workspace.store.read() as connection:
        status = group_status(connection, chat)
    dropped = dict(status.funnel)
    considered, paired = dropped.pop(CONSIDERED, 0), dropped.pop(PAIRED, 0)
    say(f"Group {chat.key}: {status.state}" + (f" ({status.cause})" if status.cause else ""), style="bold")
    if (pin := pinned(workspace, chat)) != CURRENT:
        say(f"  Pinned   Guidance reads profile {pin}, not the one below.")
    say(f"  Funnel   {considered:,} messages → {paired:,} pairs → {_tally(status.pairs)}")
    say(f"  Dropped  {_tally(dropped)}")
    say(f"  Actions  {_tally(profile.action_counts)}")
    say(
        f"  Shape    {shape.bubble_length.p50} characters a bubble, {shape.rhythm_distribution.multi:.0%} of "
        f"turns in several bubbles, replies up to {shape.reply_max_length} characters"
    )
    say(f"  Active   at {' '.join(map(str, shape.active_hours)) or 'no'} o'clock")
    if with_voice:
        say(f"  Voice    {card_of(workspace, chat) or _NO_VOICE}".replace("\n", "\n" + " " * 11))
    for pattern in [each for each in profile.behavior_patterns if each.injectable][: shown // 2]:
        manner = (
            f"{pattern.interaction_action}, {pattern.semantic_relation}, {pattern.form}, {pattern.intensity}"
        )
        say(f"  Pattern  {manner} ({pattern.count} cases)")
    for habit in [each for each in profile.continuation_patterns if each.injectable][: shown // 4]:
        say(f"  Habit    {habit.semantic_relation}, {habit.form}, {habit.intensity} ({habit.count} cases)")
    for pair in profile.direct_pairs[-shown:]:
        say(f"  Pair     {pair.trigger_text}  →  {pair.reply_text}")
    for protocol in read_document(workspace.folder(chat) / PROTOCOLS_FILE, ProtocolPatterns).ready():
        say(
            f"  Protocol {protocol.trigger_template}  →  {protocol.response_command} ({protocol.count} cases)"
        )
    print_lexicon_line(workspace, chat, shown)


def _tally(counts: Mapping[Any, int]) -> str:
    ordered = sorted(counts, key=counts.__getitem__, reverse=True)
    return (
        ", ".join(f"{counts[name]:,} {name.replace('_', ' ')}" for name in ordered if counts[name]) or "none"
    )
