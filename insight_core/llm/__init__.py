"""OpenAI-compatible endpoints, behind the one gate that every call goes through."""

from insight_core.llm.answers import json_object
from insight_core.llm.background import BackgroundCalls
from insight_core.llm.budget import Purpose
from insight_core.llm.client import Prompt
from insight_core.llm.gate import Gate
from insight_core.llm.retrying import ask_live

__all__ = ["BackgroundCalls", "Gate", "Prompt", "Purpose", "ask_live", "json_object"]
