"""Judging a group's style on exchanges that it has not learned from."""

DEFAULT_TURNS = 64
MOST_TURNS = 2000
