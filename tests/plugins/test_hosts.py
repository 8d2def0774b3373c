"""Each plugin inside its real framework, beside a real sidecar. `make test-plugins` installs them."""

import json
import os
import subprocess
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest
from sqlalchemy import select

from insight_core.db.schema.chat import messages
from tests.plugins import frameworks
from tests.processes.conftest import TOKEN
from tests.support.chat import exchanges, raw_message, store, sweep
from tests.support.postgres import free_port
from tests.support.scripted_llm import Response, completion, label, labels
from tests.support.scripted_onebot import BOT, GROUP, Answer, wait_until
from tests.support.voices import learned_style, playful

START_SECONDS = 120
TIRED, LEARNED_REPLY = "今天火锅好累", "辛苦了"
GOOD_NEWS, DIRECT_REPLY = "我拿到驾照了", "恭喜"
AUTOMATIC = "[自动回复]我现在不方便"
BUBBLES = ["歇会儿吧", "明天再说"]


@dataclass
class Host:
    qq: frameworks.Qq
    log_file: Path

    @property
    def log(self):
        return self.log_file.read_text(encoding="utf-8")

    def ask(self, text, bubbles=2, **options):
        before = len(self.qq.sent)
        self.qq.say(text, **{"at": BOT, **options})
        return self.qq.wait_for_sends(before + bubbles)[before:]


@pytest.fixture(params=[frameworks.nonebot, frameworks.astrbot])
def start_host(request, tmp_path, llm):
    variable = f"{request.param.__name__.upper()}_PYTHON"
    if variable not in os.environ:
        pytest.skip(f"{variable} is not set; see `make test-plugins`")
    folder, port = tmp_path / "host", free_port()
    folder.mkdir()
    log_file = folder / "output.log"

    def start(sidecar, examples_as="turns", **plugin):
        llm.script = lambda _: completion("\n".join(BUBBLES))
        llm.requests.clear()
        plugin = {"url": f"http://127.0.0.1:{sidecar.port}", "token": TOKEN, **plugin}
        launch = request.param(folder, port, llm.base_url, plugin, examples_as)
        python = Path(os.environ[variable]).absolute()
        process = subprocess.Popen(
            [python, "-I", "-u", "-X", "utf8", frameworks.HOSTS / "loopback_only.py", *launch.arguments],
            cwd=folder,
            env=os.environ | {"NO_PROXY": "*", "no_proxy": "*"} | launch.environment,
            stdout=started.enter_context(log_file.open("wb")),
            stderr=subprocess.STDOUT,
        )
        started.enter_context(process)
        started.callback(process.kill)
        started.callback(lambda: print(log_file.read_text(encoding="utf-8")))

        def connect():
            assert process.poll() is None
            with suppress(ConnectionRefusedError):
                return frameworks.Qq(port, None, path=launch.socket_path)

        return Host(started.enter_context(wait_until(connect, START_SECONDS)), log_file)

    with ExitStack() as started:
        yield start


@pytest.fixture
def learned(open_workspace, llm):
    """A group that has a voice, an example for TIRED, and a direct reply to GOOD_NEWS."""
    llm.script = lambda request: labels(label(item, action="support") for item in request.items)
    workspace = open_workspace(llm=llm.settings)
    history = exchanges(1, group=GROUP)
    for number, cheer in enumerate(["恭喜", "恭喜你呀"], start=1):
        at = number * 900
        history += [
            raw_message("[图片]", group=GROUP, at=at),
            raw_message(GOOD_NEWS, group=GROUP, at=at + 1, quote=at),
            raw_message(cheer, group=GROUP, user=f"4000{number}", at=at + 5, quote=at + 1),
        ]
    store(workspace, history)
    sweep(workspace)
    store(workspace, playful(first=200, group=GROUP))
    learned_style(workspace, GROUP)
    return workspace


def shown(request):
    return json.dumps(request.body["messages"], ensure_ascii=False)


def last_text(request):
    return request.user if isinstance(request.user, str) else request.user[-1]["text"]


