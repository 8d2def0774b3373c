"""What a model puts around its words: template tokens, reasoning, data and markup."""

import re
from collections.abc import Iterable
from contextlib import suppress

from insight_core.base.errors import NotSpeech, UnusableAnswer
from insight_core.llm import json_object

_TOKEN = re.compile(
    r"(?:<[|｜] ?[\w▁]{1,30}[|｜]>|</?s>|<\w{1,12}_of_turn>|<eos>|\[/?INST\]|<</?SYS>>|/no_think"
    r"|</?(?:reply|answer|response|assistant|user|system)>)"
)
_ROLE_OPENS = re.compile(r"(?:<\|im_start\|>|<start_of_turn>|<\|start(?:_header_id)?\|>)(?:assistant|model)")
_OTHER_ROLE_OPENS = re.compile(r"(?:user|system|tool)\s")
_OTHER_ROLE_TOKEN = re.compile(
    r"(?:<[|｜]?(?:user|system)[|｜]?>|\[INST\]).*?(?=<[|｜/]|\[/INST\]|\Z)", re.I | re.S
)

_REASONS = re.compile(
    r"\W*(?:(?:好的?|嗯|首先|ok(?:ay)?|alright|hmm+|so|first)[\s，,。.…]*)*"
    r"(?:(?:这位|这个|现在)?用户(?:现在|刚才|刚刚|可能|似乎|是)?(?:在?[说问](?!得|的[没对很有])"
    r"|发[了来的]|想[要让知]|让我|希望我|提到)"
    r"|我(?:需要|应该|得)先?(?:[以用].{1,20}(?:身份|口吻|语气)|(?:分析|理解|回应|回复)(?:一下)?(?:用户|对方))"
    r"|the user(?: is (?:ask|say|greet)|'s message| (?:just )?(?:sa[iy]|ask|wrote|sent))"
    r"|(?:思考过程|思考|内心独白|thought|thinking(?: process)?|reasoning)\s*[:：】\]])"
    r"|<\|channel\|>analysis|◁think▷|\[THINK\]",
    re.IGNORECASE,
)
_USERS = re.compile(r"用户|\busers?\b", re.IGNORECASE)
_PLANS = re.compile(
    r"我(?:需要|应该|得|要)|回[复应答]|\bI (?:should|need|will)|respon[ds]|reply", re.IGNORECASE
)
_CONCLUDES = re.compile(
    r"^\W{0,3}(?:最终)?(?:回复|回答|(?:final )?(?:answer|reply|response))\W{0,2}[:：】]"
    r"|<\|channel\|>final<\|message\|>|◁/think▷|\[/THINK\]",
    re.IGNORECASE | re.MULTILINE,
)
# A remark on its own answer, before or after it.
_COMMENTARY = re.compile(
    r"\A(?:好的[，,。])?(?:以下是|下面是|作为\w{1,12}[，,])[^\n：:]{0,12}(?:回复|回答|回应|会说)[:：]"
    r"|[（(](?:[注註]意?[:：]|说明[:：]|note:)[^）)\n]{0,80}"
    r"(?:回复|回答|人设|口语|字数|reply|response)[^）)\n]{0,120}[）)]"
    r"|[（(](?:不超过|共|字数[:：]?) ?\d+ ?个?字[）)]\Z",
    re.IGNORECASE,
)

_SPOKEN_FIELDS = ("text", "reply", "response", "content", "message", "msg", "answer")
_WRAPPER = re.compile(rf"""<tool_call>|\{{\s*["'](?:speak|role|{"|".join(_SPOKEN_FIELDS)})["']\s*:""")
_DATA = re.compile(
    r"""^(?:```\w*\s*)?(?:\[\s*)?\{\s*["']|^\[\s*"|<tool_call>|\{\s*"(?:speak|reply|text|role)"\s*:""",
    re.MULTILINE,
)
_ASKS_FOR_DATA = re.compile(r"json|[{]", re.IGNORECASE)
_ENDS_IN_WORDS = re.compile(r"""[\]}][^\w\]}"]*+\w[^\]}"]*+\Z""")
_OF_A_PROVIDER = (
    r"(?<!\d)[45]\d\d(?!\d)|api|key\b|token|quota|limit|request|upstream|model|server|time.?out"
    r"|请求|上游|模型|额度|余额|密钥|令牌|渠道|超时|服务|重试|稍后"
)
_ERROR = re.compile(
    r"^\W*(?:\w*error|\w*exception|错误|异常)\s*(?:code)?\s*[:：\]]"
    r"(?!.*(?:就是|是说|意思|说明|表示|\bmeans\b))"  # that one explains an error
    rf"(?:[^一-鿿]*\Z|(?=.*(?:{_OF_A_PROVIDER})))"
    r"|^\W*(?:请求|调用)失败\s*[:：\]]|traceback \(most recent call last\):"
    r"|^\W*(?:\d{3}\W+)?(?:internal server error|rate limit exceeded)(?![^\n]*[一-鿿])|服务器繁忙，请稍后",
    re.IGNORECASE,
)

