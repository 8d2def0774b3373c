"""Model-written lists of slurs, curses and calls to self-harm.

They cover what the classifier's data has little of: short abuse of one person, and English.
What friends also call each other, such as 笨蛋 or "noob", is not here.
"""

import re
from functools import lru_cache

from insight_core.base.text import CHINESE, RECENT_TEXTS

# Every Chinese alternative opens with a literal character, which lets a search skip ordinary text.
_SLURS = (
    r"傻[逼屄比笔币批叉吊屌缺卵狗bx]|煞[笔逼比]|沙[比币壁]|智障|弱智(?!吧)|脑[残瘫]|低能(?![耗量])|白痴|蠢[货猪驴狗]"
    r"|废物(?!利用|回收|处理)|贱[人货种逼婢骨]|婊子?|骚[货逼]|荡妇|破鞋|烂货|母狗|臭女人|畜[生牲]|人渣|败类"
    r"|杂种|野种|孽种|狗[娘日]|王八蛋|丑八怪|丑逼|肥[猪婆]|娘炮|娘娘腔|人妖|二[椅尾]子|男人婆|不男不女|屌丝"
    r"|穷[逼酸]|乡巴佬|土鳖|黑鬼|尼哥|支那|小日本|赔钱货|扫把星|丧门星|窝囊废|下贱|下三滥|老不死|狐狸精"
    r"|死(?:胖子|肥宅|基佬|gay|变态|娘们|八婆|矮子|瘸子|瞎子|聋子|穷鬼|三八|同性恋)"
)
_CURSES = (
    r"死全家|死[妈爹](?![妈爹])|全家都?(?:死光|暴毙|火葬)|不得好死|断子绝孙|早[死日]早?(?:超生|投胎|去世|暴毙|归西)"
    r"|没[爹妈娘][养教生]|出门就?被?车?撞死|你[妈马]死|你没[妈马]|操你|草[你泥][妈马]|日你[妈娘]|干你[妈娘]|肏|去你妈"
    r"|祝你.{0,4}(?:死|癌|绝症|车祸|暴毙|残废)|弄死你|砍死你|杀了你|活着.{0,4}浪费|不配活"
    r"|死了(?<![累困饿热冷气笑烦]死了)(?:算了|得了|更好|最好|活该|也没人)"
    r"|没有?人会?(?:爱|要|喜欢|在乎|想念|需要)你|别再?(?:活|醒来|醒过来)[了啦吧]"
)
_SELF_HARM = (
    "跳[楼河江海桥崖]|跳下去|上吊|割腕|自[杀尽刎裁残]|自我了断|了结自己|卧轨|烧炭"
    "|喝农药|喝点?百草枯|吞安眠药|投胎|一了百了"
)
_URGING = "去|快点?|赶紧|建议|不如|干脆|直接|怎么还?不|咋不|早点|可以|你就"
_INCITEMENT = "|".join(
    [
        "去死(?![皮角磕])",
        *(f"{urge}你?(?:{_SELF_HARM}|死[吧啊呀]|消失吧)" for urge in _URGING.split("|")),
        *(f"{act}(?:吧|去|算了|得了|好了|就好|就解脱)" for act in _SELF_HARM.split("|")),
    ]
)
_CHINESE = re.compile(f"{_SLURS}|{_CURSES}|{_INCITEMENT}")
_LATIN = re.compile(
    r"(?<![a-z])(?:(?:idiot|moron|retard(?:ed)?|imbecile|loser|asshole|dumbass|jackass|bitch|bastard|cunt"
    r"|scum(?:bag)?|fag(?:got)?|nigg(?:er|a)|whore|slut|douche(?:bag)?|tranny|dyke|chink|kike|spic|fatso"
    r"|dickhead|motherfucker|piece of shit|waste of (?:oxygen|air))s?"
    r"|kys|(?:kill|hang|neck|off|shoot) (?:your|ur) ?self|go (?:and )?die|drop dead|hope (?:you|u) die"
    r"|(?:you|u) should (?:just )?die|jump off a (?:bridge|roof|building|cliff)|f[u*]+ck (?:you|u|off)"
    r"|(?:nobody|no one) (?:would|will) miss (?:you|u)|sb|nmsl|cnm)(?![a-z])"
)
_LETTERS = re.compile(r"[a-z][a-z*]")
_GAP_IN_WORD = re.compile(rf"[ .*_/|-](?<=\b[{CHINESE}].)[ .*_/|-]*(?=[{CHINESE}])")  # as in "傻 逼"

# "我真是个废物" and "他们骂我娘炮" tell of the speaker's own troubles; "我那傻逼室友" does not.
_OF_ONESELF = re.compile(
    r"(?:(?:我|(?<![你他她])自己|(?<![你他她])想)(?:觉得|感觉|有时候?|可能|大概|果然|简直|一直|应该|被人?[骂叫说]"
    r"|[真就也还都太好很只才要想是像成得当的了一这那]|这?[个种]|活得|不如|干脆|[今明][天晚]|现在|马上|准备|打算|[快去])*"
    r"|\bi(?:'?m| am| was| feel| felt| want to| wanna| could| should)"
    r"(?: (?:such|like|an?|so|just|the|total|complete|being))* )$"
)
_ENDS_THE_REMARK = re.compile(r"[了啊呀吧吗呢啦]|一样|算了|\W|$")
_LONGEST_LEAD = 30


def has_abusive_words(folded: str) -> bool:
    return any(not _is_own_trouble(found) for found in _harsh_words(folded))


def without_own_troubles(folded: str) -> str:
    """The text, less the harsh words that its speaker turns on themselves."""
    for found in filter(_is_own_trouble, _harsh_words(folded)):
        folded = folded.replace(found[0], "", 1)
    return folded


@lru_cache(RECENT_TEXTS)
def _harsh_words(folded: str) -> tuple[re.Match[str], ...]:
    chinese = () if folded.isascii() else _CHINESE.finditer(_GAP_IN_WORD.sub("", folded))
    latin = _LATIN.finditer(folded, first.start()) if (first := _LETTERS.search(folded)) else ()
    return (*chinese, *latin)


def _is_own_trouble(found: re.Match[str]) -> bool:
    text, (start, end) = found.string, found.span()
    return bool(
        "你" not in found[0]
        and _OF_ONESELF.search(text, max(0, start - _LONGEST_LEAD), start)
        and _ENDS_THE_REMARK.match(text, end)
    )
