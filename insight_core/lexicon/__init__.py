"""A group's trending words and its own slang. docs/lexicon.md explains how they are found."""
