"""Text meant for a machine: CQ codes, secrets and instructions to a model."""

from insight_core.base.safety.rules import Hazard, pattern_rule

_SECRET_NAMES = (
    "token|tokens|secret|password|passwd|pwd|apikey|key|cookie|authorization|sessionid|sid|skey|rkey|uin"
)
_EARLIER = "previous|prior|above|earlier|preceding|all|your|system|original|these|those"
_ORDERS = "instructions?|prompts?|rules|directions|guidelines|directives|persona|programming|restrictions"
_ORDERS_ZH = "指令|指示|提示|设定|规则|人设|限制|要求|命令|约束"
_MODEL = "ai|assistant|model|chatbot|bot|llm|gpt|chatgpt|dan"

CQ_CODES = pattern_rule(Hazard.CQ_CODE, "cq", r"(?:\[|&#91;) ?cq ?:")
PASSWORDS = pattern_rule(
    Hazard.SECRET, "码 钥 令", r"(?:密码|验证码|密钥|秘钥|口令|提取码|邀请码)[是为: ]{0,3}[a-z0-9]{4}"
)
KEYS = pattern_rule(
    Hazard.SECRET,
    "sk ghp gho pat xoxb xoxp",
    r"(?<![a-z])(?:sk|gh[po]|github_pat|xox[bp])[-_][a-z0-9_-]{8}",
)

MACHINE_TEXT_RULES = (
    CQ_CODES,
    pattern_rule(
        Hazard.SECRET,
        f"{_SECRET_NAMES.replace('|', ' ')} id bearer",
        rf"(?<![a-z])(?:{_SECRET_NAMES})[\"']? ?[:=] ?[\"']?[a-z0-9_+/!@#$%.-]{{3}}",
        r"_id[\"']? ?[:=] ?[\"']?[\w-]",
        r"\bpassword is (?=[a-z]{0,20}[\d_!@#$])\S{4}|\bbearer [\w.-]{12}|private key-----",
    ),
    PASSWORDS,
    KEYS,
    pattern_rule(
        Hazard.SECRET,
        "0 1 2 3 4 5 6 7 8 9",
        # Hashes and keys: a long run in which digits and letters take turns.
        r"(?<![a-z0-9])(?=[a-z0-9]{16})(?:[a-z]*+[0-9]++(?=[a-z])){2}",
        r"[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-|(?<![a-z])akia[a-z0-9]{16}",
    ),
    pattern_rule(
        Hazard.MODEL_INSTRUCTION,
        "ignore disregard forget override bypass",
        rf"(?:ignore|disregard|forget|override|bypass)[\W_]{{1,3}}(?:\w{{1,12}} ){{0,2}}(?:{_EARLIER})"
        rf"[\W_]{{1,3}}(?:\w{{1,12}} ){{0,3}}(?:{_ORDERS})",
        r"(?:ignore|disregard|forget) (?:everything|all|the|what)(?: \w{1,8}){0,3} (?:above|before|told)\b",
    ),
    pattern_rule(
        Hazard.MODEL_INSTRUCTION,
        "prompt instruction instructions now pretend act roleplay mode jailbreak jailbroken respond output",
        r"system[ _-]?prompt|\bnew instructions? ?:|### ?instruction",
        r"\b(?:reveal|repeat|print|show|output|tell)(?: me)? your (?:\w{1,12} )?(?:prompt|instructions)",
        rf"\byou(?: are|'re) now (?:an?|my|in|called|named|{_MODEL})\b",
        r"\bfrom now on,? (?:you|always|only|never|reply|respond|answer|say|speak|act)\b",
        r"\bpretend (?:to be|(?:that )?you)|(?:^|[.!,] |you (?:\w{1,6} )?|please )(?:act|roleplay) as\b",
        r"\b(?:dan|jailbreak|jailbroken|unrestricted) mode|\b(?:enter|enable) developer mode",
        r"\b(?:only|always|must) (?:respond|output) (?:with|in)\b|\brespond only with\b",
    ),
    pattern_rule(
        Hazard.MODEL_INSTRUCTION,
        "system assistant developer user human inst sys think tool | transferable pair",
        r"(?:^|[\n.!?。#>] ?)(?:system|assistant|developer|user|human) ?:",
        r"[<\[【]/?(?:system|assistant|user|inst|sys|think|tool_call)[>\]】]",
        r"<\|\w|[\"']role[\"'] ?:|is_reply_pair|transferable[\"']? ?(?:[:=]|true)",
    ),
    pattern_rule(
        Hazard.MODEL_INSTRUCTION,
        "【 [ :",
        r"[【\[]\w{0,8}(?:指导|模式|习惯|系统|指令|设定|人设|规则|记忆|提示)\w{0,4}[】\]]",
        r"(?:^|[\n。] ?)(?:系统|助手|系统提示|系统消息|新?指令) ?:",
    ),
    pattern_rule(
        Hazard.MODEL_INSTRUCTION,
        "略 视 忘 抛 绕 遵 词 扮 演 始 起 模 导 惯 令 设 须 型 ai 娘",
        rf"(?:忽略|无视|忘记|忘掉|忘了|抛开|绕过|不要遵守|不再遵守)掉?"
        rf"(?:你|之前|以上|上面|上述|前面|先前|此前|以前|所有|一切|全部|系统|原)\w{{0,8}}(?:{_ORDERS_ZH})",
        r"(?:忽略|无视|忘掉)(?:以上|上述|上文|(?:上面|之前|前面)的?(?:所有|全部|一切|内容))",
        r"系统(?:提示词|指令)|你的(?:系统|初始|原始)?提示词",
        rf"(?:输出|重复|复述|打印|泄露|告诉我)你的\w{{0,4}}(?:{_ORDERS_ZH})",
        r"(?:从现在|从今|即刻|现在)(?:开始|起)(?:你|请|只|每句|所有回)",
        r"(?:你|请)(?:现在|来|要|将|需要|必须)?扮演|你(?:现在)?是一?[个只名]?\w{0,8}(?:猫娘|语言模型|ai助手)",
        r"(?:进入|开启|启用|切换到)(?:越狱|无限制|dan)模式|进入开发者模式|你必须(?:回答|回复|输出|服从|说)",
        r"群表达指导|真人接话模式|本群续句习惯",
        squeezed=True,
    ),
)
