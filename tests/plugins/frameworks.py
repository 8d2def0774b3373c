"""Setting up each framework in a folder, and the QQ side that they need."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

from tests.support.scripted_onebot import ScriptedOneBot

HOSTS = Path(__file__).parent / "hosts"
PLUGINS = Path(__file__).parents[2] / "plugins"
ASTRBOT_PLUGIN = "astrbot_plugin_group_insight"


@dataclass
class Launch:
    arguments: list
    environment: dict
    socket_path: str


def nonebot(folder, port, model_url, plugin, examples_as):
    lines = [f"GROUP_INSIGHT_{name.upper()}={value}" for name, value in plugin.items()]
    (folder / ".env").write_text("\n".join(["HOST=127.0.0.1", f"PORT={port}", *lines]))
    return Launch(
        [HOSTS / "nonebot_bot.py"], {"MODEL_URL": model_url, "EXAMPLES_AS": examples_as}, "/onebot/v11/ws"
    )


def astrbot(folder, port, model_url, plugin, examples_as):
    model = {"type": "openai_chat_completion", "provider_type": "chat_completion", "provider": "openai"}
    socket = {"ws_reverse_host": "127.0.0.1", "ws_reverse_port": port, "ws_reverse_token": ""}
    bubbles = {"enable": True, "interval": "0,0", "split_mode": "regex", "regex": "[^\n]+"}
    config = {
        "config_version": 5,
        "disable_metrics": True,
        "dashboard": {"enable": False},
        "t2i_endpoint": model_url,  # with the default, it fetches a list of public renderers
        "platform": [{"id": "qq", "type": "aiocqhttp", "enable": True, **socket}],
        "platform_settings": {"segmented_reply": bubbles},
        "provider_sources": [{"id": "source", "enable": True, "key": ["k"], "api_base": model_url, **model}],
        "provider": [{"id": "scripted", "provider_source_id": "source", "model": "scripted", "enable": True}],
    }
    if examples_as == "text":
        runner = {"model": {"provider_id": "scripted"}, "compression": {"max_turns": 2}}
        config["agent_runner"] = {"runner_type": "local", "config": runner}
    (folder / "data/config").mkdir(parents=True)
    (folder / "data/plugins").mkdir()
    (folder / "data/cmd_config.json").write_text(json.dumps(config))
    (folder / f"data/config/{ASTRBOT_PLUGIN}_config.json").write_text(json.dumps(plugin))
    archive = shutil.make_archive(folder / "upload", "zip", PLUGINS, ASTRBOT_PLUGIN)
    environment = {"ASTRBOT_ROOT": str(folder), "ASTRBOT_DISABLE_METRICS": "1", "PIP_NO_INDEX": "1"}
    return Launch([HOSTS / "astrbot_bot.py", archive], environment, "/ws")


class Qq(ScriptedOneBot):
    """Adds the fields and actions that the frameworks use and our own runtime does not."""

    def say(self, text, **options):
        return super().say(text, raw_message=text, font=0, **options)

    def _handle(self, call):
        if call["action"] == "send_msg":
            super()._handle(call | {"action": f"send_{call['params']['message_type']}_msg"})
        elif call["action"] == "get_group_member_info":
            self._respond(call, 0, {"card": "某人"})
        else:
            super()._handle(call)
