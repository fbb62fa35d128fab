"""The networks that turn pictures into feature vectors. None of them takes part in training."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from cogan_lib import pretrained
from cogan_lib.data.dataset import Dataset
from cogan_lib.data.downloads import UnavailableError
from cogan_lib.files import atomic, data_home
from cogan_lib.metrics.digits import WEIGHTS, digit_classifier
from cogan_lib.progress import progress_bar
from cogan_lib.scales import resolve_scale
from cogan_lib.training.devices import pick_device

DINO = "vit_small_patch14_dinov2.lvd142m"
SIDE = 112


@dataclass(frozen=True)
class Judge:
    name: str
    network: Callable[[Tensor], Tensor]  # images in 0..1, on the CPU, to features
    version: str = ""  # without one, as for a judge defined in a cell, nothing is cached
    slow: bool = False

    @torch.no_grad()
    def __call__(self, images: Tensor) -> Tensor:
        """N×D features of uint8 images."""
        if images.dtype != torch.uint8:
            raise ValueError(f"A judge takes uint8 images, not {images.dtype}.")
        rows = []
        with progress_bar("Features", len(images), unit="image", disable=not self.slow) as bar:
            for batch in images.split(32 if self.slow else 256):
                rows.append(self.network(batch / 255).float().cpu())
                bar.update(len(batch))
        return torch.cat(rows)

    def cached(self, images: Tensor) -> Tensor:
        """The same, kept on disk under a name made from the pixels. For real data."""
        if not self.version:
            return self(images)
        digest = hashlib.sha256(repr((self.name, self.version, images.shape)).encode())
        digest.update(images.contiguous().numpy().data)
        path = data_home() / "features" / f"{digest.hexdigest()[:24]}.npy"
        if not path.exists():
            with atomic(path) as partial:
                np.save(partial, self(images).numpy())
        return torch.from_numpy(np.load(path))


@cache
def _timm_judge(name: str) -> Judge:
    import timm

    config = timm.get_pretrained_cfg(name) if timm.is_model(name) else None
    if config is None or not (config.hf_hub_id or "").startswith("timm/"):
        raise ValueError(f'No feature network {name!r}. Use "digits", "random" or a timm model.')
    full_name = str(config.hf_hub_id).removeprefix("timm/")
    options: dict[str, Any] = {"num_classes": 0}
    side = SIDE
    if name.startswith("vit_"):  # a transformer must be told the size
        options["img_size"] = SIDE
    elif config.fixed_input_size:
        side = config.input_size[-1]
    model = pretrained.frozen_network(full_name, **options).to(pick_device())
    mean, sd = (torch.tensor(values)[:, None, None] for values in (config.mean, config.std))

    def network(images: Tensor) -> Tensor:
        resized = F.interpolate(images, side, mode="bicubic", antialias=images.shape[-1] > side)
        return model(((resized - mean) / sd).to(pick_device()))

    return Judge(
        f"{'DINOv2-small' if name == DINO else name} at {side} px",
        network,
        pretrained.weights_file(full_name).parent.name,
        slow=True,
    )


def _random_judge() -> Judge:
    rng = np.random.RandomState(0)  # NumPy's old generator never changes its stream
    shapes = [(16, 3, 4, 4), (32, 16, 4, 4), (64, 32, 4, 4)]
    kernels = [torch.tensor(rng.normal(0, (2 / np.prod(s[1:])) ** 0.5, s)).float() for s in shapes]

    def network(images: Tensor) -> Tensor:
        x = F.interpolate(images.expand(-1, 3, -1, -1), 32, mode="bilinear", antialias=True) * 2 - 1
        for kernel in kernels:
            x = F.conv2d(x, kernel, stride=2, padding=1).relu()
        return 10 * x.mean(dim=(2, 3))

    return Judge("an untrained random network", network)


def judge_for(data: Dataset, name: str = "auto", scale: str | None = None) -> Judge:
    """Name "digits", "random" or a timm model. With "auto", the judge's `name` says which."""
    if name == "digits" or (
        name == "auto" and data.name.removeprefix("stacked ") in ("MNIST", "digits")
    ):
        version = hashlib.sha256(WEIGHTS.read_bytes()).hexdigest()
        return Judge("our digit classifier", digit_classifier().features, version)
    if name == "random" or (name == "auto" and resolve_scale(scale) == "smoke"):
        return _random_judge()
    try:
        return _timm_judge(DINO if name == "auto" else name)
    except UnavailableError:
        if name != "auto":
            raise
        return _random_judge()
