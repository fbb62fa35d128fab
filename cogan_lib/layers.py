"""The MATLAB layers that PyTorch has no exact twin for."""

import math

import torch.nn.functional as F
from torch import Tensor, nn


def feature2image(x: Tensor, size: tuple[int, int, int]) -> Tensor:
    """Turn N×(h·w·c) features into N×c×h×w images, filling them as MATLAB's `reshape` does.

    MATLAB counts down each column first, so feature `row + h·col + h·w·channel` lands at
    `[channel, row, col]`.
    """
    h, w, c = size
    if x.ndim != 2 or x.shape[1] != h * w * c:
        raise ValueError(f"A {h}×{w}×{c} image needs N×{h * w * c} features, not {tuple(x.shape)}.")
    return x.reshape(len(x), c, w, h).transpose(2, 3)


class Feature2Image(nn.Module):
    """`feature2image` as a layer."""

    def __init__(self, size: tuple[int, int, int]) -> None:
        super().__init__()
        self.size = size

    def forward(self, x: Tensor) -> Tensor:
        return feature2image(x, self.size)

    def extra_repr(self) -> str:
        return "×".join(map(str, self.size))


class LabelPlane(nn.Sequential):
    """Class numbers, counted from 0, to one learned size×size image channel each."""

    def __init__(self, num_classes: int, size: int, embedding_dim: int = 50) -> None:
        super().__init__(
            nn.Embedding(num_classes, embedding_dim),
            nn.Linear(embedding_dim, size * size),
            Feature2Image((size, size, 1)),
        )


def same_padding(length: int, kernel: int, stride: int) -> tuple[int, int]:
    """Zeros before and after one axis for `Padding="same"`. An odd one out goes after."""
    total = max((math.ceil(length / stride) - 1) * stride + kernel - length, 0)
    return total // 2, total - total // 2


class SameConv2d(nn.Conv2d):
    """`convolution2dLayer` with `Padding="same"`: a side of n becomes ceil(n / stride)."""

    def __init__(self, inputs: int, outputs: int, kernel_size: int, stride: int = 1) -> None:
        super().__init__(inputs, outputs, kernel_size, stride)

    def forward(self, x: Tensor) -> Tensor:
        top, bottom = same_padding(x.shape[-2], self.kernel_size[0], self.stride[0])
        left, right = same_padding(x.shape[-1], self.kernel_size[1], self.stride[1])
        return super().forward(F.pad(x, (left, right, top, bottom)))


class SameConvTranspose2d(nn.ConvTranspose2d):
    """`transposedConv2dLayer` with `Cropping="same"`: a side of n becomes n · stride."""

    def __init__(self, inputs: int, outputs: int, kernel_size: int, stride: int = 1) -> None:
        # PyTorch's `padding` crops both ends alike; `forward` takes the odd pixel off the far end.
        super().__init__(inputs, outputs, kernel_size, stride, (kernel_size - stride) // 2)

    def forward(self, x: Tensor) -> Tensor:  # type: ignore[override]
        odd = (self.kernel_size[0] - self.stride[0]) % 2
        return F.pad(super().forward(x), (0, -odd, 0, -odd))  # unlike a slice, keeps the layout


def matlab_init(layer: nn.Module) -> None:
    """Give one layer MATLAB's initial values. Use as `network.apply(matlab_init)`."""
    if isinstance(layer, nn.Linear | nn.Conv2d | nn.ConvTranspose2d):
        nn.init.xavier_uniform_(layer.weight)  # PyTorch's name for Glorot
        if layer.bias is not None:
            nn.init.zeros_(layer.bias)
    elif isinstance(layer, nn.Embedding):
        nn.init.normal_(layer.weight, std=0.01)
