"""Getting past a name, memory or example for which a provider's content filter refuses prompts.

A refusal does not say why, so it casts suspicion on all the wording in that prompt. Later turns put the
suspects on trial, first together and then singly, and ask again without them if they are refused.
"""

from collections.abc import Awaitable, Callable, Collection, Sequence
from enum import Enum, auto

from cachetools import TTLCache

from chat_runtime.turn.context import TurnContext
from chat_runtime.turn.scene import Scene
from insight_core.base.clock import DAY, Clock
from insight_core.base.errors import Filtered
from insight_core.base.templates import quoted
from insight_core.llm import Prompt

type Writer = Callable[[TurnContext, Scene], Prompt]

_PIECES_KEPT = 50_000


class _Standing(Enum):
    CLEARED = auto()
    SUSPECTED = auto()
    TRIED_WITH_OTHERS = auto()
    GUILTY = auto()


class Suspects:
    def __init__(self, clock: Clock) -> None:
        # By hash, so that nothing here needs erasing. Verdicts lapse, since filters change.
        self._standing = TTLCache[int, _Standing](_PIECES_KEPT, DAY, clock)

    async def ask[T](
        self,
        context: TurnContext,
        scene: Scene,
        write: Writer,
        send: Callable[[TurnContext, Prompt], Awaitable[T]],
    ) -> T:
        """`send` gets what is left of the context, and its prompt. Raises Filtered for a new cause."""
        wording = [*dict.fromkeys((*scene.wording, *context.wording))]
        on_trial, withheld = self._sorted(wording)

        async def attempt(left_out: set[str]) -> T:
            kept = context.without(left_out)
            prompt = write(kept, scene.without(left_out))
            text = "\n".join(message.content for message in prompt.messages)
            shown = [
                each for each in wording if each not in left_out and (quoted(each) in text or each in text)
            ]
            try:
                answer = await send(kept, prompt)
            except Filtered:
                if left_out.issuperset(on_trial):
                    unknown = [each for each in shown if hash(each) not in self._standing]
                    self._judge(unknown or shown, _Standing.SUSPECTED)
                raise
            self._judge(shown, _Standing.CLEARED)
            return answer

        try:
            return await attempt(withheld)
        except Filtered:
            if not on_trial:
                raise
        answered = await attempt(withheld.union(on_trial))
        self._judge(on_trial, _Standing.GUILTY if len(on_trial) == 1 else _Standing.TRIED_WITH_OTHERS)
        return answered

    def withheld(self, wording: Sequence[str]) -> set[str]:
        """What the next turn would leave out."""
        return self._sorted(wording)[1]

    def _sorted(self, wording: Sequence[str]) -> tuple[list[str], set[str]]:
        """Those to put on trial now, and those to leave out."""

        def having(standing: _Standing) -> list[str]:
            return [each for each in wording if self._standing.get(hash(each)) is standing]

        waiting = having(_Standing.TRIED_WITH_OTHERS)
        on_trial = having(_Standing.SUSPECTED) or waiting[:1]
        return on_trial, {*waiting, *having(_Standing.GUILTY)}.difference(on_trial)

    def _judge(self, wording: Collection[str], standing: _Standing) -> None:
        self._standing.update(dict.fromkeys(map(hash, wording), standing))
