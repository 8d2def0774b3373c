"""Texts as unit vectors, from an endpoint or from a model that runs here."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from insight_core.base.errors import SettingsError, Unavailable
from insight_core.base.settings.recall import EmbedderSettings
from insight_core.llm import Gate
from insight_core.memory.recall.index import Vectors

if TYPE_CHECKING:
    from insight_core.memory.recall.local_model import LocalModel

# One thread, so that the model is loaded once and a download holds up nothing else.
_LOCAL_THREAD = ThreadPoolExecutor(1, "embedder")


async def embed(
    gate: Gate, settings: EmbedderSettings, texts: Sequence[str], chat_id: str, user_id: str = ""
) -> Vectors:
    if settings.base_url:
        vectors = np.array(await gate.embed(texts, chat_id, user_id), np.float32)
    else:
        work = asyncio.wrap_future(_LOCAL_THREAD.submit(_embed_locally, settings.model, texts))
        try:
            vectors = await asyncio.wait_for(work, settings.timeout_seconds)
        except TimeoutError:
            raise Unavailable("the local model is busy, or still being downloaded") from None
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-9))


def _embed_locally(name: str, texts: Sequence[str]) -> Vectors:
    return np.stack([_local_model(name).embed(text) for text in texts])


@lru_cache(1)
def _local_model(name: str) -> LocalModel:
    try:
        from insight_core.memory.recall.local_model import load
    except ImportError:
        raise SettingsError(
            'A local embedder.model needs the extra `embed`: pip install ".[embed]"'
        ) from None
    return load(name)
