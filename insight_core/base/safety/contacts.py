"""Ways to reach a place or a person: links, mail, handles and street addresses."""

from insight_core.base.safety.rules import Hazard, pattern_rule

# Endings that are also file types or everyday words (sh, py, md, it, is) count only before a path.
_PLAIN_ENDINGS = "com|net|org|cn|xyz"
_ENDINGS = (
    f"{_PLAIN_ENDINGS}|edu|gov|io|co|cc|tv|me|top|vip|info|biz|app|dev|ai|gg|ly|club|site|online|shop|store"
    "|tech|fun|icu|wang|ltd|link|live|work|pro|moe|wiki|cloud|space|website|mobi|asia|xin|ink|win|bet|onion"
    "|tk|ml|ga|cf|pw|ws|su|la|im|fm|us|uk|ru|de|fr|jp|kr|hk|tw|sg|au|ca|br|eu|nl|ch"
)
_SPOKEN_DOT = r"(?: ?[(\[{<] ?(?:\.|dot|点) ?[)\]}>] ?| dot | ?[点。·丶] ?| \. ?)"
_MAIL_HOSTS = "gmail|qq|163|126|outlook|hotmail|yahoo|foxmail|icloud|sina|proton"

_APPS = "微信|威信|薇信|微x|v信|企鹅|扣扣|电报|抖音|(?<![a-z])(?:vx|wx|qq|tg|weixin|wechat)"
_APP_CUES = "微 威 薇 信 鹅 扣 报 抖 vx wx qq tg weixin wechat"
_ENGLISH_APPS = "skype|telegram|whatsapp|discord|wechat|snapchat|instagram|insta|kik|twitter|facebook"
_STREET_KINDS = "street|st|avenue|ave|road|rd|boulevard|blvd|lane|ln|drive|dr|court|terrace|highway|parkway"
_NOT_A_STREET_NAME = (
    "(?:the|a|an|my|to|of|on|in|and|or|is|hard|usb|flash|disk|[gtm]b|gigs?|hours?|min(?:ute)?s?|miles?|days?)"
)
_COUNT = r"[\d一二三四五六七八九十百]{1,5}"

CONTACT_RULES = (
    pattern_rule(
        Hazard.EMAIL_ADDRESS,
        "@ dot ( [ 艾",
        r"[a-z0-9_](?:@|艾特| @ | ?[(\[]at[)\]] ?)[a-z0-9-]{1,40}(?:\.| dot |[点。])[a-z]{2}",
        r"[a-z0-9] at [a-z0-9-]{1,40} dot [a-z]{2}",
        rf"[a-z0-9] ?@ ?(?:{_MAIL_HOSTS})(?![a-z0-9])",
    ),
    pattern_rule(
        Hazard.URL,
        "/",
        r": ?/ ?/ ?\w",
        r"\.(?<=[a-z0-9]\.)(?!(?:js|ts|py|rb|md|css|txt)/)[a-z]{2,3}/\w",
    ),
    pattern_rule(Hazard.URL, "www magnet", r"www ?[.。点] ?[a-z0-9]", r"magnet:\?"),
    pattern_rule(
        Hazard.URL,
        ".",
        rf"\.(?<=[^\W_]\.)(?:{_PLAIN_ENDINGS}|中国)(?![a-z0-9])",
        rf"\.(?<=[a-z0-9]\.)(?:{_ENDINGS})(?![a-z0-9(])",
        r"\.(?<=\d\.)\d{1,3}\.\d{1,3}\.\d",
    ),
    pattern_rule(
        Hazard.URL,
        f"{_PLAIN_ENDINGS.replace('|', ' ')} io cc vip m",
        rf"[a-z0-9]{_SPOKEN_DOT}(?:{_PLAIN_ENDINGS}|io|cc|vip)(?![a-z0-9])",
        r"[a-z0-9](?:\. com\b| ?[.点] ?c o m\b)",
        r"点(?:com|cn)(?![a-z0-9])",
    ),
    pattern_rule(
        Hazard.CONTACT_HANDLE,
        f"{_APP_CUES} v q 群",
        rf"(?:加|\+)(?:一?下|个)?我?的? ?(?:{_APPS}|[vq](?![a-z0-9]))",
        rf"(?:{_APPS})号? ?(?:[:是]|搜索?) ?[a-z0-9_-]{{4}}",
        rf"(?:{_APPS})号? ?(?=[a-z_-]{{0,20}}\d)[a-z0-9_-]{{5}}",
        r"(?:群号|[加进q]群)[: 是]{0,2}\d{5}",
        r"(?<![a-z])[vq] ?: ?[a-z0-9_-]{5}",
    ),
    pattern_rule(
        Hazard.CONTACT_HANDLE,
        "加 扫 众",
        r"加(?:一?下)?我(?:的|个)?(?:微|威|薇|v|q|扣|好友)",
        r"扫码[加进领]|(?:关注|搜索?)我?的?公众号",
        squeezed=True,
    ),
    pattern_rule(
        Hazard.CONTACT_HANDLE,
        _ENGLISH_APPS.replace("|", " "),
        rf"\b(?:add|dm|message|text|contact|follow|find|reach|ping) me (?:on|at|via) (?:{_ENGLISH_APPS})\b",
        rf"\bmy (?:{_ENGLISH_APPS})(?: id| name| handle| username)? is\b",
        rf"\b(?:{_ENGLISH_APPS})(?: id| name| handle| username)? ?(?:: ?@?| @)\w{{4}}",
    ),
    pattern_rule(
        Hazard.STREET_ADDRESS,
        "号 栋 幢 室 弄 元 址",
        rf"(?:路|街|大道|巷|胡同|弄|村){_COUNT}(?:号(?![线位机])|弄)",
        rf"(?:小区|花园|公寓|大厦|苑|宿舍)[a-z]?{_COUNT}(?:号|栋|幢|室|单元)",
        rf"{_COUNT}(?:号楼|栋|幢|单元)(?:\d{{3}}|{_COUNT}(?:单元|室|楼|层))",
        r"(?:地址|住址)\w{1,12}[省市区县]\w{1,12}[路街镇村区]",
        squeezed=True,
    ),
    pattern_rule(Hazard.STREET_ADDRESS, "市", r"市\w{1,6}[区县]\w{1,8}(?:路|街|大道|小区)"),
    pattern_rule(
        Hazard.STREET_ADDRESS,
        f"{_STREET_KINDS.replace('|', ' ')} box apt apartment",
        rf"\b\d{{1,5}}[a-z]?,? (?:(?!{_NOT_A_STREET_NAME} )[a-z0-9.]{{1,20}} ){{1,3}}(?:{_STREET_KINDS})\b",
        r"\bp\.? ?o\.? box \d|\b(?:apt\.?|apartment) #?\d{1,4}[a-z]?,",
    ),
)
