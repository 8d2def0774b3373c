"""The `insight` command."""
