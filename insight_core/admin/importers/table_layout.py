"""Finding a CSV's header, and what each column holds."""

import csv
from collections.abc import Iterable
from dataclasses import dataclass

from insight_core.admin.importers.message_jsonl import COLUMNS, column_name
from insight_core.base.errors import InputError
from insight_core.base.text import fold, squeeze

_SEPARATORS = ",;\t|，"
_LONGEST_HEADER = 10_000
_LEAST_COLUMNS = 3
_OTHER_TITLES = {
    "bot_id": "机器人qq 机器人账号",
    "group_id": "群号 群号码 群id",
    "user_id": "qq号 qq号码 qq 发送人qq 发送者qq 发送人id 发送者id 发送人账号 用户id 账号 senderid",
    "sender_name": "群名片 群昵称 昵称 发送人昵称 发送者昵称 发送人 发送者 发言人 用户名 用户 姓名 "
    "nickname sender author username user name",
    "message_id": "消息id 讯息id",
    "reply_to_message_id": "回复消息id 引用消息id",
    "date": "日期 发送日期",
    "time": "发送时间 消息时间 发言时间 日期时间 时间 时间戳 timestamp datetime",
    "plain_text": "消息内容 讯息内容 聊天内容 发言内容 内容 文本 消息 讯息 text content message",
}
# Where a file has several titles for one column, the first here wins.
_TITLES = {
    name: [squeeze(name), *_OTHER_TITLES.get(name, "").split()] for name in sorted({*COLUMNS, *_OTHER_TITLES})
}
_REQUIRED = (("user_id", "sender_name"), ("time",), ("plain_text", "raw_message"))


@dataclass(frozen=True)
class Layout:
    separator: str
    titles: list[str]
    places: dict[str, int]  # by the keys of Message JSONL, and `date` where the day has a column of its own

    def is_header(self, line: str) -> bool:
        telltale = self.titles[self.places["time"]].partition("_")[0]
        return telltale in line.lower() and {*_titles(line, self.separator), ""} == {*self.titles, ""}


def find_layout(lines: Iterable[str]) -> Layout | None:
    """From the first line that is a whole header. Titles, or half a header, may stand above it."""
    problems = []
    for line in lines:
        for separator in filter(line.__contains__, _SEPARATORS):
            titles = _titles(line, separator)
            known = [fold(squeeze(title)) for title in titles]
            places = _places(known)
            if len(places) < _LEAST_COLUMNS:
                continue
            if problem := _problem(known, places):
                problems.append(problem)
            else:
                return Layout(separator, titles, places)
    if problems:
        raise InputError(problems[0])
    return None


def _titles(line: str, separator: str) -> list[str]:
    cells = next(
        csv.reader([line.strip("\r\n")[:_LONGEST_HEADER]], delimiter=separator, skipinitialspace=True)
    )
    return [column_name(cell) for cell in cells]


def _places(titles: list[str]) -> dict[str, int]:
    places = {}
    for name, choices in _TITLES.items():
        if title := next((each for each in choices if each in titles), None):
            places[name] = titles.index(title)
    if "date" in places and "time" not in places:
        places["time"] = places.pop("date")
    return places


def _problem(titles: list[str], places: dict[str, int]) -> str | None:
    for name, place in places.items():
        if titles.count(titles[place]) > 1:
            return f"the CSV has two columns for {name}"
    for choices in _REQUIRED:
        if not places.keys() & choices:
            return f"the CSV has no column {' or '.join(choices)}"
    return None
