"""What the bot may say, since the operator's account answers for it."""

from chat_runtime.group_files import GroupFiles
from chat_runtime.turn.composing import Reply
from insight_core.base.safety import SafetyFilter


def objection(reply: Reply, safety: SafetyFilter, files: GroupFiles | None) -> str | None:
    """Why these words may not be sent, if they may not."""
    for text in dict.fromkeys(["".join(reply.lines), *reply.lines, *reply.bubbles]):
        if hazard := safety.hazard(text):
            return hazard.value
        if files and files.style.is_banned(text):
            return "banned"
    return None
