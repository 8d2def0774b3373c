"""From a group's chat to a changed verdict, through real processes and sockets."""

import json

from insight_assets.launching import launcher
from tests.support.chat import TRIGGERS
from tests.support.pipeline import Pipeline
from tests.support.scripted_llm import accept_all, completion
from tests.support.scripted_onebot import BOT, GROUP, ScriptedOneBot, wait_until


def test_chat_is_learned_used_and_judged(home, llm, insight, serve, stored):
    llm.script = lambda request: (
        accept_all(request) if request.user.startswith("{") else completion("那就早点睡")
    )
    served = serve(llm.environment, token="secret", mode="reply", experiment__control_share=0)
    with ScriptedOneBot(served.port, "secret") as qq:
        for number, trigger in enumerate(TRIGGERS[:8]):
            qq.say(f"辛苦了{'啦' * number}", user="30002", quote=qq.say(trigger))
        wait_until(lambda: len(stored()) == 16)
        insight("sweep", env=llm.environment)

        qq.say(TRIGGERS[0], at=BOT, user="30003")
        (reply,) = qq.wait_for_sends(1)
        (_, trigger), example, *_ = llm.requests[-1].turns
        assert (TRIGGERS[0] in trigger, example) == (True, ("assistant", "辛苦了"))
        wait_until(lambda: len(stored()) == 18)
        qq.say("答非所问", user="30003", quote=reply.message_id)
        wait_until(lambda: "答非所问" in stored())

    verdict = home.group_folder(BOT, GROUP) / "verdict.json"
    assert not verdict.exists()
    with launcher(home) as dagster:
        pipeline = Pipeline(home, dagster.instance)
        wait_until(lambda: not pipeline.tick_sensor("exposure_settlement") and verdict.exists())
    assert '"negatives": 1' in json.dumps(insight("experiment", "--group", GROUP, "--json").rows)