def test_a_conversation_is_recorded_guided_and_reported(start_host, learned, serve, llm, stored, reported):
    sidecar = serve(experiment__control_share=0, private__mode="listen")
    host = start_host(sidecar, timeout=10)
    question = {"bot_id": BOT, "scope": "group", "group_id": GROUP, "user_id": "1", "text": TIRED}
    voice = sidecar.http.post("/v1/context", json=question).json()["voice"]
    assert voice

    # Talk that wakes nobody is recorded with its mentions, and a recall takes it out again.
    passing = host.qq.say("路过说一句", at="30002")
    wait_until(lambda: "路过说一句" in stored())
    host.qq.recall(passing)
    wait_until(lambda: "路过说一句" not in stored())
    assert not llm.requests

    # The voice ends the system message, the examples are turns, and each bubble is reported with its id.
    guided = host.ask(TIRED)
    assert [send.text for send in guided] == BUBBLES
    assert llm.requests[0].system.endswith(voice)
    assert llm.requests[0].turns[1] == ("assistant", LEARNED_REPLY)
    expected = {send.message_id: "provider" for send in guided}
    wait_until(lambda: reported() == expected)
    with learned.store.read() as connection:
        *_, mentions = connection.scalars(
            select(messages.c.mentions).where(messages.c.text == TIRED).order_by(messages.c.seq)
        )
    assert BOT in mentions

    # They are for that turn only.
    expected |= {send.message_id: "provider" for send in host.ask("换个话题")}
    assert [shown(llm.requests[1]).count(each) for each in ("【群表达指导】", voice.splitlines()[0])] == [
        1,
        1,
    ]

    # A private chat that was opened from the group gets nothing of the group's.
    host.ask(TIRED + "呀", group=None, at=None, sub_type="group", group_id=int(GROUP))
    assert LEARNED_REPLY not in shown(llm.requests[2])
    wait_until(lambda: TIRED + "呀" in stored())

    # Neither a send that failed nor a model that failed is a delivery.
    host.qq.answers = [Answer(), Answer(retcode=1200)]
    expected[host.ask("再说一遍")[0].message_id] = "provider"
    llm.script = lambda _: Response({"error": {"message": "scripted failure"}}, 400)
    host.qq.say("还在吗", at=BOT)
    wait_until(lambda: "还在吗" in shown(llm.requests[-1]))

    # An auto-responder reaches no model, as the end of this test shows.
    host.qq.say(AUTOMATIC, at=BOT)
    wait_until(lambda: AUTOMATIC in stored())

    # A direct reply goes out as text, in place of a model call.
    host.qq.say(GOOD_NEWS, at=BOT)
    [direct] = wait_until(lambda: [send for send in host.qq.sent if send.text == DIRECT_REPLY])
    assert direct.params["message"] == [{"type": "text", "data": {"text": DIRECT_REPLY}}]
    wait_until(lambda: direct.message_id in reported())
    assert reported() == expected | {direct.message_id: "semantic_direct"}
    asked = (json.dumps(request.user, ensure_ascii=False) for request in llm.requests)
    assert not any(text in each for each in asked for text in (GOOD_NEWS, AUTOMATIC))
    assert TOKEN not in host.log


def test_a_host_with_no_room_for_turns_gets_the_examples_as_text(start_host, learned, serve, llm):
    start_host(serve(experiment__control_share=0), "text", timeout=10).ask(TIRED)
    (request,) = llm.requests
    assert LEARNED_REPLY in last_text(request)
    assert shown(request).count("XD") == 1
    assert "assistant" not in dict(request.turns)


def test_the_host_answers_while_the_sidecar_hangs_or_is_down(start_host, serve, stored):
    sidecar = serve()
    host = start_host(sidecar)
    process = psutil.Process(sidecar.process.pid)
    questions = [f"第{number}个问题" for number in range(4)]

    process.suspend()
    for question in questions:
        assert [send.text for send in host.ask(question)] == BUBBLES
    process.resume()
    wait_until(lambda: set(questions) <= set(stored()))

    process.kill()
    for question in questions:
        assert [send.text for send in host.ask(question)] == BUBBLES
    wait_until(lambda: "forwarding is paused" in host.log)
    assert host.log.count("is paused") == 2  # once for context, once for forwarding
    assert TOKEN not in host.log
    assert "v1/events" not in host.log


@pytest.mark.parametrize("start_host", [frameworks.astrbot], indirect=True)
def test_a_fresh_install_asks_for_its_token_and_stays_out_of_the_way(start_host, serve, stored):
    host = start_host(serve(), token="")
    assert [send.text for send in host.ask("在吗")] == BUBBLES
    assert host.log.count("set token") == 1
    assert stored() == []
