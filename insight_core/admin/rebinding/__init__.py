"""Moving a group's or a bot's data to another id. See docs/pallas.md."""
