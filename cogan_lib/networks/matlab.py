"""The networks of MathWorks' GAN and conditional GAN examples.

The defaults are MATLAB's. `width` is its `numFilters` and scales every layer. Halving `size`
removes the widest stage.
"""

import math

import torch
from torch import Tensor, nn

from cogan_lib.layers import (
    Feature2Image,
    LabelPlane,
    SameConv2d,
    SameConvTranspose2d,
    matlab_init,
)

KERNEL = 5
MIN_SIZE = 12


def _plan(size: int, width: int) -> tuple[int, list[int]]:
    """The side of G's projection, and the channels that enter each doubling."""
    if size < MIN_SIZE:
        raise ValueError(f"The MATLAB networks need images of {MIN_SIZE} px or more, not {size}.")
    doublings = round(math.log2(size / 8))
    side = math.ceil(size / 2**doublings) - (KERNEL - 1)
    return side, [width * 2**i for i in reversed(range(doublings))]


def _projection(latent_dim: int, side: int, depth: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(latent_dim, side * side * depth), Feature2Image((side, side, depth))
    )


def _generator_body(depth: int, widths: list[int], channels: int) -> nn.Sequential:
    layers: list[nn.Module] = [nn.ConvTranspose2d(depth, widths[0], KERNEL)]
    for inputs, outputs in zip(widths, [*widths[1:], channels], strict=True):
        layers += [nn.BatchNorm2d(inputs), nn.ReLU(inplace=True)]
        layers += [SameConvTranspose2d(inputs, outputs, KERNEL, stride=2)]
    return nn.Sequential(*layers, nn.Tanh())


def _discriminator_body(channels: int, width: int, size: int) -> nn.Sequential:
    halvings = len(_plan(size, width)[1]) + 1
    layers = [SameConv2d(channels, width, KERNEL, stride=2), nn.LeakyReLU(0.2, inplace=True)]
    for _ in range(halvings - 1):
        layers += [SameConv2d(width, 2 * width, KERNEL, stride=2), nn.BatchNorm2d(2 * width)]
        layers += [nn.LeakyReLU(0.2, inplace=True)]
        width *= 2
    return nn.Sequential(*layers, nn.Conv2d(width, 1, math.ceil(size / 2**halvings)))


class GanGenerator(nn.Module):
    """N×latent_dim noise to N×channels×size×size images in -1..1."""

    def __init__(
        self, *, width: int = 64, size: int = 64, channels: int = 3, latent_dim: int = 100
    ) -> None:
        super().__init__()
        side, widths = _plan(size, width)
        self.size = size
        self.project = _projection(latent_dim, side, 2 * widths[0])
        self.body = _generator_body(2 * widths[0], widths, channels)
        self.apply(matlab_init)

    def forward(self, z: Tensor) -> Tensor:
        # Doubling overshoots a size such as 100, so trim. At 64 px this trims nothing.
        return self.body(self.project(z))[..., : self.size, : self.size]


class CganGenerator(nn.Module):
    """Noise and N class numbers to N×channels×size×size images in -1..1."""

    def __init__(
        self,
        num_classes: int,
        *,
        width: int = 64,
        size: int = 64,
        channels: int = 3,
        latent_dim: int = 100,
        embedding_dim: int = 50,
    ) -> None:
        super().__init__()
        side, widths = _plan(size, width)
        self.size = size
        self.project = _projection(latent_dim, side, 4 * widths[0])
        self.label = LabelPlane(num_classes, side, embedding_dim)
        self.body = _generator_body(4 * widths[0] + 1, widths, channels)
        self.apply(matlab_init)

    def forward(self, z: Tensor, labels: Tensor) -> Tensor:
        joined = torch.cat([self.project(z), self.label(labels)], dim=1)
        return self.body(joined)[..., : self.size, : self.size]


class GanDiscriminator(nn.Module):
    """Images to N logits. MATLAB's closing sigmoid is left to the loss."""

    def __init__(
        self, *, width: int = 64, size: int = 64, channels: int = 3, dropout: float = 0.5
    ) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.body = _discriminator_body(channels, width, size)
        self.apply(matlab_init)

    def forward(self, images: Tensor) -> Tensor:
        return self.body(self.dropout(images)).flatten()


class CganDiscriminator(nn.Module):
    """Images and their class numbers to N logits."""

    def __init__(
        self,
        num_classes: int,
        *,
        width: int = 64,
        size: int = 64,
        channels: int = 3,
        dropout: float = 0.75,
        embedding_dim: int = 50,
    ) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.label = LabelPlane(num_classes, size, embedding_dim)
        self.body = _discriminator_body(channels + 1, width, size)
        self.apply(matlab_init)

    def forward(self, images: Tensor, labels: Tensor) -> Tensor:
        joined = torch.cat([self.dropout(images), self.label(labels)], dim=1)
        return self.body(joined).flatten()
