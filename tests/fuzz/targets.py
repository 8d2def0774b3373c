"""Each parser with valid inputs, the one kind of error that it may raise, and how its result is stored."""

import asyncio
import gzip
import json
import math
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import httpx
import numpy as np
from pydantic import BaseModel

from chat_runtime.platforms.onebot.frames import decode
from chat_runtime.proactive.deciding import read_decision
from chat_runtime.turn.speech import wrapping
from chat_runtime.turn.speech.bubbles import as_bubbles, without_rambling
from chat_runtime.turn.speech.labels import without_labels
from chat_runtime.turn.speech.repeats import repeats
from insight_core.admin.importers.importing import import_messages
from insight_core.admin.importers.items import BadLine
from insight_core.admin.pallas.importing import _read_examples, _v2_entries, import_folder
from insight_core.base.errors import InputError, LlmError, UnusableAnswer
from insight_core.base.messages.events import MessageEvent, parse_event
from insight_core.base.messages.model import Message
from insight_core.base.messages.segments import tidy
from insight_core.base.settings import Settings
from insight_core.base.settings.llm import LlmSettings, PriceSettings
from insight_core.base.settings.recall import EmbedderSettings
from insight_core.db.lexicon import save_gloss
from insight_core.db.memories import add_memory
from insight_core.db.usage import Account, charge
from insight_core.lexicon.vet_request import read_answer
from insight_core.llm import Prompt
from insight_core.llm.budget import Purpose
from insight_core.llm.client import ChatRequest, Tokens
from insight_core.llm.completions import Completion
from insight_core.llm.costs import cost_of
from insight_core.llm.embedding import request_embeddings
from insight_core.llm.providers import Dialect
from insight_core.memory.extraction.batches import Line
from insight_core.memory.extraction.request import cited_lines, file_finding, read_findings
from insight_core.memory.recall.embedder import embed
from insight_core.memory.recall.rewriting import read_keywords
from insight_core.models.memories import Layer, Memory, Place, Scope
from insight_core.pipeline.memory.summaries import read_summary_text
from insight_core.style.label_request import read_labels
from tests.admin.importers import exports
from tests.admin.pallas.test_folders import examples, v2_entry
from tests.support.chat import BOT, START, group, raw_message, store
from tests.support.scripted_llm import completion, label
from tests.support.scripted_onebot import message_event

ZONE = exports.ZONE
_PLACE = Place(BOT, Scope.GROUP, "1")
_TALK = [raw_message("我下周考试", at=0), raw_message("加油", user="20002", at=5)]
_LINES = [
    Line(Message(seq, each.message_id, each.time, each.user_id, each.sender_name, each.text), each.text, True)
    for seq, each in enumerate(_TALK, 1)
]
_LOOP = asyncio.new_event_loop()
_NOWHERE = "http://127.0.0.1/v1"  # a mock transport answers, so no socket is opened


@dataclass(frozen=True)
class Target:
    seeds: list[bytes]
    read: Callable
    error: type[Exception]
    keep: Callable | None = None  # None if nothing of the input's own is stored

    def check(self, data, workspace=None):
        """Returns what was read, or the parser's own error. With a workspace, it is stored too."""
        try:
            found = self.read(data)
        except self.error as error:
            assert_clear(str(error))
            return error
        assert_storable(found)
        if workspace and self.keep:
            store(workspace, _TALK)
            self.keep(workspace, found)
        return found


def assert_clear(message):
    assert 0 < len(message) < 500, "an error is a short line"
    assert "\n" not in message, "an error is one line"
    message.encode()


def assert_storable(value):
    """Both databases take it, and so does strict JSON."""
    match value:
        case BadLine():
            assert_clear(value.cause)
        case str():
            assert "\0" not in value, "NUL"
            value.encode()
        case int():
            assert abs(value) < 2**63, "over 64 bits"
        case float():
            assert math.isfinite(value), "not finite"
        case BaseModel() | dict():
            assert_storable(list(dict(value).values()))
        case list() | tuple():
            for each in value:
                assert_storable(each)
        case _ if is_dataclass(value):
            assert_storable([getattr(value, field.name) for field in fields(value)])


def _json(*values):
    return [json.dumps(value, ensure_ascii=False).encode() for value in values]


def _event(frame):
    return parse_event(decode(frame), ZONE)


def _cq(data):
    try:
        text = data.decode(errors="surrogatepass")
    except UnicodeDecodeError:
        text = data.decode(errors="surrogateescape")
    return parse_event(message_event("", message=text, message_id=1, time=START), ZONE)


def _keep_event(workspace, event):
    items = [event.raw_message if isinstance(event, MessageEvent) else event]
    import_messages(workspace, items, print)


def _export(data):
    with TemporaryDirectory() as folder:
        (path := Path(folder) / "export").write_bytes(data)
        path.with_name("chunk.jsonl").write_bytes(_CHUNK)
        return exports.read(path)


def _keep_export(workspace, items):
    import_messages(workspace, items, lambda _: None)


