"""Whatever happens in whatever order, forgotten and recalled words stay gone. The chat is made up.

Every message holds a word of its own, and the model repeats and remembers all that it is told.
Set GONE_FOR_GOOD_RUNS for a longer search.
"""

import asyncio
import json
import os
import re
from collections import Counter
from contextlib import ExitStack
from itertools import count
from random import Random

from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from insight_core.admin.backup.backups import back_up
from insight_core.admin.review import ban
from insight_core.base.home import Home
from insight_core.db.schema.style import pairs
from insight_core.models.memories import Layer
from insight_core.pipeline.memory.extraction import extract
from insight_core.pipeline.memory.portraits import write_portraits
from insight_core.pipeline.memory.summaries import write_summaries
from insight_core.style.profile import example_id
from tests.support.chat import TRIGGERS, group, sweep
from tests.support.forgetting import files_naming, rows_of
from tests.support.live import Live
from tests.support.scripted_llm import accept_all, completion
from tests.support.scripted_onebot import BOT, GROUP, message_event, recall_event
from tests.support.storage import archives_naming, restore_into

MEMBERS = ["30001", "30002", "30003", "30004"]
_LETTERS = "鲸鹤麟貂鹭獭鸢螺鲤蝉雀鹿"
_WORD = re.compile(f"[{_LETTERS}]{{3}}")
# Each run takes all of these, so that none is too tame to show anything.
STEPS = [
    *("exchange", "call", "call", "pin", "learn", "backup", "recall", "recall", "ban", "forget"),
    *("call", "restore", "redeliver", "exchange", "learn", "recall", "restore"),
]


def eager_model(request):
    asked = json.loads(request.user) if request.user.startswith("{") else {}
    if "messages" in asked:
        items = [
            {"kind": "event", "from": [each["id"]], "about": each["who"], "text": each["text"], "topic": ""}
            for each in asked["messages"]
        ]
        return completion(json.dumps({"items": items}))
    if "notes" in asked:
        return completion(json.dumps({"text": "；".join(note["text"] for note in asked["notes"])}))
    if asked:
        return accept_all(request)
    before, _, calls = request.text.partition("【在对你说】")
    shown = before.partition("记录】")[2].partition("\n\n")[0]
    return completion("，".join(_WORD.findall(shown + calls)[-3:]) + "是吧")


class Deployment:
    def __init__(self, home, llm, clock, random):
        self.home, self.llm, self.clock, self.random = home, llm, clock, random
        self.reached = Counter()
        self.numbers, self.running = count(), ExitStack()
        self.events, self.recalled, self.forgotten, self.backups = {}, set(), set(), []
        llm.requests.clear()

    def run(self, steps):
        with self.running:
            self.start()
            for step in ["exchange", "exchange", "pin", "learn", "backup", *steps]:
                getattr(self, step)()
                self.check()

    def start(self):
        self.live = self.running.enter_context(
            Live(self.home, self.llm, clock=self.clock, private={"mode": "reply"})
        )
        self.workspace, self.qq = self.live.workspace, self.live.connect()

    def say(self, pattern, user, **options):
        number = next(self.numbers)
        word = "".join(_LETTERS[number // len(_LETTERS) ** place % len(_LETTERS)] for place in range(3))
        self.clock.now += 5
        text = pattern.format(word=word, trigger=TRIGGERS[number])
        self.events[word] = event = message_event(text, user=user, time=int(self.clock()), **options)
        self.qq.raw(event)
        return event["message_id"]

    def chat_of(self, event):
        return GROUP if "group_id" in event else None

    def exchange(self):
        asker, answerer = self.random.sample(MEMBERS, 2)
        self.clock.now += 600
        self.say("抱抱{word}", answerer, quote=self.say("我{trigger}，想要{word}", asker))
        self.live.settle()

    def call(self, pattern="我喜欢{word}"):
        chat = self.random.choice([GROUP, GROUP, None])
        self.say(pattern, self.random.choice(MEMBERS), group=chat, at=chat and BOT)
        self.live.settle()

    def pin(self):
        self.call("记住 我养的猫叫{word}")

    def recall(self):
        word = self.random.choice(sorted(self.events.keys() - self.recalled))
        event = self.events[word]
        self.reached["recalled from a file"] += bool(self.groups_files_with([word]))
        self.reached["recalled from a prompt"] += word in self.served(event)
        where = {"group": self.chat_of(event), "user": event["user_id"], "time": int(self.clock())}
        self.live.post("events", recall_event(event["message_id"], **where))
        self.recalled.add(word)

    def forget(self):
        user = str(self.random.choice([*self.events.values()])["user_id"])
        self.reached["forgotten"] += self.live.post("forget", {"user_id": user})["messages"]
        self.forgotten.add(user)

    def ban(self):
        if rows := rows_of(self.workspace, pairs):
            named = example_id(GROUP, self.random.choice(rows).reply_seq)
            ban(self.workspace, group(self.workspace, GROUP), [named])

    def learn(self):
        workspace = self.workspace
        self.clock.now += 600
        sweep(workspace)
        asyncio.run(extract(workspace, workspace.gate(), BOT, patient=False))
        self.clock.now += 86_400
        asyncio.run(write_summaries(workspace, workspace.gate(), BOT, Layer.DIARY))
        write_portraits(workspace, BOT)

    def redeliver(self):
        self.live.post("events", [*self.events.values()])

    def backup(self):
        self.backups.append(back_up(self.workspace))

    def restore(self):
        self.running.close()
        restore_into(self.workspace, self.random.choice(self.backups)).way_back.unlink()
        sweep(self.workspace, everything=True)
        self.workspace.store.close()
        self.start()
        self.reached["restored after a recall"] += bool(self.recalled)
        self.reached["restored after an erasure"] += bool(self.forgotten)

    def served(self, event):
        """All that the sidecar gives a question about that message, asked without its word."""
        text = _WORD.sub("", event["message"][-1]["data"]["text"]).removeprefix("记住")
        return str(self.live.context(text, group=self.chat_of(event), user=event["user_id"]))

    def groups_files_with(self, words):
        return files_naming(Home(self.home.groups), words) | files_naming(Home(self.home.portraits), words)

    def check(self):
        erased = {word for word, event in self.events.items() if str(event["user_id"]) in self.forgotten}
        gone = erased | self.recalled
        prompts = [json.dumps(request.body, ensure_ascii=False) for request in self.llm.requests]
        prompts += [self.served(self.events[word]) for word in gone]
        prompts += [self.live.texts(chat) for chat in (GROUP, *(f"{BOT}/{each}" for each in MEMBERS))]
        self.llm.requests.clear()
        assert gone & {*_WORD.findall(str(prompts))} == set()
        assert self.groups_files_with(self.recalled) == set()
        assert files_naming(self.home, erased) | archives_naming(self.home, erased) == set()


def test_forgotten_and_recalled_words_stay_gone(tmp_path_factory, llm, clock):
    llm.script, reached = eager_model, Counter()

    # Shrinking would take minutes.
    @settings(max_examples=int(os.environ.get("GONE_FOR_GOOD_RUNS", "2")), phases=[Phase.generate])
    @given(st.permutations(STEPS), st.integers())
    def holds(steps, seed):
        deployment = Deployment(Home(tmp_path_factory.mktemp("home")), llm, clock, Random(seed))
        deployment.run(steps)
        reached.update(deployment.reached)

    holds()
    assert len(+reached) == 5, f"The runs had too little to lose: {reached}"
