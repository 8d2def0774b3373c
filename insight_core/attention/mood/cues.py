"""Model-written patterns over folded text. No labelled English was at hand, so for English they are all."""

import re

_KIN = (
    "爸|妈|父亲|母亲|爷|奶奶|姥|外公|外婆|祖父|祖母|舅|叔|姨|姑|哥哥|姐姐|弟弟|妹妹|老公|老婆|丈夫|妻子"
    "|儿子|女儿|孩子|朋友|同学|同事|老师|亲人|家人|猫|狗"
)
_LATELY = "(?:(?:[今昨前][天晚早]|[早晚]上|凌晨|夜里|突然|还是|上周){1,2})"
_ENGLISH_KIN = (
    r"(?:mom|mum|mother|dad|father|grand\w+|granny|nana|brother|sister|son|daughter|wife|husband|partner"
    r"|uncle|aunt|cousin|\w*friend|baby|dog|cat|puppy|kitten|pet)"
)

# One such line is enough.
LOSS = re.compile(
    r"[去过]世(?![界面纪博])|离世|病逝|逝世|节哀|葬礼|追悼会|病危|讣告|安乐死|流产了|[汪喵]星了|癌症晚期|确诊.{0,4}癌"
    r"|没抢救过来|没能?救回来|想自杀|想轻生|活不下去了"
    rf"|(?:{_KIN}).{{0,5}}(?:不在了|永远.?离开|离开我们|进了?icu|在抢救)"
    # "走了" is also plain leaving, which a parent or a pet does every day.
    rf"|(?:(?:爷爷|奶奶|姥姥|姥爷|外公|外婆|父亲|母亲){_LATELY}?|(?:我[爸妈]{{1,2}}|[我的家][猫狗]{{1,2}}){_LATELY})"
    r"[走没死]了(?:\W|$)|[我的家][猫狗]{1,2}死了"
    r"|\b(?:passed away|condolences|sorry (?:for|about|to hear (?:of|about)) your loss|miscarriage|suicidal"
    r"|(?:the|his|her|a|'s) funeral|terminal(?:ly)? (?:ill|cancer)|diagnosed with (?:\w+ ){0,3}cancer"
    rf"|(?:my|our) (?:\w+ )?{_ENGLISH_KIN} (?:just |has |had )?(?:died|is dying|was killed"
    r"|passed (?:last|this|on\W*$))"
    rf"|lost (?:my|our) (?:best |little )?{_ENGLISH_KIN}(?!')|put (?:my|our) (?:dog|cat) (?:down|to sleep))\b"
)
SORROW = re.compile(
    r"难过|伤心|心碎|分手了|离婚|失恋|好想[他她它]|哭了一|一直.?哭|想哭|抑郁|绝望|撑不[住下]"
    r"|心里.{0,2}难受|好痛苦|抱抱|别哭"
    r"|\b(?:heartbroken|devastated|grieving|depressed|been crying|(?:can't|cannot) stop crying"
    r"|miss (?:him|her)|broke up with|left me|so sorry to hear|sending (?:you )?(?:hugs|love)"
    r"|here for you|rest in peace|feel (?:so )?(?:alone|empty|hopeless|worthless))\b"
)
# Angry at someone, though no insult.
REPROACH = re.compile(
    r"你凭什么|你什么意思|你什么态度|你[有讲]没?有?[完病理]|你才|你少|你够了|你太过分|你别太|你再|骂谁|说谁呢|你骂|别吵|吵架"
    r"|阴阳怪气|嘴巴放|会不会说话|不服|胡说八道|胡搅蛮缠|无理取闹|拉黑|给我道歉|你算"
    r"|\b(?:you (?:have no (?:idea|clue) what|don't know what you|started it|never listen|people)"
    r"|what(?:'s| is) your problem|who do you think you|stop (?:lying|insulting|attacking|being)"
    r"|(?:sick|tired) of (?:you|your)|(?:you're|you are) (?:being |so )*(?:rude|lying|full of|a troll)"
    r"|don't (?:you dare|talk to me|call me)|can you even read|learn to read|(?:blocking|reporting) you)\b"
)
AT_SOMEONE = re.compile(r"[你您]|\b(?:you|u|ur|your|youre|yourself)\b")
PLAYFUL = re.compile(
    r"哈哈|hhh|笑死|233|嘿嘿|狗头|开玩笑|[😂🤣😆😜😄😁😉]|\[(?:doge|二哈|允悲|笑cry|偷笑|嘻嘻|坏笑|滑稽)\]"
    r"|\b(?:lo+l|lmf?ao|rofl|a?ha(?:ha)+h?|he(?:he)+|jk|kidding|xd)\b|[:;]-?[)dp](?![a-z])|:(?:smile|joy|laughing|wink):"
)
