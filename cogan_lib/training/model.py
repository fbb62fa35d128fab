"""Trained generators, ready to sample."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from cogan_lib import networks
from cogan_lib.data.dataset import decode
from cogan_lib.methods import Team
from cogan_lib.training import store
from cogan_lib.training.devices import pick_device
from cogan_lib.training.recipe import OWN_CODE, Network, build

Labels = str | int | Sequence[str | int] | Tensor | None
MAX_SAMPLE_VALUES = 2**33


def draw_noise(count: int, dim: int, kind: str, seed: int | Sequence[int]) -> Tensor:
    """The same on every device, and a longer draw starts with a shorter one."""
    rng = np.random.default_rng(seed)
    z = rng.standard_normal((count, dim)) if kind == "normal" else rng.uniform(-1, 1, (count, dim))
    return torch.from_numpy(z).float()


@torch.no_grad()
def predict(team: Team, z: Tensor, labels: Tensor | None) -> Tensor:
    """k×N samples on the CPU, using batch norm's stored statistics as MATLAB's `predict` does."""
    device, training = next(team.parameters()).device, team.training
    team.eval()
    batches = team(z.to(device), None if labels is None else labels.to(device))
    team.train(training)
    return torch.stack(batches).cpu().contiguous()


class Model:
    """The generators in a saved file. Pass `generators` if they are your own code."""

    def __init__(
        self, path: str | Path, generators: Network | Sequence[Network] | None = None
    ) -> None:
        self.card, tensors = store.read(Path(path), "generators")
        self.settings = self.card["settings"]
        self.step: int = self.card["step"]
        self.classes: list[str] = self.card["data"]["classes"]
        self._weights = tensors["generators"]
        one = callable(generators) and not isinstance(generators, nn.ModuleList)
        self._given: Sequence[Network] | None = [generators] if one else generators  # type: ignore[list-item,assignment]

    def __repr__(self) -> str:
        return f"<{self.settings['name']} on {self.card['title']}, step {self.step:,}>"

    @cached_property
    def generators(self) -> Team:
        """The networks, in evaluation mode."""
        if not self._weights:
            raise ValueError(f"{self} was saved without weights, so it can't draw new samples.")
        with torch.random.fork_rng(devices=[]):
            given = self._given
            team = Team(map(build, given) if given else map(_rebuild, self.settings["generators"]))
        try:
            team.load_state_dict(self._weights)
        except RuntimeError as error:
            raise ValueError(f"These generators don't match the saved ones. {error}") from None
        return team.to(pick_device()).eval()

    def noise(self, count: int, seed: int = 0) -> Tensor:
        """`count` latent vectors, of the kind that the generators were trained on."""
        if seed < 0:
            raise ValueError(f"A seed is 0 or more, not {seed}.")
        return draw_noise(count, self.settings["latent_dim"], self.settings["latent"], seed)

    def labels(self, count: int, label: Labels = None) -> Tensor | None:
        """Class numbers from one name or number, or one for each sample. By default they cycle."""
        if not self.settings["conditional"]:
            if label is not None:
                raise ValueError(f"{self} was trained without labels, so it can't draw a class.")
            return None
        if label is None:
            return torch.arange(count) % len(self.classes)
        numbers = {key: i for i, name in enumerate(self.classes) for key in (name, i)}
        wanted = label.tolist() if hasattr(label, "tolist") else label
        each = [wanted] * count if isinstance(wanted, str | int) else list(wanted)
        if unknown := [key for key in each if key not in numbers]:
            raise ValueError(
                f"No class {unknown[0]!r}. The classes are: {', '.join(self.classes)}."
            )
        if len(each) != count:
            raise ValueError(f"{count} samples need one label or {count}, not {len(each)}.")
        return torch.tensor([numbers[key] for key in each])

    def generate(self, z: Tensor, label: Labels = None) -> Tensor:
        """Every generator's raw answer to your own z: k×N×…, with images in -1..1."""
        labels = self.labels(len(z), label)
        return torch.cat([batch for _, batch in self._in_chunks(z, labels)], dim=1)

    def sample(
        self,
        count: int,
        label: Labels = None,
        seed: int = 0,
        generator: int | None = None,
    ) -> Tensor:
        """Samples stored like the data (uint8 for images), each from a generator picked at random.

        `generator` keeps to one, counted from 0. Sample i is the same whatever `count` is.
        """
        limit = MAX_SAMPLE_VALUES // max(math.prod(self.card["data"]["shape"]), 1024)
        if not 1 <= count <= limit:
            raise ValueError(f"count must be from 1 to {limit:,}, not {count:,}.")
        z, labels = self.noise(count, seed), self.labels(count, label)
        lots = torch.from_numpy(np.random.default_rng([seed, 1]).random(count))
        samples = []
        for rows, batch in self._in_chunks(z, labels):
            if generator is None:
                picks = (lots[rows] * len(batch)).long()
                samples.append(decode(batch[picks, torch.arange(len(picks))]))
            elif 0 <= generator < len(batch):
                samples.append(decode(batch[generator]))
            else:
                raise ValueError(f"generator must be from 0 to {len(batch) - 1}, not {generator}.")
        return torch.cat(samples)

    def _in_chunks(self, z: Tensor, labels: Tensor | None) -> Iterator[tuple[Tensor, Tensor]]:
        """Always the same batch size, since rounding inside a convolution can depend on it."""
        size = min(max(2**17 // math.prod(self.card["data"]["shape"]), 1), 512)
        for rows in torch.arange(len(z)).split(size):
            padded = rows[torch.arange(size) % len(rows)]
            batch = predict(self.generators, z[padded], None if labels is None else labels[padded])
            yield rows, batch[:, : len(rows)]

    def export(self, path: str | Path) -> Path:
        """Save the generators alone, as one file that `load` opens. It never replaces a file."""
        if (path := Path(path)).exists():
            raise FileExistsError(f"{path} already exists. Choose another name.")
        store.write(path, self.card, store.prefixed("generators", self.generators.state_dict()))
        return path


def _rebuild(description: store.Card) -> nn.Module:
    options = dict(description)
    name = options.pop("class", None)
    if name not in networks.__all__:
        raise ValueError(
            f"The generator {name or options[OWN_CODE]} isn't part of cogan_lib, and saved files "
            "hold no code. Pass it in: load(path, generators=[YourGenerator()])."
        )
    return getattr(networks, name)(*options.pop("arguments", ()), **options)
