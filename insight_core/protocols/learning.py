"""From a bot's prompts and people's quoted replies to patterns."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from insight_core.base.messages.model import Message, Speaker
from insight_core.base.settings.protocols import ProtocolSettings
from insight_core.protocols.commands import offered_commands
from insight_core.protocols.documents import ProtocolPattern
from insight_core.protocols.templates import Templater


@dataclass(frozen=True, slots=True)
class Case:
    prompt: Message
    reply: Message  # quotes the prompt

    @property
    def teaches(self) -> bool:
        return (
            self.prompt.speaker is Speaker.OTHER_BOT
            and self.reply.speaker is Speaker.HUMAN
            and self.reply.text in offered_commands(self.prompt.text)
        )


def build_patterns(
    bot_id: str, group_id: str, cases: Iterable[Case], templater: Templater, settings: ProtocolSettings
) -> list[ProtocolPattern]:
    """Most seen first. Answering one prompt again and again is one case."""
    alike: defaultdict[tuple[str, str, str], dict[tuple[int, str], Case]] = defaultdict(dict)
    for case in sorted(cases, key=lambda case: (case.reply.time, case.reply.seq)):
        if case.teaches:
            kind = case.prompt.user_id, templater.template(case.prompt.text), case.reply.text
            alike[kind].setdefault((case.prompt.seq, case.reply.user_id), case)
    patterns = []
    for (prompter_id, template, command), seen in alike.items():
        replies = [case.reply for case in seen.values()]
        people = list(dict.fromkeys(reply.user_id for reply in replies))
        patterns.append(
            ProtocolPattern(
                bot_id=bot_id,
                group_id=group_id,
                prompter_id=prompter_id,
                trigger_template=template,
                response_command=command,
                count=len(replies),
                ready=len(replies) >= settings.min_cases and len(people) >= settings.min_people,
                responder_ids=people,
                source_observation_ids=[
                    f"{bot_id}:{group_id}:{each.message_id}:{command}" for each in replies
                ],
                source_prompt_ids=[case.prompt.message_id for case in seen.values()],
                updated_at=max(reply.time for reply in replies),
            )
        )
    return sorted(patterns, key=lambda pattern: -pattern.count)