_PLACEHOLDER = re.compile(
    r"(?<![点击开在选择])(?<![点击开在选择] )"  # that one is in a menu
    r"[\[【<(（]\s*(?:发送了?)?(?:图片|表情包?|动画表情|媒体|语音|视频|文件|贴图"
    r"|image|photo|sticker|emoji|media|face)"
    r"(?=\s*[:：,\]】>)）])[^\]】>)）]*[\]】>)）]|\[CQ:[^\]]*\]"
    r"|(?<![A-Za-z0-9_\]:：=])\[[一-鿿]{1,3}\](?=[。！？!?~～ ]*(?:\n|\Z))",  # a made-up face: [微笑]
    re.IGNORECASE,
)
_LINE_MARKUP = re.compile(r"^ *(?:```[\w+-]*$|[-*_]{3,}$|#{1,4} |[-*•>] (?!\* ))", re.MULTILINE)
_CODE_SPAN = re.compile(
    r"(`{1,3}+)(?![´・ω∀Д])([^`\n]++)\1|`{1,3}(?=[A-Za-z0-9])"
)  # not the backtick of a kaomoji
_BOLD = re.compile(r"(?<![A-Za-z0-9)])\*\*(?=\S)([^*\n]+)(?<=[^\s(,])\*\*|(?<=\w)\*\*([一-鿿][^*\n]*)\*\*")


def without_reasoning(answer: str, heard: Iterable[str]) -> str:
    """Thinking that came with no tags, or with tags of its own. Only a stated conclusion ends it."""
    lines = answer.splitlines()
    if _USERS.search(answer) and any(map(_USERS.search, heard)) and not _PLANS.search(answer):
        return answer  # the chat is about someone's users
    first = next((index for index, line in enumerate(lines) if _REASONS.match(line)), None)
    if first is None:
        return answer
    *thoughts, conclusion = _CONCLUDES.split(answer)
    return conclusion if thoughts else "\n".join(lines[:first])


def without_commentary(answer: str) -> str:
    return _COMMENTARY.sub("", answer)


def without_template_tokens(answer: str) -> str:
    """The first stretch between a chat template's tokens that is not someone else's turn."""
    if not _TOKEN.search(answer):
        return answer
    stretches = _TOKEN.split(_OTHER_ROLE_TOKEN.sub("<eos>", _ROLE_OPENS.sub("<eos>", answer)))
    return next((each for each in stretches if each.strip() and not _OTHER_ROLE_OPENS.match(each)), "")


def without_data(answer: str, heard: Iterable[str]) -> str:
    """What was said before any JSON, or else the words that it wraps. JSON that is the subject stays."""
    if _ERROR.search(answer):
        raise NotSpeech("error_text")
    if not (data := _DATA.search(answer)):
        return answer
    before = answer[: data.start()].strip()
    is_announced = before.endswith((":", "："))
    is_subject = is_announced or _ENDS_IN_WORDS.search(answer) or any(map(_ASKS_FOR_DATA.search, heard))
    if is_subject and not _WRAPPER.search(answer):
        return answer
    with suppress(UnusableAnswer):  # then it wraps nothing
        if is_announced or not before:
            fields = json_object(answer)
            words = (fields.get(name) for name in _SPOKEN_FIELDS if fields.get("speak", True))
            return next((each for each in words if isinstance(each, str)), "")
    return answer[: data.start()]


def without_markup(answer: str) -> str:
    plain = _CODE_SPAN.sub(r"\2", _LINE_MARKUP.sub("", _PLACEHOLDER.sub("", answer)))
    return _BOLD.sub(r"\1\2", plain)
