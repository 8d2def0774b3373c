"""The .txt that the classic QQ client for Windows exports."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, TextIO

from insight_core.admin.importers.chinese_dates import PERIOD, WEEKDAY
from insight_core.admin.importers.dates import FileDates, lacks_seconds
from insight_core.admin.importers.items import BadLine, Item, Unwanted, read_each
from insight_core.admin.importers.lines import check_decoded, numbered_lines
from insight_core.admin.importers.placing import Destination, Placement
from insight_core.admin.importers.rendered import name_and_account, rendered_segments, segment
from insight_core.admin.importers.text_files import Reopen
from insight_core.base.errors import InputError
from insight_core.base.messages.event_fields import MAX_TEXT_LENGTH

_BANNER = "消息记录（此消息记录为文本格式"
_TITLE_LINES = 20
# The client writes times as Windows is set to show them. After 21:05:10, "PM" can only start a name.
_HEADER = re.compile(
    rf"""(?P<time>
        (?:\d{{4}}[-/.年]\d\d?[-/.月]\d\d?[日号]?|\d\d?[-/.]\d\d?[-/.]\d{{4}})
        \s* (?:(?:{WEEKDAY}|(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*)\s*)? (?:(?:{PERIOD})\s*)?
        (?:(?P<small_hour>0?\d|1[0-2])|\d\d) [:：时点]\d\d? (?:[:：分](?P<seconds>\d\d?)秒?|分)?
        (?(small_hour)(?:\s?(?:(?i:[ap]\.?m\.?)|[上下]午))?)
    )(?:\s+(?P<who>.*))?""",
    re.VERBOSE,
)
_TITLES = re.compile(r"^(?:【[^】]*】)+(?=.)")
_RULE = re.compile("={20,}")
_LABEL = re.compile(r"消息(?P<key>分组|对象)[:：](?P<value>.*)")
_GROUP_FOLDER = re.compile("(?:我的|已退出的)?(?:QQ群|群聊?|讨论组|多人聊天)")
_PRIVATE_FOLDER = re.compile("我的好友|朋友|家人|同学|陌生人|黑名单|临时会话")
_NOTICE = re.compile(r"(?P<who>.{0,100}?)\s?(?:撤回了一条消息|加入了群聊|加入本群)。?")
_SYSTEM_NAME = "系统消息"


class _Header(NamedTuple):
    time: str
    who: str
    name: str
    account: str


def is_qq_text(lines: list[str]) -> bool:
    """By its banner or, where that was cut away, by a header with an account near the top."""
    return any(map(is_telltale, lines[:_TITLE_LINES]))


def is_telltale(line: str) -> bool:
    header = _header(line)
    return bool(line.startswith(_BANNER) or _LABEL.fullmatch(line) or (header and header.account))


def read_text(file: TextIO, reopen: Reopen, placement: Placement) -> Iterator[Item]:
    dates = FileDates(placement.zone, partial(_all_times, reopen))
    return read_each(_Scanner(placement, dates).entries(file), _read_entry)


def _header(line: str) -> _Header | None:
    """With neither seconds nor an account, it is someone naming a time."""
    if found := _HEADER.fullmatch(line):
        who = found["who"] or ""
        name, account = name_and_account(who)
        if account or found["seconds"]:
            return _Header(found["time"], who, name, account)
    return None


def _all_times(reopen: Reopen) -> Iterator[str]:
    with reopen() as file:
        for entry in numbered_lines(file):
            if not isinstance(entry, BadLine) and (header := _header(entry[1])) and header.account:
                yield header.time


@dataclass
class _Chat:
    to: Destination | Unwanted
    has_accounts: bool


@dataclass
class _Entry:
    chat: _Chat
    time: int
    header: _Header
    body: list[str] = field(default_factory=list)
    length: int = 0
    has_pasted_log: bool = False

    def add(self, line: str) -> None:
        if line and self.length <= MAX_TEXT_LENGTH:
            self.body.append(line)
            self.length += len(line)


@dataclass
class _Scanner:
    placement: Placement
    dates: FileDates
    labels: dict[str, str] = field(default_factory=dict)
    chat: _Chat | None = None
    entry: _Entry | None = None
    start: int = 0
    previous: str = ""
    first_group: str | None = None

    def entries(self, file: TextIO) -> Iterator[tuple[int, _Entry] | BadLine]:
        for item in numbered_lines(file, verbatim=True):
            if isinstance(item, BadLine):
                yield from self._close()
                yield item
                continue
            number, line = item
            try:
                yield from self._take(number, line.strip())
            except InputError as error:
                yield from self._close()
                yield BadLine(number, str(error))
            self.previous = line.strip()
        yield from self._close()

    def _take(self, number: int, line: str) -> Iterator[tuple[int, _Entry]]:
        if header := _header(line):
            if not (header.account or self.chat or self.labels):
                return  # a title, such as the time of the export
            time = self.dates.read(header.time)
            if self.entry and self._is_pasted(self.entry, time, header):
                self.entry.has_pasted_log = True
                return
            if self.entry and self.previous and self.entry.chat.has_accounts and not header.account:
                self.entry.add(line)  # someone is naming a time to meet
                return
            yield from self._close()
            self.chat = self.chat or self._new_chat(header)
            self.entry, self.start = _Entry(self.chat, time, header), number
        elif (label := _LABEL.fullmatch(line)) and (self.entry is None or _RULE.fullmatch(self.previous)):
            if self.entry and self.entry.body[-1:] == [self.previous]:
                self.entry.body.pop()
            yield from self._close()
            self.labels[label["key"]], self.chat = label["value"].strip(), None
        elif self.entry:
            self.entry.add(line)
        elif line and (self.chat or ("对象" in self.labels and not _RULE.fullmatch(line))):
            raise InputError("no readable header comes before it")

    def _is_pasted(self, entry: _Entry, time: int, header: _Header) -> bool:
        """A pasted log goes back in time, and starts with no empty line before it."""
        lacks_account = entry.chat.has_accounts and not header.account
        return time < entry.time and (entry.has_pasted_log or lacks_account or bool(self.previous))

    def _new_chat(self, header: _Header) -> _Chat:
        folder, name = self.labels.get("分组", ""), self.labels.get("对象", "")
        has_accounts = bool(header.account) and header.who != name and not _PRIVATE_FOLDER.fullmatch(folder)
        if not (has_accounts or _GROUP_FOLDER.fullmatch(folder)):
            return _Chat(self.placement.to_private(), has_accounts=False)
        self.first_group = name if self.first_group is None else self.first_group
        if self.placement.group_id and name != self.first_group:
            return _Chat(Unwanted("in groups after the first, since --group names only one"), has_accounts)
        return _Chat(self.placement.to_group(name=name), has_accounts)

    def _close(self) -> Iterator[tuple[int, _Entry]]:
        if self.entry:
            yield self.start, self.entry
        self.entry = None


def _read_entry(entry: _Entry) -> Iterator[Item]:
    if isinstance(entry.chat.to, Unwanted):
        yield entry.chat.to
        return
    text = "\n".join(entry.body)
    header = entry.header
    check_decoded(header.who + text)
    if entry.chat.has_accounts and not header.account:
        raise InputError("the header ends in no (QQ number) or <email>")
    name = _TITLES.sub("", header.name).strip()
    notice = _NOTICE.fullmatch(text)
    # The client leaves the body empty for whatever it cannot write as text.
    segments = rendered_segments(text) if text else [segment("file")]
    message = entry.chat.to.message(
        message_id="",
        time=entry.time,
        sender=header.account or name,
        name=name,
        segments=[segment("forward")] if entry.has_pasted_log else segments,
        is_speech=name != _SYSTEM_NAME and not (notice and notice["who"] in ("", "你", name)),
    )
    message.lacks_seconds = entry.time % 60 == 0 and lacks_seconds(header.time)
    yield message
