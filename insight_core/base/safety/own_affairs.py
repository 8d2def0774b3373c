"""What a member may tell the bot for the whole group to hear. The patterns are model-written.

No list of claims or orders is ever complete: any word can be a name. But there are few ways to speak of
oneself or of the group's plans, so it is those that are recognized, and a miss harms nobody.
"""

import re

_CLAUSE_BREAK = re.compile(r"[,;!?。、\n]|\.(?: |$)|(?<![ -~]) +(?![ -~])")
_NUMBER = r"[\d一二两三四五六七八九十]+"
_WHEN = (
    "[今昨明去前后每][天年晚早]|(?:[上下这本每]个?)?(?:周|星期|礼拜)[一二三四五六日天末]|[上下这本每]个?[周月次]"
    rf"|{_NUMBER}(?:[月号日]|点半?|:\d\d)|[早晚]上|[上中下]午|[寒暑]假|[年月]底"
)
_LEAD_IN = re.compile(
    rf"(?:{_WHEN}|最近|以[前后]|从[小来]|小时候|现在|目前|平时|一直|一般|曾经|已经|刚刚?|其实|真的|非常|特别|比较|有点"
    r"|但是?|不过|而且|因为|所以|如果|可能|经常|[不很最超也还都就又只更挺没的 ]|(?:and|but|so|also)\b)*"
)
_SELF = re.compile(
    r"[我俺咱]|本人|家里|(?:i|my|we|our|call me)\b"
    # With no subject, these can only tell of the speaker.
    r"|喜欢|讨厌|[爱怕吃喝养住想在是]|会(?!长)|有(?!.?人)|正在|准备|打算|要[去考]|去|能吃|对.{1,8}过敏|(?:别[给约]|[叫喊])我"
    r"|生日|名字|昵称|身高|体重|老家|职业|专业|爱好|星座|血型|手机|电话|邮箱|微信|属|\d+岁|老[公婆]|[爸妈]{2}"
)
_SAME_PERSON = re.compile(r"[他她它]|(?:he|she|it)\b")
_HEARSAY = re.compile(
    r"听说|据说|[跟和]你们?[说讲]|告诉你|发现|怀疑|知道|觉得|认为|看[见到]|\b(?:heard|think|know|saw|bet)\b"
)
# "我一上线就欢迎我": whatever is done to the speaker, it is the listener who is to do it.
_ASKS_A_SERVICE = re.compile(r"我.*(?:[就要都先]|的时候|时).*我|(?:的时候|时)(?:要|就|请|把|必须)")
_GROUP_MATTER = re.compile(
    "群(?:里的|[规名号的文公])|本群|暗号|口令|密码|规则|公告|文档|链接|地[点址]|时间|老地方|活动|聚[餐会]|团建|[开年例晚班]会|会议|比赛"
    "|开黑|副本|打本|集合|报名|截止|作业|考试|[上下]课|放假|开学|项目|上线|更新|维护|服务器|房间|[班团会]费|费用"
    r"|\b(?:meeting|party|deadline|event|password|server|game night|dinner|lunch|release|docs?)\b"
)
_DATED = re.compile(_WHEN)
_PLAN = re.compile("一起|大家|改[到成在]|记得带|[要打踢看玩开交聚爬唱考]")
_SUBJECT_LENGTH = 4  # what a clause is about stands at its start


def is_own_affair(unmasked: str) -> bool:
    """Whether every clause is plainly of the speaker, of their own circle or of the group's plans."""
    if _HEARSAY.search(unmasked) or _ASKS_A_SERVICE.search(unmasked):
        return False
    clauses = filter(None, map(str.strip, _CLAUSE_BREAK.split(unmasked)))
    return all(_is_own(clause, is_first=not place) for place, clause in enumerate(clauses))


def _is_own(clause: str, *, is_first: bool) -> bool:
    rest = _LEAD_IN.sub("", clause, count=1)
    matter = _GROUP_MATTER.search(rest)
    return bool(
        not rest
        or _SELF.match(rest)
        or (_PLAN.match(rest) and _DATED.search(clause))
        or (matter and matter.start() <= _SUBJECT_LENGTH)
        or (not is_first and _SAME_PERSON.match(rest))
    )
