"""The entry points that turn messages into memories, and memories into summaries and portraits."""
