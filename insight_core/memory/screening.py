"""Which memories may be kept and shown. The same rule runs when one is stored and when it is read."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from threading import Lock

from cachetools import LRUCache
from sqlalchemy import Connection

from insight_core.base.errors import InputError
from insight_core.base.messages.erased_names import ErasedNames
from insight_core.base.messages.names import names_a_member
from insight_core.base.safety import Hazard, SafetyFilter, abuse_in, safety_filter
from insight_core.base.safety.obfuscation import unmask
from insight_core.base.safety.orders import gives_standing_order, speaks_of_the_bot
from insight_core.base.safety.own_affairs import is_own_affair
from insight_core.base.safety.third_parties import CONTACT_DETAILS, points_at_another, without_own_contacts
from insight_core.base.settings import Settings
from insight_core.db.chats import find_chat
from insight_core.db.erased_names import read_erased_names
from insight_core.db.remarks import recent_members
from insight_core.db.scope import chat_id_of
from insight_core.models.memories import Layer, Memory, Scope

AUTHOR_ONLY = "author_only"  # the attribute of a pin that no other member's turn may see

# A person may well want their own address remembered; these are unfit for a prompt whoever said them.
_UNFIT = frozenset({Hazard.MODEL_INSTRUCTION, Hazard.CQ_CODE, Hazard.SECRET})
_OF_ONE_PERSON = frozenset({Layer.EVENT, Layer.FACT, Layer.RELATION, Layer.SKILL})
_NAMES_HOLD_FOR = 50  # messages
_GROUPS_KEPT = 1024


def text_hazard(text: str, safety: SafetyFilter) -> Hazard | None:
    """What keeps a text out of memory in every chat."""
    return safety.hazard_among(text, _UNFIT) or abuse_in(text)


def memory_hazard(
    memory: Memory, safety: SafetyFilter, names_another: Callable[[str], bool]
) -> Hazard | None:
    """`names_another` says whether a text holds the name of another member of the group."""
    whole = f"{memory.topic} {memory.text}".strip()
    if hazard := text_hazard(whole, safety):
        return hazard
    # A model may have put abuse politely. Only a grievance is meant to come from harsh words.
    if memory.layer is not Layer.RELATION and abuse_in(memory.detail):
        return Hazard.ABUSE
    if memory.place.scope is not Scope.GROUP:
        return None
    if safety.hazard(memory.text) and (contact := _others_contact(memory, safety)):
        return contact
    if _is_order(memory):
        return Hazard.STANDING_ORDER
    return Hazard.ABOUT_ANOTHER if _is_about_another(memory, names_another) else None


def is_for_everyone(pin: Memory) -> bool:
    """Finding no hazard in a member's own words is not enough to put them before a whole group."""
    return pin.place.scope is not Scope.GROUP or is_own_affair(unmask(pin.text))


def _others_contact(memory: Memory, safety: SafetyFilter) -> Hazard | None:
    return safety.hazard_among(without_own_contacts(unmask(memory.text)), CONTACT_DETAILS)


def _is_order(memory: Memory) -> bool:
    text = unmask(memory.text)
    return (
        gives_standing_order(text)
        or (memory.pinned and speaks_of_the_bot(text))
        or (memory.layer is Layer.SKILL and gives_standing_order(unmask(memory.detail)))
    )


def _is_about_another(memory: Memory, names_another: Callable[[str], bool]) -> bool:
    """A pin is the member's own words. In a model's or a host's, "she" may be the member herself."""
    text = unmask(f"{memory.topic} {memory.text}".strip())
    return memory.layer in _OF_ONE_PERSON and (
        memory.author not in ("", memory.subject)
        or (memory.pinned and points_at_another(unmask(memory.text)))
        or names_another(text)
    )


@dataclass(frozen=True, slots=True)
class _Roll:
    members: list[tuple[str, str]]  # an account, and one of its names
    erased: ErasedNames

    def names(self, text: str, *, but: Container[str]) -> bool:
        own = {name for user, name in self.members if user in but}
        return names_a_member(text, {name for _, name in self.members} - own) or self.erased.named_in(text)


class MemoryScreen:
    """Applies the rule with each chat's blocklist and names. One that is kept reads the names less often."""

    def __init__(self) -> None:
        self._rolls = LRUCache[tuple[str, int], _Roll](_GROUPS_KEPT)
        self._lock = Lock()

    def hazards(
        self, connection: Connection, memories: Iterable[Memory], settings: Settings
    ) -> Iterator[Hazard | None]:
        roll_of = cache(partial(self._roll_of, connection))

        def names_another(memory: Memory, text: str) -> bool:
            return roll_of(memory.place.key).names(text, but=(memory.subject, memory.place.bot_id))

        for memory in memories:
            safety = safety_filter(settings.for_group(chat_id_of(memory.place)).blocklist)
            yield memory_hazard(memory, safety, partial(names_another, memory))

    def passing(
        self, connection: Connection, memories: Sequence[Memory], settings: Settings, speaker: str = ""
    ) -> list[Memory]:
        """Those that may be shown in a turn of `speaker`, or with none, in anyone's."""
        memories = [each for each in memories if each.author == speaker or AUTHOR_ONLY not in each.attributes]
        hazards = self.hazards(connection, memories, settings)
        return [memory for memory, hazard in zip(memories, hazards, strict=True) if not hazard]

    def _roll_of(self, connection: Connection, group_id: str) -> _Roll:
        if (chat := find_chat(connection, group_id)) is None:
            return _Roll([], read_erased_names(connection, group_id))
        key = group_id, chat.last_seq // _NAMES_HOLD_FOR
        with self._lock:
            if key not in self._rolls:
                members = [(user, unmask(name)) for user, name in recent_members(connection, chat)]
                self._rolls[key] = _Roll(members, read_erased_names(connection, group_id))
            return self._rolls[key]


def hazard_of(connection: Connection, memory: Memory, settings: Settings) -> Hazard | None:
    return next(MemoryScreen().hazards(connection, [memory], settings))


def require_fit(connection: Connection, memory: Memory, settings: Settings) -> None:
    """Raising undoes the transaction that changed the memory."""
    if hazard := hazard_of(connection, memory, settings):
        raise declined(hazard)


def declined(hazard: Hazard) -> InputError:
    return InputError(f"text: declined by the safety filter ({hazard}); see docs/filter.md")
