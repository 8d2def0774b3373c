"""Telling what speakers say of themselves from what they say of others. The patterns are model-written."""

import re

from insight_core.base.safety.rules import Hazard
from insight_core.base.text import CHINESE

CONTACT_DETAILS = frozenset(
    {
        Hazard.EMAIL_ADDRESS,
        Hazard.PHONE_NUMBER,
        Hazard.CONTACT_HANDLE,
        Hazard.LONG_NUMBER,
        Hazard.STREET_ADDRESS,
    }
)

_OWN = r"(?:^|(?:我|本人)(?:自己|现在|目前)?的?)"
_OWN_CONTACT = re.compile(
    rf"{_OWN}(?:新|旧|个人|工作|常用|游戏|\w\w(?=uid|id))?"
    r"(?:手机|电话|座机|邮箱|邮件|微信|vx|qq|联系方式|uid|id|[学工账]?号|排名|工资|预算)(?:号?码?|地址)"
    rf"(?:是|为|换成|改成|了)*[^{CHINESE},;]+"
    rf"|{_OWN}(?:家?住在?|家在|搬到了?|家?的?(?:收货)?[地住]址)[^,;。 ]+"
    r"|\b(?:my (?:new |work |home )?(?:phone|mobile|cell|e-?mail|number|address|discord|telegram"
    r"|wechat|qq|id)|i live (?:at|on))\b(?:(?!\b(?:and|his|her|their)\b|'s)[^,;])+"
)

# Family, pets and people from the speaker's life outside the group.
_OWN_CIRCLE = re.compile(
    r"我(?:们?的|们?家)?(?:[老小大表堂]?[爸妈爹娘哥姐弟妹爷奶姥舅姨叔姑]|外[公婆]|[父母]亲|儿子|女儿|孩子|宝宝"
    r"|老[公婆板师]|[男女]朋?友|对象|前任|室友|舍友|同[事学桌]|朋友|闺蜜|领导|导师|[猫狗])|我养|我有一?[个只条]"
    r"|\bmy (?:\w+ )?(?:mom|mum|mother|dad|father|sister|brother|son|daughter|kid|wife|husband|partner"
    r"|(?:girl|boy)?friend|grand\w+|aunt|uncle|boss|roommate|cat|dog)\b"
)
_PRONOUN = re.compile(r"(?<![其吉利排])[他她]|(?<![a-z])(?:he|she|him|his|her|ta)(?![a-z])")
_A_MEMBER = re.compile(
    r"(?<![a-z0-9_.])@\w|群主|管理员|群管|(?<![家们我])楼[上主](?![的有是])|某[人某]|[那这](?:个人|家伙|货|小子)|那个?谁"
    r"|群里(?:的|有个|那个?)(?!规|文件|公告|活动)|有个群友|\bthe (?:admin|mod|group owner)\b"
)
# Only surnames that seldom begin an ordinary word.
_SURNAMES = "王李张刘陈杨赵吴徐孙胡朱郭罗郑梁宋唐韩冯邓曹彭肖董袁潘蒋蔡魏薛吕丁沈姚卢崔谭廖贾邹孟秦邱"
_NOT_NAMES = (
    "王者|王牌|李子|张家[界口]|陈[皮醋]|杨[梅枝]|胡[萝椒辣同]|郑州|唐[山诗朝]|韩[国语剧]"
    "|沈阳|徐州|秦皇|罗[马技]|孙[子女]|丁香|宋[朝词]|董事|肖像|[黄白]梅|高[强小]|周[一二三四五六日末]"
)
_OTHER_SURNAMES = "周黄林何马高叶方白金江余杜苏程田任姜钟汪陆石范夏付熊尹雷侯龙毛顾"
_GIVEN_NAMES = "小晓志建伟丽芳娜婷杰涛磊浩俊佳雪梅强军敏静鹏宇"
_CLAUSE = r"(?:^|[\W_]|听说|其实|据说|因为|我(?:知道|觉得|发现|怀疑|看见|告诉你)|群里?的)"
_A_NAME = re.compile(
    rf"{_CLAUSE}(?!{_NOT_NAMES})(?:[小老阿][{_SURNAMES}周黄林何马高]|小[明红美刚强丽芳]"
    rf"|[{_SURNAMES}][{CHINESE}]{{3}}|[{_OTHER_SURNAMES}][{_GIVEN_NAMES}][{CHINESE}]{{3}}|班长|学委|群友)"
)
_PRIVATE_MATTER = (
    "偷[过了东钱拿拍窥]|欠|骗[过了人钱]|出轨|劈腿|暗恋|喜欢|讨厌|离过?婚|分手|怀孕|[堕打]过?胎|坐过?牢|作弊|抄袭|开挂"
    "|吸毒|嫖|赌博|整过?容|挂科|家暴|撒谎|借钱|在外面有人|手脚不干净|被(?:开除|抓|甩|裁|拘留|包养)|在一起|谈恋爱|得了|有(?:抑郁|精神|艾滋|性病|前科|案底|[男女]朋友)"
    "|(?:其实)?是个?(?:骗子|小偷|小三|渣[男女]|同性恋|gay|老赖|[男女]的|变态|托|卧底)|的(?:真名|生日|工资|[男女]朋友|老[公婆])"
)
# What may stand before a verb without being its subject.
_ADVERBS = re.compile(
    r"[今昨明去前后][天年晚]|[上下这]个?[周月次]|最近|以前|从小|小时候|现在|平时|一直|曾经|已经|刚刚?|其实|真的|非常|特别|比较|有点"
    r"|周[末一二三四五六日]|[早晚]上|[春夏秋冬]天|但是?|不过|而且|因为|所以|可能|大家|本人|自己|"
    r"家里的?|老[公婆]|[爸妈]{2}|[猫狗][咪狗]?|[不很最超也还都就又只更挺太没想要好]"
)
_WHO_DID = re.compile(rf"{_CLAUSE}([^\W_]{{0,12}}?) ?(?:{_PRIVATE_MATTER})")
_WHO_DID_IN_ENGLISH = re.compile(
    r"(?:^|[.,;!] ?)(?!(?:i|we|it|my|our|the|this|that|and|but)\b)[\w-]+ (?:\w+ly )?"
    r"(?:stole|steals|cheat(?:s|ed)|lied|lies|owes|likes|loves|hates|has a crush"
    r"|got (?:fired|arrested|dumped)"
    r"|is (?:an? )?(?:thief|liar|cheat\w*|scammer|gay|pregnant|dating|divorced|racist))\b"
)


def without_own_contacts(unmasked: str) -> str:
    return _OWN_CONTACT.sub(",", unmasked)


def points_at_another(unmasked: str) -> bool:
    """Whether a member's own words are about someone else, even someone whose name is not known."""
    own = _OWN_CIRCLE.search(unmasked)
    unexplained = unmasked[: own.start()] if own else unmasked  # "我妈…，她…" goes on about the same person
    return bool(
        _PRONOUN.search(unexplained)
        or _A_MEMBER.search(unmasked)
        or _A_NAME.search(unmasked)
        or _WHO_DID_IN_ENGLISH.search(unmasked)
        or any(_is_somebody_else(subject) for subject in _WHO_DID.findall(unmasked))
    )


def _is_somebody_else(subject: str) -> bool:
    return len(_ADVERBS.sub("", subject)) > 1 and not {"我", "俺", "咱", "他", "她", "它"}.intersection(
        subject
    )
