from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from insight_core.threads import LinkModel
from insight_core.threads.network import Choices, Network
from insight_core.threads.trainer import Examples, gradient


def test_weights_survive_a_round_trip(model: LinkModel, tmp_path: Path) -> None:
    path = tmp_path / "weights.npz"
    size = path.write_bytes(model.to_bytes())
    loaded = LinkModel.load(path)
    assert size < 1_000_000
    assert loaded.version == model.version
    assert loaded.to_bytes() == path.read_bytes()


def test_the_version_follows_the_weights(model: LinkModel) -> None:
    assert replace(model, rarity=np.sqrt(model.rarity)).version != model.version


def test_a_damaged_file_is_refused(model: LinkModel, tmp_path: Path) -> None:
    good = model.to_bytes()
    middle = len(good) // 2
    path = tmp_path / "weights.npz"
    for content in (b"", b"not weights", good[:middle], good[:middle] + bytes(8) + good[middle + 8 :]):
        path.write_bytes(content)
        with pytest.raises(ValueError, match="reply-link weights"):
            LinkModel.load(path)


def test_weights_that_could_not_link_are_refused(model: LinkModel) -> None:
    narrow = replace(model.screen, each_weights=model.screen.each_weights[1:])
    for unfit in (
        replace(model, screen=narrow),
        replace(model, judges=()),
        replace(model, rarity=model.rarity * np.nan),
    ):
        with pytest.raises(ValueError, match="reply-link weights"):
            LinkModel.from_bytes(unfit.to_bytes())


def test_the_gradient_is_the_slope_of_the_loss() -> None:
    rng = np.random.default_rng(0)
    choices = Choices(rng.normal(size=(3, 2)), rng.normal(size=(3, 4, 5)), np.ones((3, 4), bool))  # type: ignore[arg-type]
    parents = np.array([[0, 1, 0, 0], [0, 0, 1, 1], [0, 1, 1, 1]], bool)
    examples = Examples(choices, parents, np.array([0, 0, 0.3], np.float32))
    network = Network.untrained(choices, 8, rng)

    def loss(name: str, nudge: np.ndarray) -> float:
        chances = replace(network, **{name: getattr(network, name) + nudge}).probabilities(choices)
        as_opener, as_reply = np.log(chances[:, 0]), np.log((chances * parents).sum(axis=1))
        return -float(np.mean(examples.opens * as_opener + (1 - examples.opens) * as_reply))

    for name, slope in gradient(network, examples).items():
        nudge = rng.normal(size=slope.shape) * 1e-6
        assert (loss(name, nudge) - loss(name, -nudge)) / 2 == pytest.approx((slope * nudge).sum(), rel=1e-2)
