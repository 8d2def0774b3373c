"""A sentence embedder of the BERT family, run in NumPy. It needs the extra `embed`."""

import math
from pathlib import Path
from typing import Literal

import numpy as np
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from numpy.typing import NDArray
from pydantic import BaseModel
from safetensors import SafetensorError, safe_open
from tokenizers import Tokenizer

from insight_core.base.errors import SettingsError

Array = NDArray[np.float32]

_WINDOW = 126  # with its two markers, the most tokens that such models are trained on
_WORDS = "embeddings.word_embeddings.weight"


class _Config(BaseModel):
    model_type: Literal["bert"]
    hidden_act: Literal["gelu"]
    num_hidden_layers: int
    num_attention_heads: int
    layer_norm_eps: float


class LocalModel:
    """`name` is a folder, or a model on the Hugging Face hub. Token states are averaged."""

    def __init__(self, name: str) -> None:
        self._config = _Config.model_validate_json(_file(name, "config.json").read_bytes())
        self._tokenizer = Tokenizer.from_file(str(_file(name, "tokenizer.json"))).compile()
        stored = safe_open(_file(name, "model.safetensors"), framework="numpy")
        self._words = stored.get_slice(_WORDS)  # four fifths of the file, and few of its rows are ever read
        self._weights = {key: stored.get_tensor(key) for key in set(stored.keys()) - {_WORDS}}

    def embed(self, text: str) -> Array:
        """A long text is read in parts of equal length."""
        opening, *tokens, closing = self._tokenizer.encode(text, padding=None, truncation=None).ids
        parts = np.array_split(tokens, math.ceil(len(tokens) / _WINDOW) or 1)
        return np.asarray(np.mean([self._read([opening, *part.tolist(), closing]) for part in parts], axis=0))

    def _read(self, tokens: list[int]) -> Array:
        weights = self._weights
        states = np.concatenate([self._words[token : token + 1] for token in tokens], dtype=np.float32)
        states += weights["embeddings.position_embeddings.weight"][: len(tokens)]
        states += weights["embeddings.token_type_embeddings.weight"][0]
        states = self._normalize("embeddings", states)
        for number in range(self._config.num_hidden_layers):
            layer = f"encoder.layer.{number}"
            states = self._add(f"{layer}.attention.output", self._attend(layer, states), states)
            widened = _gelu(self._linear(f"{layer}.intermediate.dense", states))
            states = self._add(f"{layer}.output", widened, states)
        return np.asarray(states.mean(axis=0))

    def _attend(self, layer: str, states: Array) -> Array:
        by_head = (len(states), self._config.num_attention_heads, -1)
        query, key, value = (
            self._linear(f"{layer}.attention.self.{part}", states).reshape(by_head).swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        logits = query @ key.swapaxes(1, 2) / query.shape[-1] ** 0.5
        attention = np.exp(logits - logits.max(axis=-1, keepdims=True))
        attention /= attention.sum(axis=-1, keepdims=True)
        return np.asarray(attention @ value).swapaxes(0, 1).reshape(states.shape)

    def _add(self, name: str, inputs: Array, residual: Array) -> Array:
        return self._normalize(name, self._linear(f"{name}.dense", inputs) + residual)

    def _linear(self, name: str, inputs: Array) -> Array:
        return np.asarray(inputs @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"])

    def _normalize(self, name: str, states: Array) -> Array:
        spread = np.sqrt(states.var(axis=-1, keepdims=True) + self._config.layer_norm_eps)
        standard = (states - states.mean(axis=-1, keepdims=True)) / spread
        scale, shift = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return np.asarray(standard * scale + shift)


def load(name: str) -> LocalModel:
    try:
        return LocalModel(name)
    except (OSError, ValueError, SafetensorError) as error:
        raise SettingsError(
            f"Cannot load embedder.model {name} ({type(error).__name__}): "
            "it must be a BERT model with config.json, tokenizer.json and model.safetensors"
        ) from None


def _gelu(x: Array) -> Array:
    return np.asarray(0.5 * x * (1 + np.tanh(0.7978845608 * (x + 0.044715 * x * x * x))))


def _file(name: str, filename: str) -> Path:
    if Path(name).is_dir():
        return Path(name, filename)
    cached = try_to_load_from_cache(name, filename)
    return Path(cached if isinstance(cached, str) else hf_hub_download(name, filename))
