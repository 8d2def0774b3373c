"""Repacks a SmolLM checkpoint for `llama-quantize`. Its matrices stay bfloat16, so PyTorch is not needed."""

import argparse
import json
from pathlib import Path

import numpy as np
from gguf import (
    MODEL_ARCH_NAMES,
    GGMLQuantizationType,
    GGUFValueType,
    GGUFWriter,
    Keys,
    SpecialVocab,
    TensorNameMap,
    TokenType,
    dequantize,
)
from gguf.utility import SafetensorsLocal
from huggingface_hub import snapshot_download

BF16 = GGMLQuantizationType.BF16
ARCHITECTURES = {name: architecture for architecture, name in MODEL_ARCH_NAMES.items()}
PRE_TOKENIZERS = {"llama": "smollm", "smollm3": "smaug-bpe"}  # llama.cpp's names, by model_type
HYPERPARAMETERS = {
    "hidden_size": Keys.LLM.EMBEDDING_LENGTH,
    "intermediate_size": Keys.LLM.FEED_FORWARD_LENGTH,
    "max_position_embeddings": Keys.LLM.CONTEXT_LENGTH,
    "num_attention_heads": Keys.Attention.HEAD_COUNT,
    "num_hidden_layers": Keys.LLM.BLOCK_COUNT,
    "num_key_value_heads": Keys.Attention.HEAD_COUNT_KV,
    "rms_norm_eps": Keys.Attention.LAYERNORM_RMS_EPS,
    "rope_theta": Keys.Rope.FREQ_BASE,
}
FRACTIONAL = {"rms_norm_eps", "rope_theta"}


class Checkpoint:
    def __init__(self, folder):
        self.folder = folder
        self.config = json.loads((folder / "config.json").read_bytes())
        self.family = self.config["model_type"]

    def hyperparameters(self):
        for field, key in HYPERPARAMETERS.items():
            kind = GGUFValueType.FLOAT32 if field in FRACTIONAL else GGUFValueType.UINT32
            yield key.format(arch=self.family), self.config[field], kind

    def vocabulary(self):
        """Each token's text, and each one's type."""
        tokenizer = json.loads((self.folder / "tokenizer.json").read_bytes())
        size = self.config["vocab_size"]
        texts, types = [""] * size, [TokenType.NORMAL] * size
        for text, number in tokenizer["model"]["vocab"].items():
            texts[number] = text
        for added in tokenizer["added_tokens"]:
            texts[added["id"]] = added["content"]
            types[added["id"]] = TokenType.CONTROL if added["special"] else TokenType.USER_DEFINED
        return texts, types

    def tensors(self):
        """Each one's name in llama.cpp, its values or bytes, and the type of those bytes."""
        names = TensorNameMap(ARCHITECTURES[self.family], self.config["num_hidden_layers"])
        for file in sorted(self.folder.glob("*.safetensors")):
            for source, tensor in SafetensorsLocal(file).tensors.items():
                if tensor.dtype != BF16.name:
                    raise SystemExit(f"{source} is {tensor.dtype}, and only {BF16.name} is read.")
                name = names[source.removesuffix(".weight")]
                rows = tensor.mmap_bytes().reshape(*tensor.shape[:-1], -1)
                if rows.ndim == 1:  # llama.cpp wants its norms in float32
                    yield f"{name}.weight", dequantize(rows, BF16), None
                    continue
                if name.endswith((".attn_q", ".attn_k")):
                    rows = rows[self._rotary_order(len(rows))]
                yield f"{name}.weight", rows, BF16

    def _rotary_order(self, count):
        """In a head of 8 rows, 0 4 1 5 2 6 3 7: llama.cpp wants the two that rotate together side by side."""
        size = self.config["hidden_size"] // self.config["num_attention_heads"]
        head, place = np.divmod(np.arange(count), size)
        return head * size + place // 2 + place % 2 * (size // 2)


def write(checkpoint, target):
    file = GGUFWriter(target, checkpoint.family)
    for entry in checkpoint.hyperparameters():
        file.add_key_value(*entry)
    texts, types = checkpoint.vocabulary()
    file.add_tokenizer_model("gpt2")
    file.add_tokenizer_pre(PRE_TOKENIZERS[checkpoint.family])
    file.add_token_list(texts)
    file.add_token_types(types)
    SpecialVocab(checkpoint.folder, load_merges=True).add_to_gguf(file, quiet=True)  # and the chat template
    for name, values, kind in checkpoint.tensors():
        file.add_tensor(name, values, raw_dtype=kind)
    file.write_header_to_file()
    file.write_kv_data_to_file()
    file.write_tensors_to_file()
    file.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="its name on Hugging Face")
    parser.add_argument("target", type=Path)
    parser.add_argument("--revision", help="default: the latest")
    chosen = parser.parse_args()
    wanted = ["config.json", "*token*.json", "chat_template.jinja", "model*.safetensors"]
    download = snapshot_download(chosen.model, revision=chosen.revision, allow_patterns=wanted)
    write(Checkpoint(Path(download)), chosen.target)
