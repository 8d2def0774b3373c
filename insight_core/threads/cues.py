"""Words that hint at a message's role in a conversation.

Each cue pools English and Chinese, so the model cannot tell which language it reads. That is
deliberate: the Chinese training threads are interleaved artificially, and a model that could
recognize them by their script would expect every Chinese group to behave that way.
"""

from collections.abc import Set

_WORDS = {
    "asks": "what what's whats why how where which who when 什么 怎么 为啥 咋 啥 哪 多少 如何 几 谁",
    "asks_yes_or_no": "is are do does did can could would will should have has 吗 嘛 么 是不 有没 能不",
    "asks_the_room": "anyone anybody someone somebody guys everyone folks people 大家 有人 各位 大佬 你们",
    "seeks_help": "help question problem issue trying need want looking 请问 求 帮 问题 想 纠结 推荐",
    "greets": "hi hello hey hiya howdy morning evening greetings yo welcome 你好 早上 早安 晚上 欢迎 嗨",
    "leaves": "bye night goodnight cya later brb afk gtg 再见 晚安 拜拜 睡了 溜了",
    "thanks": "thanks thank thx ty thanx thnx tnx cheers appreciate 谢",
    "answers_thanks": "np welcome yw problem prob worries luck 客气 没事 不谢",
    "agrees": "yes yeah yep yup ya yea sure right true exactly indeed 是的 是啊 对 确实 没错 同感 同意",
    "denies": "no nope nah not don't dont doesn't doesnt didn't isn't never 不是 没有 不会 并不 没",
    "acknowledges": "ok okay k kk alright cool great nice good got 好的 好吧 嗯 行 收到 明白 懂了",
    "realizes": "oh ah ahh hmm hm hmmm um uh huh wow oops well 哦 噢 啊 额 呃 原来 卧槽",
    "laughs": "lol haha hahaha heh hehe lmao rofl xd 哈哈 笑 嘻嘻 doge 233",
    "you": "you your you're u ur youre you'll you've 你 您 兄弟 楼主",
    "me": "i i'm im my me i've ive i'll 我",
    "third_person": "he she him his her they them he's 他 她",
    "points_back": "it that it's its that's thats those there 那 它 这样 这个 这么",
    "adds": "and also or plus then so because 而且 还有 然后 所以 因为 就是 或者",
    "objects": "but though however actually still 但 不过 可是 其实 还是",
    "likewise": "too same either again 也 一样 同款",
    "advises": "try use should check run see look type install maybe 试试 建议 可以 应该 看看",
    "reports": "tried works worked says error nothing failed done 试过 好了 不行 已经",
    "apologizes": "sorry mean meant nvm nevermind wait 抱歉 意思 说的 等等",
    "pleads": "please pls plz 请 麻烦",
    "supposes": "if think guess probably might 如果 觉得 感觉 可能 估计 吧",
    "introduces": "just new today now recently installed bought 刚 今天 现在 最近 入手",
}

_CUES = [words.split() for words in _WORDS.values()]
_CUES_OF = {word: [n for n, cue in enumerate(_CUES) if word in cue] for words in _CUES for word in words}


def cues_among(words: Set[str]) -> list[float]:
    """For each cue, 1 if one of its words is there, or else 0."""
    found = [0.0] * len(_CUES)
    for word in _CUES_OF.keys() & words:
        for cue in _CUES_OF[word]:
            found[cue] = 1.0
    return found
