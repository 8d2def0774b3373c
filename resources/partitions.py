"""The partition sets: a key `bot:group` for each group, and for memories, one for each bot."""

import dagster as dg

GROUPS, BOTS = "groups", "bots"
group_partitions = dg.DynamicPartitionsDefinition(name=GROUPS)
bot_partitions = dg.DynamicPartitionsDefinition(name=BOTS)
