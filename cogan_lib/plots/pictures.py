"""Samples as arrays of pixels. Nothing here needs matplotlib."""

import math
from typing import BinaryIO

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from cogan_lib.data.dataset import decode
from cogan_lib.plots.voxels import render

MAX_PNG_SAMPLES = 10_000


def tile(samples: Tensor, columns: int) -> np.ndarray:
    """MATLAB's `imtile`: images or voxel grids, row by row, as one H×W×3 picture."""
    if samples.ndim not in (4, 5):
        raise ValueError("Points don't make a grid of pictures. Save them as .npy.")
    samples = samples.detach().cpu()
    samples = decode(samples) if samples.is_floating_point() else samples
    images = torch.stack([render(grid[0]) for grid in samples]) if samples.ndim == 5 else samples
    blanks = -len(images) % columns
    cells = F.pad(images.expand(-1, 3, -1, -1), (1, 1, 1, 1, 0, 0, 0, blanks), value=255)
    rows = cells.unflatten(0, (-1, columns)).permute(0, 3, 1, 4, 2)  # row, y, column, x, colour
    return rows.flatten(2, 3).flatten(0, 1).numpy()


def save_png(samples: Tensor, file: BinaryIO, period: int = 1) -> None:
    """A near-square grid, whose columns each keep to one class if classes cycle with `period`."""
    if len(samples) > MAX_PNG_SAMPLES:
        raise ValueError(f"A .png holds up to {MAX_PNG_SAMPLES:,} samples. Use .npy for more.")
    columns = min(period * math.ceil(math.sqrt(len(samples)) / period), len(samples))
    Image.fromarray(tile(samples, columns)).save(file, "png")
