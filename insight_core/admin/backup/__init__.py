"""Backing up, restoring and moving a whole home. docs/storage.md is the manual."""
