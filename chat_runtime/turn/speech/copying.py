"""Our own prompt's headings, instructions and examples, which a small model may write out again."""

import re
from collections.abc import Collection

from chat_runtime.turn.speech.borrowing import Borrowing
from chat_runtime.turn.speech.sentences import sentences
from insight_core.base.text import squeeze
from insight_core.llm import Prompt
from insight_core.style.guidance import LearnedPair

COPIED_EXAMPLE = "copied_example"
CAST = ("阿青", "老白")  # who speaks in the examples that we wrote

_HEADING = re.compile(r"【[^】\n]{1,20}】")
_OPENING_HEADING = re.compile(f"^{_HEADING.pattern}", re.MULTILINE)  # a member's text never opens a line
# These brackets also mark a menu or a title, so one that the prompt lacks must be ours or have its own line.
_LIKE_OURS = re.compile(
    r"【(?:[群私]聊记录|群表达指导|你的记忆|在对你说|本群\w{2,4})】"
    r"|^【\w{0,8}(?:记录|指导|记忆|模式|习惯|用语|话题|说过|回复|回答|系统|指令)\w{0,4}】[:：]?$"
)
_TIME = re.compile(r"\d:\d\d")
_SHORTEST = 8  # letters and digits; any fewer may be alike by chance


def without_prompt(answer: str, prompt: Prompt, sayable: Collection[str]) -> str:
    """`sayable` is what the prompt holds that is no instruction, such as the persona's description."""
    asked = "\n".join(turn.content for turn in prompt.messages if turn.role != "assistant")
    whole_lines = {squeeze(line) for line in asked.splitlines() if '"' not in line}
    quoting = {squeeze(line) for line in asked.splitlines() if not line.startswith('"')}  # but no member's
    headings = set(_OPENING_HEADING.findall(asked))
    # Members' words are quoted, and the time of day is a fair answer.
    own = (each for line in asked.splitlines() for each in sentences(_HEADING.sub("", line)))
    instructions = {squeeze(each) for each in own if not ('"' in each or _TIME.search(each))} | whole_lines
    allowed = [squeeze(text) for text in sayable]

    def is_copied(text: str) -> bool:
        words = squeeze(text)
        is_telling = len(words) >= _SHORTEST or (words and text.endswith("："))
        is_ours = words in instructions or (words in quoting and '"' in text)  # unquoted, it is an answer
        return bool(is_telling) and is_ours and not any(words in each for each in allowed)

    kept: list[str] = []
    for line in answer.splitlines():
        shown = (each for each in _HEADING.finditer(line) if each[0] in headings)
        if heading := next(shown, None) or _LIKE_OURS.search(line):
            if "".join(kept).strip() or heading.start():  # it has answered, and goes on to the next prompt
                return "\n".join([*kept, line[: heading.start()]])
            line = line[heading.end() :]
        if not is_copied(line):
            kept.append("".join(each for each in sentences(line) if not is_copied(each)))
    return "\n".join(kept)


def names_the_cast(text: str, known: Collection[str]) -> bool:
    """It speaks of our examples' people, and the chat has nobody of that name."""
    return any(name in text and not any(name in each for each in known) for name in CAST)


def without_borrowing(answer: str, examples: Collection[LearnedPair], known: Collection[str]) -> str:
    """Less each sentence that takes an example's facts or its whole line. `known` is all else it was told."""
    if names_the_cast(answer, known):
        return ""
    if not examples:
        return answer
    borrowing = Borrowing((text for pair in examples for text in (pair.trigger_text, pair.reply_text)), known)
    kept = "\n".join(
        "".join(each for each in sentences(line) if not borrowing.found_in(each))
        for line in answer.splitlines()
    )
    return "" if borrowing.found_in(kept) else kept  # the copy runs over several sentences
