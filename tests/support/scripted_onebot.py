"""The QQ side of OneBot v11 on a loopback socket, which chats and answers as a script tells it to.

with ScriptedOneBot(port, token) as qq:
    asked = qq.say("在吗", at=qq.bot_id)
    [reply] = qq.wait_for_sends(1)
"""

import itertools
import json
import threading
import time as clock
from contextlib import suppress
from dataclasses import dataclass

from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect
from websockets.sync.server import serve

BOT, GROUP, USER = "10001", "20001", "30001"
PATIENCE = 20

_counter = itertools.count(1)


def fresh_id():
    """Signed, unordered and never repeated, like a hash."""
    return str(next(_counter) * 2_654_435_761 % 2**32 - 2**31)


def wire(value):
    return int(value) if str(value).removeprefix("-").isdecimal() else value


def wait_until(condition, timeout=PATIENCE):
    """Returns the condition's first true value."""
    deadline = clock.monotonic() + timeout
    while not (value := condition()):
        assert clock.monotonic() < deadline, "timed out waiting for a condition"
        clock.sleep(0.005)
    return value


def message_event(
    text,
    *,
    bot=BOT,
    group=GROUP,
    user=USER,
    at=None,
    quote=None,
    role="member",
    time=None,
    name=None,
    **fields,
):
    """`group=None` makes it private. `at` is one id or a list. `fields` replace the event's own."""
    mentions = [at] if isinstance(at, str | int) else at or []
    segments = [{"type": "reply", "data": {"id": str(quote)}}] if quote is not None else []
    segments += [{"type": "at", "data": {"qq": str(qq)}} for qq in mentions]
    chat = {"message_type": "group", "sub_type": "normal", "group_id": wire(group)}
    return {
        "post_type": "message",
        "self_id": wire(bot),
        "time": int(clock.time()) if time is None else time,
        "message_id": wire(fields.pop("message_id") if "message_id" in fields else fresh_id()),
        "user_id": wire(user),
        "sender": {"user_id": wire(user), "nickname": name or f"群友{str(user)[-2:]}", "role": role},
        "message": [*segments, {"type": "text", "data": {"text": text}}],
        **({"message_type": "private", "sub_type": "friend"} if group is None else chat),
        **fields,
    }


def recall_event(message_id, *, bot=BOT, group=GROUP, user=USER, time=None):
    chat = {"notice_type": "group_recall", "group_id": wire(group), "operator_id": wire(user)}
    return {
        "post_type": "notice",
        "self_id": wire(bot),
        "time": int(clock.time()) if time is None else time,
        "user_id": wire(user),
        "message_id": wire(message_id),
        **({"notice_type": "friend_recall"} if group is None else chat),
    }


@dataclass
class Answer:
    """How to answer a call."""

    retcode: int | None = 0  # None: never answer
    delay: float = 0
    echo: str | None = None  # also report a send as an event: "message_sent", or Lagrange's "message"
    echo_first: bool = False
    message: str | None = None  # why it failed


@dataclass
class Send:
    action: str
    params: dict
    message_id: str

    @property
    def text(self):
        return "".join(part["data"]["text"] for part in self.params["message"] if part["type"] == "text")

    @property
    def group(self):
        return str(self.params["group_id"]) if self.action == "send_group_msg" else None

    @property
    def user(self):
        return str(self.params["user_id"]) if "user_id" in self.params else None


