"""AstrBot with no dashboard, given the plugin as an upload. It runs in AstrBot's own environment."""

import asyncio
import sys
from pathlib import Path

from astrbot.core import LogBroker, db_helper
from astrbot.core.core_lifecycle import AstrBotCoreLifecycle
from astrbot.core.utils import llm_metadata

llm_metadata.LLM_METADATA_URLS = ()  # a download at start-up, which no setting turns off
sys.path.insert(0, str(Path.cwd()))  # as `astrbot run` does


async def main(archive):
    astrbot = AstrBotCoreLifecycle(LogBroker(), db_helper)
    await astrbot.initialize()
    await astrbot.plugin_manager.install_plugin_from_file(archive)
    await astrbot.start()


asyncio.run(main(sys.argv[1]))
