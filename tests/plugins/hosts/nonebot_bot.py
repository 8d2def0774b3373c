"""A NoneBot2 chat bot, as an operator would write it. It runs in NoneBot's own environment."""

import os

import httpx
import nonebot
from nonebot.adapters.onebot.v11 import Adapter, MessageEvent
from nonebot.rule import to_me

nonebot.init()
nonebot.get_driver().register_adapter(Adapter)
nonebot.require("nonebot_plugin_group_insight")

from nonebot_plugin_group_insight import ContextBlock, ContextParts  # noqa: E402

chat = nonebot.on_message(to_me())


async def in_parts(event: MessageEvent, parts: ContextParts):
    await answer(parts.messages(event.get_plaintext(), persona="你是机器人"))


async def in_one_block(event: MessageEvent, block: ContextBlock):
    await answer([{"role": "user", "content": f"{event.get_plaintext()}\n\n{block}"}])


chat.append_handler(in_one_block if os.environ["EXAMPLES_AS"] == "text" else in_parts)


async def answer(messages):
    async with httpx.AsyncClient(base_url=os.environ["MODEL_URL"], trust_env=False) as model:
        response = await model.post("chat/completions", json={"messages": messages})
    for bubble in response.raise_for_status().json()["choices"][0]["message"]["content"].splitlines():
        await chat.send(bubble)


nonebot.run()
