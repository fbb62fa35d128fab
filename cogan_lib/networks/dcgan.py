"""DCGAN's networks for images, which in three dimensions are 3D-GAN's, and a second generator.

`shape` is one sample's: (channels, size, size) or (1, size, size, size). At 64 px, `width=128`
gives the co-operative paper's 1024/512/256/128 channels, and `width=64` gives 3D-GAN's.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from cogan_lib.layers import LabelPlane

# By the number of spatial axes.
CONV = {2: nn.Conv2d, 3: nn.Conv3d}
CONV_TRANSPOSE = {2: nn.ConvTranspose2d, 3: nn.ConvTranspose3d}
BATCH_NORM = {2: nn.BatchNorm2d, 3: nn.BatchNorm3d}


def _widths(size: int, width: int) -> list[int]:
    """Channels at each resolution below the sample's own, from fine to coarse."""
    if size < 8:
        raise ValueError(f"The DCGAN networks need samples of size 8 or more, not {size}.")
    return [width * 2**i for i in range(round(math.log2(size / 4)))]


def _dcgan_init(layer: nn.Module) -> None:
    if isinstance(layer, nn.Linear | nn.modules.conv._ConvNd):
        nn.init.normal_(layer.weight, std=0.02)
        if layer.bias is not None:
            nn.init.zeros_(layer.bias)
    elif isinstance(layer, nn.Embedding):  # as loud as the noise, it would let G ignore the noise
        nn.init.normal_(layer.weight, std=0.02)


class DcganGenerator(nn.Module):
    """Doubles the resolution with transposed convolutions. Images end in tanh, voxels in a sigmoid.

    With `heads=k` it is k generators that share all layers but the last, and returns k batches.
    With `num_classes`, a label's learned vector joins the noise.
    """

    def __init__(
        self,
        shape: Sequence[int] = (3, 64, 64),
        *,
        width: int = 128,
        latent_dim: int = 100,
        num_classes: int = 0,
        heads: int = 1,
        extra_kernel: int = 0,
    ) -> None:
        super().__init__()
        self.dims, self.size, self.heads = len(shape) - 1, shape[-1], heads
        self.extra_kernel = extra_kernel  # pixels added to each side of every kernel
        widths = _widths(self.size, width)[::-1]
        start = (widths[0], *[math.ceil(self.size / 2 ** len(widths))] * self.dims)
        self.label = nn.Embedding(num_classes, latent_dim) if num_classes else None
        self.body = nn.Sequential(
            nn.Linear(latent_dim * (2 if num_classes else 1), math.prod(start), bias=False),
            nn.Unflatten(1, start),
        )
        for inputs, outputs in zip(widths, [*widths[1:], heads * shape[0]], strict=True):
            self.body.extend([BATCH_NORM[self.dims](inputs), nn.ReLU(inplace=True)])
            self.body.extend(self.doubling(inputs, outputs))
        self.body.append(nn.Tanh() if self.dims == 2 else nn.Sigmoid())
        self.apply(_dcgan_init)

    def doubling(self, inputs: int, outputs: int) -> list[nn.Module]:
        extra = self.extra_kernel
        return [CONV_TRANSPOSE[self.dims](inputs, outputs, 4 + 2 * extra, 2, 1 + extra)]

    def forward(self, z: Tensor, labels: Tensor | None = None) -> Tensor | Sequence[Tensor]:
        if self.label is not None:
            z = torch.cat([z, self.label(labels)], dim=1)
        samples = self.body(z)[(..., *[slice(self.size)] * self.dims)]
        return samples if self.heads == 1 else samples.chunk(self.heads, dim=1)


class ResizeGenerator(DcganGenerator):
    """Doubles the resolution by repeating pixels, then smooths with an ordinary convolution."""

    def doubling(self, inputs: int, outputs: int) -> list[nn.Module]:
        conv = CONV[self.dims](inputs, outputs, 3 + 2 * self.extra_kernel, 1, 1 + self.extra_kernel)
        return [nn.Upsample(scale_factor=2), conv]


class DcganDiscriminator(nn.Module):
    """The generator's mirror image. Returns N logits, or N×outputs for MAD-GAN."""

    def __init__(
        self,
        shape: Sequence[int] = (3, 64, 64),
        *,
        width: int = 128,
        num_classes: int = 0,
        outputs: int = 1,
    ) -> None:
        super().__init__()
        dims, size = len(shape) - 1, shape[-1]
        widths = _widths(size, width)
        self.label = LabelPlane(num_classes, size) if num_classes else None
        self.body = nn.Sequential(
            CONV[dims](shape[0] + bool(num_classes), width, 4, 2, 1),
            nn.LeakyReLU(0.2, inplace=True),
        )
        for inputs in widths[:-1]:
            self.body.append(CONV[dims](inputs, 2 * inputs, 4, 2, 1, bias=False))
            self.body.extend([BATCH_NORM[dims](2 * inputs), nn.LeakyReLU(0.2, inplace=True)])
        features = widths[-1] * (size // 2 ** len(widths)) ** dims
        self.body.extend([nn.Flatten(), nn.Linear(features, outputs)])
        self.apply(_dcgan_init)

    def forward(self, samples: Tensor, labels: Tensor | None = None) -> Tensor:
        if self.label is not None:
            plane = self.label(labels)
            if samples.ndim == 5:  # the same plane at every depth of a voxel grid
                plane = plane.unsqueeze(2).expand_as(samples[:, :1])
            samples = torch.cat([samples, plane], dim=1)
        return self.body(samples).squeeze(1)
