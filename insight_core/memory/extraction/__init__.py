"""From messages to memories, and from memories to diaries and chapters, through the LLM gate."""
