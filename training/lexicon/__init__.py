"""Builds the background against which a group's words are new."""