class _QqSide:
    """Calls take their answers from `answers` in order, and after that get `answer`."""

    def __init__(self, bot_id, now):
        self.bot_id, self.now = str(bot_id), now
        self.answer, self.answers = Answer(), []
        self.sent, self.recalled, self.errors = [], [], []
        self.closed = threading.Event()
        self._socket = None
        self._timers = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        for timer in self._timers:
            timer.cancel()
        if self._socket:
            self._socket.close()

    def raw(self, frame):
        """Sends text or bytes as they are, and anything else as JSON."""
        self._socket.send(frame if isinstance(frame, str | bytes) else json.dumps(frame))

    def say(self, text, **options):
        """Takes the options of `message_event`, and returns the message's id."""
        event = message_event(text, **{"bot": self.bot_id, "time": int(self.now()), **options})
        self.raw(event)
        return str(event["message_id"])

    def whisper(self, text, user=USER, **options):
        return self.say(text, group=None, user=user, **options)

    def recall(self, message_id, group=GROUP, user=USER):
        self.raw(recall_event(message_id, bot=self.bot_id, group=group, user=user, time=int(self.now())))

    def mute(self, seconds, group=GROUP, user=None):
        """Mutes the bot, or `user`; user 0 is the whole group. 0 seconds lifts it."""
        who = {"group_id": wire(group), "user_id": wire(self.bot_id if user is None else user)}
        sub_type = "ban" if seconds else "lift_ban"
        self.event("notice", notice_type="group_ban", sub_type=sub_type, duration=seconds, **who)

    def heartbeat(self, interval=30, online=True):
        status = {"online": online, "good": True}
        self.event("meta_event", meta_event_type="heartbeat", interval=interval * 1000, status=status)

    def event(self, post_type, **fields):
        self.raw({"post_type": post_type, "self_id": wire(self.bot_id), "time": int(self.now()), **fields})

    def wait_for_sends(self, count, timeout=PATIENCE):
        wait_until(lambda: len(self.sent) >= count, timeout)
        return list(self.sent)

    def _read(self, socket):
        with suppress(ConnectionClosed):
            for frame in socket:
                self._handle(json.loads(frame))
        self.closed.set()

    def _handle(self, call):
        action, params = call.get("action"), call.get("params")
        if action == "get_login_info":
            self._respond(call, 0, {"user_id": wire(self.bot_id), "nickname": "bot"})
        elif action in ("send_group_msg", "send_private_msg", "delete_msg"):
            answer = self.answers.pop(0) if self.answers else self.answer
            send = None if action == "delete_msg" else Send(action, params, fresh_id())
            if answer.delay:
                self._timers.append(threading.Timer(answer.delay, self._finish, (call, answer, send)))
                self._timers[-1].start()
            else:
                self._finish(call, answer, send)  # first, so that a test's next event follows the response
            if send:
                self.sent.append(send)
            else:
                self.recalled.append(str(params["message_id"]))
        else:  # as NapCat does, for our error frames too
            self._respond(call, 1404)
            self.errors.append(call.get("message"))

    def _finish(self, call, answer, send):
        with suppress(ConnectionClosed):
            if send and answer.echo and answer.echo_first:
                self._echo(send, answer.echo)
            if answer.retcode is not None:
                data = {"message_id": int(send.message_id)} if send and answer.retcode == 0 else None
                self._respond(call, answer.retcode, data, answer.message)
            if send and answer.echo and not answer.echo_first:
                self._echo(send, answer.echo)

    def _respond(self, call, retcode, data=None, message=None):
        status = {0: "ok", 1: "async"}.get(retcode, "failed")
        why = {} if message is None else {"message": message}
        self.raw({"status": status, "retcode": retcode, "data": data, "echo": call.get("echo"), **why})

    def _echo(self, send, post_type):
        chat = {"group": send.group} if send.group else {"group": None, "target_id": wire(send.user)}
        self.say(send.text, user=self.bot_id, message_id=send.message_id, post_type=post_type, **chat)


class ScriptedOneBot(_QqSide):
    """Connects to our reverse WebSocket. `errors` holds the cause from each error frame."""

    def __init__(
        self,
        port,
        token,
        bot_id=BOT,
        *,
        role="Universal",
        scheme="Bearer",
        path="/onebot/v11/ws",
        now=clock.time,
    ):
        super().__init__(bot_id, now)
        headers = {"X-Self-ID": self.bot_id, "X-Client-Role": role}
        if token is not None:
            headers["Authorization"] = f"{scheme} {token}".strip()
        url = f"ws://127.0.0.1:{port}{path}"
        self._socket = connect(url, additional_headers=headers, proxy=None, close_timeout=1).__enter__()
        threading.Thread(target=self._read, args=(self._socket,), daemon=True).start()


class ScriptedOneBotServer(_QqSide):
    """Waits at `url` for our forward WebSocket. Like NapCat, it refuses a wrong token with a 1403 frame."""

    def __init__(self, token, bot_id=BOT, *, lifecycle=True, now=clock.time):
        super().__init__(bot_id, now)
        self.token, self.lifecycle = token, lifecycle
        self.connections = 0
        self._server = serve(self._accept, "127.0.0.1", 0, close_timeout=1)
        self.url = f"ws://127.0.0.1:{self._server.socket.getsockname()[1]}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def wait_for_connections(self, count=1):
        wait_until(lambda: self.connections >= count)

    def drop(self):
        self._socket.close()

    def close(self):
        super().close()
        self._server.shutdown()

    def _accept(self, socket):
        if socket.request.headers.get("Authorization") != f"Bearer {self.token}":
            socket.send(json.dumps({"status": "failed", "retcode": 1403, "data": None, "echo": None}))
            return
        self._socket = socket
        if self.lifecycle:
            self.event("meta_event", meta_event_type="lifecycle", sub_type="connect")
        self.connections += 1
        self._read(socket)
