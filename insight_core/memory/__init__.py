"""What the bot remembers of people, and who may be told it. See docs/memory.md."""
