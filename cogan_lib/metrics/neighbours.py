"""Samples that repeat each other, or the training set.

These compare thumbnails, because a feature network finds all poor samples alike.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from cogan_lib.metrics.distances import neighbour_radii, require


def _thumbnails(images: Tensor) -> Tensor:
    """Scaled so that the distance between two is their root-mean-square difference, in 0..1."""
    small = torch.cat(
        [F.adaptive_avg_pool2d(part / 255, 16).flatten(1) for part in images.split(1024)]
    )
    return (small - 0.5) / small.shape[1] ** 0.5


def duplicate_radius(real: Tensor) -> float:
    """The distance within which just 1% of these real images have another of them."""
    require(50, "Calibrating near-duplicates", real)
    radius = float(neighbour_radii(_thumbnails(real), 1).quantile(0.01))
    return max(radius, 1 / 255)  # even if the real set repeats itself, exact copies must count


def near_duplicates(images: Tensor, radius: float) -> Tensor:
    """For each image, whether another lies within `radius`: the boxes of the paper's figure 6."""
    require(2, "Finding near-duplicates", images)
    return neighbour_radii(_thumbnails(images), 1) < radius


def nearest_neighbours(images: Tensor, real: Tensor) -> tuple[Tensor, Tensor]:
    """Each image's distance to the closest real one or its mirror image, and that one's index."""
    queries = _thumbnails(torch.cat([images, images.flip(3)]))
    best, rows = torch.full((len(queries),), torch.inf), torch.zeros(len(queries), dtype=torch.long)
    for start in range(0, len(real), 1024):
        distance, row = torch.cdist(queries, _thumbnails(real[start : start + 1024])).min(dim=1)
        best, rows = best.minimum(distance), torch.where(distance < best, row + start, rows)
    distances, mirrored = best.reshape(2, -1).min(dim=0)
    return distances, rows.reshape(2, -1).gather(0, mirrored[None])[0]
