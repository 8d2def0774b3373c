"""The one partition set: a key `bot:group` for each group."""

from collections.abc import Iterable

import dagster as dg

from insight_core.store.chats import Chat

GROUPS = "groups"
group_partitions = dg.DynamicPartitionsDefinition(name=GROUPS)


def register(instance: dg.DagsterInstance, chats: Iterable[Chat]) -> None:
    known = set(instance.get_dynamic_partitions(GROUPS))
    if new := [chat.key for chat in chats if chat.key not in known]:
        instance.add_dynamic_partitions(GROUPS, new)
