"""What each message answers, and the topics that follow from that. See docs/reply-links.md."""

from insight_core.threads.linker import Link, LiveLinker, iter_links, link_messages
from insight_core.threads.model import LinkModel
from insight_core.threads.shortlist import CONTEXT
from insight_core.threads.topics import assign_topics
from insight_core.threads.tuning import Tuning, tune

__all__ = [
    "CONTEXT",
    "Link",
    "LinkModel",
    "LiveLinker",
    "Tuning",
    "assign_topics",
    "iter_links",
    "link_messages",
    "tune",
]
