"""The networks of `fast-cgan`, made to learn as much as they can in a few minutes of a CPU.

Both work on a `canvas` of that many pixels a side, which may be smaller than the pictures.
"""

import math
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.parametrizations import spectral_norm

from cogan_lib.networks.frozen import FrozenFeatures
from cogan_lib.networks.resizing import RepeatConv2d, Resize

PATCHES = 3  # each critic gives this many verdicts a side


class _StyledNorm(nn.Module):
    """Batch norm whose scale and offset come from the noise and the label, then a leaky ReLU."""

    def __init__(self, channels: int, style_dim: int) -> None:
        super().__init__()
        self.norm = nn.BatchNorm2d(channels, affine=False)
        self.style = nn.Linear(style_dim, 2 * channels)
        self.style.weight.data *= 0.3

    def forward(self, x: Tensor, style: Tensor) -> Tensor:
        scale, offset = self.style(style)[..., None, None].chunk(2, dim=1)
        return F.leaky_relu(torch.addcmul(offset, self.norm(x), 1 + scale), 0.2)


class FastGenerator(nn.Module):
    def __init__(
        self, shape: Sequence[int], num_classes: int, *, canvas: int, width: int, latent_dim: int
    ) -> None:
        super().__init__()
        doublings = max(round(math.log2(canvas / 4)), 1)
        widths = [width * min(2**i, 4) for i in range(doublings, -1, -1)]
        self.side, self.canvas = math.ceil(canvas / 2**doublings), canvas
        # With a loud label, or a bias in the projection, G settles on one picture a class.
        self.label = nn.Embedding(num_classes, latent_dim)
        nn.init.normal_(self.label.weight, std=0.2)
        self.project = nn.Linear(latent_dim, self.side**2 * widths[0], bias=False)
        self.norms = nn.ModuleList(_StyledNorm(channels, 2 * latent_dim) for channels in widths)
        self.layers = nn.ModuleList(map(RepeatConv2d, widths, widths[1:]))
        self.layers.append(nn.Conv2d(width, shape[0], 3, padding=1))
        self.enlarge = Resize(canvas, shape[-1], "bicubic")

    def forward(self, z: Tensor, labels: Tensor) -> Tensor:
        style = torch.cat([z, self.label(labels)], dim=1)
        x = self.project(z).reshape(len(z), self.side, self.side, -1).permute(0, 3, 1, 2)
        for norm, layer in zip(self.norms, self.layers, strict=True):
            x = layer(norm(x, style))
        return self.enlarge(x[..., : self.canvas, : self.canvas].tanh()).clamp(-1, 1)


class _Critic(nn.Module):
    """A verdict on each patch: one logit that all classes share, plus one for the given class."""

    def __init__(self, channels: int, side: int, width: int, num_classes: int) -> None:
        super().__init__()
        convs, pixels = [], channels <= 3
        halvings = int(math.log2(side / PATCHES))
        for left in reversed(range(halvings)):
            outputs = width >> min(left, 2 if pixels else 1)
            convs.append(nn.Conv2d(channels, outputs, *((2, 2) if channels >= 96 else (4, 2, 1))))
            channels, side = outputs, side // 2
        if not convs:
            convs.append(nn.Conv2d(channels, width, 1))
        if not pixels:
            convs.append(nn.Conv2d(width, width, 3, padding=1))
        self.body = nn.Sequential()
        for conv in convs:
            self.body.extend([spectral_norm(conv), nn.LeakyReLU(0.2, inplace=True)])
        self.body.append(spectral_norm(nn.Conv2d(width, 1 + num_classes, side - PATCHES + 1)))

    def forward(self, x: Tensor, labels: Tensor) -> Tensor:
        logits = self.body(x).flatten(2)
        return logits[:, 0] + logits.take_along_dim(1 + labels[:, None, None], dim=1)[:, 0]


class FastDiscriminator(nn.Module):
    """Critics of the pixels and, as in Projected GAN, of a frozen network's features.

    Returns N×(verdicts + 1). The last column is a linear classifier's log-probability of the label.
    """

    def __init__(
        self, shape: Sequence[int], num_classes: int, *, canvas: int, width: int, features: bool
    ) -> None:
        super().__init__()
        self.shrink = Resize(shape[-1], canvas)
        self.critics = nn.ModuleList([_Critic(shape[0], canvas, width, num_classes)])
        self.frozen = FrozenFeatures(canvas) if features else None
        if self.frozen:
            self.critics.extend(_Critic(*size, width, num_classes) for size in self.frozen.sizes)
            self.classifier = nn.Linear(sum(size[0] for size in self.frozen.sizes), num_classes)
            nn.init.zeros_(self.classifier.weight)

    def calibrate(self, images: Tensor) -> None:
        """Training calls this once, on some real pictures."""
        if self.frozen:
            self.frozen.calibrate(self.shrink(images))

    def describe(self, images: Tensor) -> Tensor:
        """A vector for each picture, by which similar ones can be found."""
        if not self.frozen:
            raise ValueError("Choosing typical pictures needs the frozen features.")
        return self.frozen(self.shrink(images))[-1].mean(dim=(2, 3))

    def forward(self, images: Tensor, labels: Tensor) -> Tensor:
        pixels = self.shrink(images).contiguous(memory_format=torch.channels_last)
        features = self.frozen(pixels) if self.frozen else []
        pairs = zip(self.critics, [pixels, *features], strict=True)
        verdicts = torch.cat([critic(x, labels) for critic, x in pairs], dim=1)
        if not features:
            return F.pad(verdicts, (0, 1))
        classes = self.classifier(torch.cat([x.mean(dim=(2, 3)) for x in features], dim=1))
        return torch.cat([verdicts, classes.log_softmax(dim=1).gather(1, labels[:, None])], dim=1)
