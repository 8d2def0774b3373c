"""Made-up groups with habits of their own."""

from insight_core.pipeline.rebuild import rebuild
from insight_core.style.learned import LearnedStyle
from insight_core.style.voice.script import Script, in_script
from tests.support.chat import TRIGGERS, group, raw_message


def playful(count=300, *, first=0, people=7, group="1"):
    """In Traditional Chinese with no end marks. One line in twelve laughs, and one in twenty says 太神啦."""
    lines = (
        "太神啦" if number % 20 == 3 else TRIGGERS[number % len(TRIGGERS)] + " XD" * (number % 12 == 0)
        for number in range(first, first + count)
    )
    return [
        raw_message(
            in_script(line, Script.TRADITIONAL),
            group=group,
            user=str(20001 + number % people),
            at=number * 60,
        )
        for number, line in enumerate(lines, first)
    ]


def learned_style(workspace, group_id="1"):
    chat = group(workspace, group_id)
    rebuild(workspace, chat, ["voice_profiles"])
    return LearnedStyle(workspace.folder(chat))
