"""Adding and deleting the keys of the partition sets, which Dagster stores."""

from collections.abc import Iterable, Sequence

import dagster as dg

from insight_core.db.chats import Chat
from resources.partitions import BOTS, GROUPS


def register(instance: dg.DagsterInstance, chats: Sequence[Chat]) -> None:
    _add_new(instance, GROUPS, (chat.key for chat in chats))
    register_bots(instance, (chat.bot_id for chat in chats))


def register_bots(instance: dg.DagsterInstance, bot_ids: Iterable[str]) -> None:
    _add_new(instance, BOTS, bot_ids)


def _add_new(instance: dg.DagsterInstance, partitions: str, keys: Iterable[str]) -> None:
    known = set(instance.get_dynamic_partitions(partitions))
    if new := [key for key in dict.fromkeys(keys) if key not in known]:
        instance.add_dynamic_partitions(partitions, new)


def keep_only(instance: dg.DagsterInstance, chats: Sequence[Chat], bot_ids: Sequence[str]) -> None:
    """Make the partitions just these. Dagster keeps the past runs of those that go."""
    for partitions, keys in {GROUPS: [chat.key for chat in chats], BOTS: bot_ids}.items():
        _add_new(instance, partitions, keys)
        for key in set(instance.get_dynamic_partitions(partitions)) - set(keys):
            instance.delete_dynamic_partition(partitions, key)
