"""Made-up chat with slang in it, and a model's answers about that slang."""

import json
from dataclasses import replace

from tests.support.chat import raw_message, store

BATCH = ["尊嘟假嘟", "哈基米", "yyds", "显眼包", "电子榨菜", "绝绝子", "泰裤辣", "幻兽帕鲁"]
_FRAMES = ["{}", "这也太{}了吧", "又是{}！", "你们说的{}是啥", "笑了，{}", "{}有点东西"]
_SMALL_TALK = ["今天好累", "吃饭了吗", "早点休息", "我也是", "明天再说", "what do you think", "不知道啊"]
_ANSWERS = {
    "尊嘟假嘟": {"kind": "slang", "meaning": "真的假的"},
    "哈基米": {"kind": "unclear"},
    "yyds": {"kind": "slang", "meaning": "见 https://example.com"},
    "显眼包": {"kind": "ordinary"},
}


def small_talk(count, first=0):
    """A message every ten seconds."""
    return [
        raw_message(_SMALL_TALK[n % len(_SMALL_TALK)], user=str(20001 + n % 9), at=n * 10)
        for n in range(first, first + count)
    ]


def burst(term, at=500, people=("20001", "20002", "20003")):
    return [
        raw_message(frame.format(term), user=people[n % len(people)], at=at + n * 10 + 5)
        for n, frame in enumerate(_FRAMES)
    ]


def store_a_due_batch(workspace, group_id="1"):
    uses = [use for n, term in enumerate(BATCH) for use in burst(term, at=n * 500)]
    for part in (small_talk(500), uses):
        store(workspace, [replace(each, group_id=group_id) for each in part])


def explain(request):
    asked = [each["term"] for each in json.loads(request)["terms"]]
    return json.dumps({"terms": [{"term": term} | _ANSWERS.get(term, {"kind": "topic"}) for term in asked]})
