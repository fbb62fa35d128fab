"""A small digit classifier of our own. `notebooks/recorded/record.py digits` trains its weights."""

from functools import cache
from pathlib import Path

import torch.nn.functional as F
from safetensors.torch import load_file
from torch import Tensor, nn

WEIGHTS = Path(__file__).with_suffix(".safetensors")


class DigitClassifier(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential(
            *[nn.Conv2d(1, 16, 5, 2, 2), nn.ReLU(), nn.Conv2d(16, 32, 5, 2, 2), nn.ReLU()],
            *[nn.Flatten(), nn.Linear(32 * 7 * 7, 64), nn.ReLU()],
        )
        self.head = nn.Linear(64, 10)

    def features(self, images: Tensor) -> Tensor:
        """64 features for each channel of images in 0..1, so a stack of three digits has 192."""
        digits = F.interpolate(images, 28, mode="bilinear", antialias=True).reshape(-1, 1, 28, 28)
        return self.body(digits).reshape(len(images), -1)

    def forward(self, images: Tensor) -> Tensor:
        """N×channels×10 logits."""
        return self.head(self.features(images).unflatten(1, (-1, 64)))


@cache
def digit_classifier() -> DigitClassifier:
    network = DigitClassifier()
    network.load_state_dict(load_file(WEIGHTS))
    return network.eval().requires_grad_(False)