def _exports(*names, extra=()):
    seeds = [exports.FORMATS[name](exports.TALK[:2] + exports.TALK[4:6]).encode() for name in names]
    return Target([*seeds, *extra], _export, InputError, _keep_export)


def _pallas(data):
    """The input is offered as both files, and only what would be stored is looked at."""
    with TemporaryDirectory() as folder:
        (path := Path(folder) / "file").write_bytes(data)
        name = "profiles.json" if b"direct_pairs" in data else "examples.jsonl"
        if name == "profiles.json":
            stored = [(each.bot_id, each.group_id) for kept in _v2_entries(path).values() for each in kept]
        else:
            stored = [
                each
                if isinstance(each, BadLine)
                else (each.trigger_text, each.reply_text, each.reply_message_id)
                for each in _read_examples(path)
            ]
    return name, data, stored


def _keep_pallas(workspace, found):
    name, data, stored = found
    if stored:
        with TemporaryDirectory() as folder:
            (Path(folder) / name).write_bytes(data)
            import_folder(workspace, Path(folder), lambda _: None)


def _endpoint(status, body, headers=None):
    response = httpx.Response(status, stream=httpx.ByteStream(body), headers=headers)
    return httpx.AsyncClient(transport=httpx.MockTransport(lambda _: response), trust_env=False)


def _completion(body, status=200, headers=None):
    endpoint = LlmSettings(base_url=_NOWHERE, model="m").endpoint()
    request = ChatRequest(endpoint, Dialect(), Prompt("system", "user", 100, json=True))
    answer = _LOOP.run_until_complete(request.send(_endpoint(status, body, headers)))
    return answer.usage, answer.text()


def _refusal(data):
    """A line for the status, one for Retry-After, and the body."""
    status, retry_after, body, *_ = [*data.split(b"\n", 2), b"", b""]
    code = int(status[:3]) if status[:3].isdigit() else 500
    return _completion(body, code, [(b"Retry-After", retry_after)])


def _keep_usage(workspace, found):
    if usage := found[0]:
        tokens = Tokens(1, 1).corrected_by(usage)
        priced = Settings(budget={"prices": PriceSettings(input=1000, output=1000)})
        amounts = cost_of(tokens, Purpose.CHAT, priced)
        with workspace.store.write() as connection:
            charge(connection, Account(workspace.today(), "chat", "1"), amounts)


def _embeddings(body):
    settings, texts = EmbedderSettings(base_url=_NOWHERE, model="m"), ["a", "b"]
    answer = _LOOP.run_until_complete(request_embeddings(_endpoint(200, body), settings, texts))

    async def answered(*_):
        return answer.vectors

    with np.errstate(over="raise", invalid="raise", divide="raise"):
        vectors = _LOOP.run_until_complete(embed(SimpleNamespace(embed=answered), settings, texts, "1"))
    assert len(vectors) == len(texts)
    return answer.usage, vectors.tolist()


def _answer(read, seeds, keep=None):
    """A parser gets what `Completion.text` makes of the model's words."""

    def from_model(data):
        return read(Completion.model_validate(completion(data.decode(errors="replace")).body).text())

    wrapped = [b"<think>{}</think>\n```json\n" + seed + b"\n```" for seed in seeds[:1]]
    return Target([*seeds, *wrapped], from_model, UnusableAnswer, keep)


def _glosses(answer):
    uses = [SimpleNamespace(seq=1, message_id="0", user_id="20001", text="yyds", time=START)]
    return read_answer(answer, [SimpleNamespace(term=term, uses=uses) for term in ("yyds", "哈基米")], bool)


def _keep_glosses(workspace, glosses):
    chat = group(workspace)
    with workspace.store.write() as connection:
        for gloss in glosses:
            save_gloss(connection, chat.id, gloss)


def _findings(answer):
    """Handles are only looked up, never stored."""
    findings = read_findings(answer)
    return [each for each in findings if cited_lines(each, _LINES) and each.about in (None, "p1", "p2")]


def _keep_findings(workspace, findings):
    chat = group(workspace)
    with workspace.store.write() as connection:
        for finding in findings:
            file_finding(connection, finding, _LINES, chat.id, _PLACE, workspace.settings)


def _keep_text(workspace, text):
    with workspace.store.write() as connection:
        add_memory(connection, Memory(place=_PLACE, layer=Layer.SUMMARY, text=text, time=START))


def _bubbles(answer):
    plain = wrapping.without_template_tokens(wrapping.without_reasoning(answer[:8000], ()))
    plain = wrapping.without_markup(wrapping.without_data(tidy(plain), ()))
    lines = tidy(without_labels(plain, ["小鉴"], ["小明"], ["早上好"])).splitlines()
    bubbles = as_bubbles(without_rambling(lines, 12, 3), 12, 3)
    assert len(bubbles) <= 3
    assert all(bubbles)
    assert sum(map(len, bubbles)) <= 12 * 3 + 120 + len(lines)
    return [bubble for bubble in bubbles if not repeats(bubble, ["早上好"])]


