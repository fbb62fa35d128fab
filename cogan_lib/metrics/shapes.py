"""Metrics for voxel grids."""

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from cogan_lib.metrics.distances import require


def iou(first: Tensor, second: Tensor) -> Tensor:
    """Intersection over union of every grid in `first` with every grid in `second`."""

    def block(a: Tensor, b: Tensor) -> Tensor:
        both = a @ b.T
        return both / (a.sum(dim=1)[:, None] + b.sum(dim=1) - both).clamp(min=1)

    rows = (part.flatten(1).float() for part in first.split(128))
    return torch.cat(
        [torch.cat([block(a, b.flatten(1).float()) for b in second.split(128)], 1) for a in rows]
    )


def stray_share(grids: Tensor) -> Tensor:
    """The share of each grid's voxels outside its largest piece. Corners count as touching."""
    shares = []
    for grid in grids[:, 0].numpy():
        sizes = np.bincount(ndimage.label(grid, np.ones((3, 3, 3)))[0].ravel())[1:]
        shares.append(1 - sizes.max() / sizes.sum() if len(sizes) else 1.0)  # empty is no shape
    return torch.tensor(shares)


def shape_scores(real: Tensor, fake: Tensor) -> dict[str, float]:
    """Coverage: the share of real shapes that are some sample's best match.

    Minimum matching distance: the mean over real shapes of 1 - IoU with the best sample.
    Recognisable: the share of samples that are nine tenths in one piece, and overlap some real
    shape better than the least typical quarter of the real shapes do.
    """
    require(20, "Matching shapes", real, fake)
    overlap = iou(real, fake)
    best, matched = overlap.max(dim=0)
    usual = iou(real, real).fill_diagonal_(0).max(dim=1).values.quantile(0.25)
    stray = stray_share(fake)
    return {
        "coverage": len(matched[best > 0].unique()) / len(real),
        "matching distance": float(1 - overlap.max(dim=1).values.mean()),
        "stray voxels": float(stray.mean()),
        "recognisable": float(((best > usual) & (stray <= 0.1)).float().mean()),
    }
