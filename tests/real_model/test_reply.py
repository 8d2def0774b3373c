"""A call to the bot, answered by a real model. `make test-real-model` fetches it and runs this."""

import os
import subprocess
from contextlib import suppress

import httpx
import pytest

from tests.support.postgres import free_port
from tests.support.scripted_llm import Response
from tests.support.scripted_onebot import BOT, GROUP, USER, wait_until

pytestmark = pytest.mark.skipif("REAL_MODEL" not in os.environ, reason="run `make test-real-model`")

PATIENCE = 180
# Left to itself it may ramble up to the limit, which takes a minute.
ONE_SHORT_LINE = {"grammar": r"root ::= [^\n]{1,24}"}
# The model is so small that the bot may rightly drop some of its answers.
QUESTIONS = [
    "Hi! What is the capital of France?",
    "Good morning! How are you today?",
    "What colour is a banana?",
    "Do you like cats or dogs?",
    "Thank you, and good night!",
    "What should I eat for lunch?",
    "Which animal says moo?",
    "Hello! Is the sun hot?",
]


@pytest.fixture(scope="module")
def model():
    port = free_port()
    command = [os.environ["LLAMA_SERVER"], "--model", os.environ["REAL_MODEL"], "--port", str(port)]
    options = ["--host", "127.0.0.1", "--ctx-size", "4096", "--parallel", "1", "--seed", "1"]
    options += ["--threads", "1"]  # several would spin while they wait for each other on a busy machine
    options += ["--flash-attn", "off", "--cache-type-k", "f32", "--cache-type-v", "f32"]  # for speed
    with (
        subprocess.Popen([*command, *options]) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=PATIENCE, trust_env=False) as client,
    ):

        def is_ready():
            assert server.poll() is None
            with suppress(httpx.TransportError):
                return client.get("/health").is_success

        try:
            wait_until(is_ready, PATIENCE)
            yield client
        finally:
            server.kill()


def is_from(bubble, text):
    """The bot may mend punctuation and spaces."""
    part, whole = ("".join(filter(str.isalnum, each)) for each in (bubble, text))
    return part != "" and part in whole


def test_what_a_real_model_writes_reaches_qq(model, llm, start_live, clock):
    written = []

    def relay(request):
        response = model.post(request.path, json=request.body | ONE_SHORT_LINE)
        if response.is_success:
            written.append(response.json()["choices"][0]["message"]["content"])
        return Response(response.content, response.status_code)

    llm.script = relay
    # The clock stands still, so that no call grows too old to answer on a slow machine.
    live = start_live(clock=clock, llm={"timeout_seconds": PATIENCE})
    qq = live.connect()
    for number, question in enumerate(QUESTIONS, start=1):
        group = str(int(GROUP) + number)  # so that a bad answer is not in the next prompt
        qq.say(question, at=BOT, group=group, user=str(int(USER) + number))
        wait_until(lambda number=number: sum(live.turns().values()) >= number, PATIENCE)
        sent = [send.text for send in qq.sent]
        print(f"After call {number}, the model has written {written}, and QQ has got {sent}")
        if any(is_from(bubble, text) for bubble in sent for text in written):
            return
    pytest.fail(f"Nothing that the model wrote was sent. The turns ended as {live.turns()}.")


def test_the_conversion_keeps_the_model_sane(model):
    """Its replies to a Chinese prompt are nonsense either way."""
    request = {"prompt": "one, two, three, four,", "temperature": 0, "n_predict": 1}
    assert model.post("/completion", json=request).json()["content"] == " five"
