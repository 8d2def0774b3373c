"""The weights, and their file: a NumPy archive of plain arrays."""

import io
import zipfile
import zlib
from dataclasses import dataclass, fields
from functools import cache, cached_property
from importlib.resources import files
from pathlib import Path

import numpy as np

from insight_core.base.files import digest
from insight_core.base.messages.model import Message
from insight_core.threads.arrays import Floats
from insight_core.threads.network import Choices, Network, softmax
from insight_core.threads.overlap import RARITY_BUCKETS
from insight_core.threads.shortlist import Shortlister

WEIGHTS_FILE = "weights.npz"
_FORMAT = 1  # goes up when a feature changes its meaning, so that older tuned weights are refused
# What zipfile, zlib and NumPy raise on damaged input. RuntimeError is a flipped "encrypted" bit.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, LookupError, ValueError)


@dataclass(frozen=True, eq=False)
class LinkModel:
    rarity: Floats  # of terms, by checksum bucket
    screen: Network  # shortlists parents
    judges: tuple[Network, ...]  # choose from the shortlist, by their mean score

    @staticmethod
    @cache
    def shipped() -> LinkModel:
        return LinkModel.from_bytes((files("insight_core.threads") / WEIGHTS_FILE).read_bytes())

    @staticmethod
    def load(path: Path | str) -> LinkModel:
        """Raises ValueError if the file is damaged, or was made for other features."""
        return LinkModel.from_bytes(Path(path).read_bytes())

    @staticmethod
    def from_bytes(content: bytes) -> LinkModel:
        try:
            model = _from_arrays(_unpack(content))
            model._try_out()
        except _DAMAGE as error:
            raise ValueError(f"not usable as reply-link weights: {error}") from error
        return model

    def to_bytes(self) -> bytes:
        """Equal weights give equal bytes."""
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive:
            for name, array in self._arrays().items():
                member = io.BytesIO()
                np.save(member, array, allow_pickle=False)
                archive.writestr(zipfile.ZipInfo(f"{name}.npy"), member.getvalue(), zipfile.ZIP_DEFLATED)
        return content.getvalue()

    @cached_property
    def version(self) -> str:
        content = b"".join(array.tobytes() for array in self._arrays().values())
        return digest(content)[:12]

    def probabilities(self, shortlisted: Choices) -> Floats:
        return softmax(np.mean([judge.activate(shortlisted).scores for judge in self.judges], axis=0))

    def _arrays(self) -> dict[str, Floats]:
        arrays = {"header": np.array([_FORMAT, len(self.judges)], np.float32), "rarity": self.rarity}
        networks = {"screen": self.screen} | {f"judge{n}": judge for n, judge in enumerate(self.judges)}
        for prefix, network in networks.items():
            arrays |= {f"{prefix}.{name}": array for name, array in network.arrays().items()}
        return arrays

    def _try_out(self) -> None:
        """Arrays of the wrong shape should fail on loading, not in the middle of a chat."""
        for shortlist in Shortlister(self.rarity, self.screen).extend([Message(0, "", 0, "", "", "")]):
            self.probabilities(shortlist.choices)


def _unpack(content: bytes) -> dict[str, Floats]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        # Reading a member whole verifies its checksum before NumPy parses it.
        members = {name.removesuffix(".npy"): archive.read(name) for name in archive.namelist()}
    return {name: np.load(io.BytesIO(member), allow_pickle=False) for name, member in members.items()}


def _from_arrays(arrays: dict[str, Floats]) -> LinkModel:
    def network(prefix: str) -> Network:
        return Network(**{field.name: arrays[f"{prefix}.{field.name}"] for field in fields(Network)})

    if not all(array.dtype == np.float32 and np.isfinite(array).all() for array in arrays.values()):
        raise ValueError("some weights are not finite 32-bit numbers")
    if arrays["header"].shape != (2,) or arrays["rarity"].shape != (RARITY_BUCKETS,):
        raise ValueError("an array has the wrong shape")
    file_format, judges = map(int, arrays["header"])
    if file_format != _FORMAT or judges < 1:
        raise ValueError("they were made for another version")
    return LinkModel(arrays["rarity"], network("screen"), tuple(network(f"judge{n}") for n in range(judges)))
