"""Two ways to change a picture's size, each rewritten as something that hardware does quickly."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class Resize(nn.Module):
    """`interpolate`, antialiased, as a matrix on each side. Its gradient is quick on any device."""

    matrix: Tensor

    def __init__(self, old: int, new: int, mode: str = "bilinear") -> None:
        super().__init__()
        matrix = F.interpolate(torch.eye(old)[None, None], (new, old), mode=mode, antialias=True)
        self.register_buffer("matrix", matrix[0, 0], persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        return self.matrix @ x @ self.matrix.T


class RepeatConv2d(nn.Module):
    """Repeat each pixel 2×2, then convolve with a 3×3 kernel, in 4/9 of the multiplications.

    Neighbouring taps see the same repeated pixel, so they add up to a 4×4 transposed kernel.
    """

    taps: Tensor

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(inputs, 9, outputs) / (27 * inputs) ** 0.5)
        pairs = (torch.eye(4, 3) + torch.eye(4, 3).roll(1, 0)).flip(1)
        self.register_buffer("taps", torch.kron(pairs, pairs), persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        kernel = torch.bmm(self.taps.expand(len(self.weight), -1, -1), self.weight)
        return F.conv_transpose2d(x, kernel.unflatten(1, (4, 4)).permute(0, 3, 1, 2), None, 2, 1)