def _keep_bubbles(workspace, bubbles):
    store(workspace, [raw_message(bubble, user=BOT, at=9, id=bubble) for bubble in bubbles])


def _decision(answer):
    verdict = read_decision(answer)
    return tidy(verdict.summary or ""), _bubbles(verdict.text) if verdict.text else []


_message = partial(message_event, message_id=-7, time=START)
_NOTICE = {"post_type": "notice", "self_id": 1, "group_id": 2, "user_id": 1, "message_id": 3, "time": START}
_EVENTS = _json(
    _message("在吗", at=BOT, quote=3),
    _message("在吗", group=None, user=BOT, target_id=5, post_type="message_sent"),
    exports.event(exports.TALK[5]),
    _NOTICE | {"notice_type": "group_recall"},
    _NOTICE | {"notice_type": "friend_recall"},
    _NOTICE | {"notice_type": "group_ban", "sub_type": "ban", "duration": 600},
    {"post_type": "meta_event", "meta_event_type": "heartbeat", "self_id": 1, "interval": 5, "status": {}},
)
_CHUNK = exports.lines(map(exports.qq_message, exports.TALK[:2])).encode()
_MANIFEST = exports.qq_header() | {"chunked": {"chunks": [{"relativePath": "chunk.jsonl"}]}}
_DATES = ["2026/9/21 下午10:13", "Sep 21, 2026 10:13 PM UTC+8", "46286.9", "2026年9月21日 22时13分20秒"]
_TABLE = "user_id;time;plain_text\n" + "".join(f'="7";{date};好\n' for date in _DATES)
_USAGE = {"prompt_tokens": 9, "completion_tokens": 2, "prompt_tokens_details": {"cached_tokens": 1}}
_FOUND = {"from": ["m1"], "about": "p1", "text": "下周考试", "topic": "考试"}
_FINDINGS = [
    _FOUND | {"kind": "event", "affect": -1, "follow_up_days": 7, "correction": True},
    _FOUND | {"kind": "fact", "single": True, "until": "2026-12-01"},
    _FOUND | {"kind": "relation", "trust": 1, "closeness": -1, "mended": True},
    _FOUND | {"kind": "skill", "keywords": ["考试"]},
    _FOUND | {"kind": "gap"},
]

TARGETS = {
    "cq": Target([exports.cq(said).encode() for said in exports.TALK], _cq, InputError, _keep_event),
    "events": Target(_EVENTS, _event, InputError, _keep_event),
    "qq-json": _exports("qq-v4", "qq-v5", "qq-current", extra=_json(_MANIFEST)),
    "telegram": _exports("telegram", "telegram-account"),
    "chatlab": _exports("chatlab", "chatlab-lines"),
    "json-lines": _exports(
        "native", "onebot", extra=[gzip.compress(exports.FORMATS["native"](exports.TALK).encode(), mtime=0)]
    ),
    "csv": _exports("csv", extra=[_TABLE.encode(encoding) for encoding in ("utf-8", "utf-16")]),
    "qq-text": _exports("qq-text", extra=[exports.qq_text(exports.TALK).encode("gb18030")]),
    "pallas": Target(
        [b"\n".join(_json(*examples(2))), *_json({"profiles": [v2_entry(examples(1))]})],
        _pallas,
        InputError,
        _keep_pallas,
    ),
    "completion": Target(
        _json(completion("<think>嗯</think>好").body | {"usage": _USAGE}), _completion, LlmError, _keep_usage
    ),
    "refusal": Target(
        [b"429\n3\nslow down", b"503\nWed, 21 Oct 2026 07:28:00 +0800\n", b"400\n\nresponse_format"],
        _refusal,
        LlmError,
    ),
    "embeddings": Target(
        _json({"data": [{"index": n, "embedding": [0.5, -n]} for n in (1, 0)], "usage": _USAGE}),
        _embeddings,
        LlmError,
        _keep_usage,
    ),
    "labels": _answer(
        partial(read_labels, batch=[SimpleNamespace(reply_seq=seq) for seq in (1, 2)]),
        _json({"items": [label({"id": "p1"}), label({"id": "p2"}, transferable=False)]}),
    ),
    "lexicon": _answer(
        _glosses,
        _json({"terms": [{"term": "YYDS", "kind": "slang", "meaning": "最好"}, {"term": "哈基米"}]}),
        _keep_glosses,
    ),
    "memories": _answer(_findings, _json({"items": _FINDINGS}), _keep_findings),
    "summary": _answer(read_summary_text, _json({"text": "聊了考试"}), _keep_text),
    "decision": _answer(
        _decision,
        _json({"speak": True, "text": "我也去！", "summary": "周末爬山"}),
        lambda workspace, found: _keep_text(workspace, found[0]),
    ),
    "rewrite": _answer(read_keywords, _json({"keywords": ["考试", "exam"]})),
    "reply": _answer(
        _bubbles, ["小鉴：**好呀**，周六见。[表情]\n- “Sure, see you then.”".encode()], _keep_bubbles
    ),
}
