"""Instance selection (DeVries et al., 2020): a short run does better on the easier pictures."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from cogan_lib.data.dataset import Dataset, encode

NEIGHBOURS, LEAST_A_CLASS, MAX_CANDIDATES = 20, 100, 8192


def some_rows(data: Dataset, count: int) -> Tensor:
    """Always the same ones, from all over the data."""
    return torch.from_numpy(np.random.default_rng(0).permutation(len(data))[:count])


@torch.no_grad()
def most_typical(
    data: Dataset, share: float, describe: Callable[[Tensor], Tensor], device: torch.device
) -> Dataset:
    """The `share` of each class whose nearest neighbours are closest, and of that same class.

    A class keeps at least 100, and a large one is thinned at random before any is looked at.
    """
    counts = torch.bincount(data.labels)
    if counts.max() <= LEAST_A_CLASS:
        return data
    order = some_rows(data, len(data))
    classes = [order[data.labels[order] == label] for label in range(len(counts))]
    quotas = (counts * MAX_CANDIDATES // len(data)).clamp(min=LEAST_A_CLASS)
    classes = [rows[:quota] for rows, quota in zip(classes, quotas, strict=True)]
    rows = torch.cat(classes)
    vectors = torch.cat([describe(encode(data.data[r].to(device))).cpu() for r in rows.split(32)])
    vectors, labels = F.normalize(vectors - vectors.mean(dim=0)), data.labels[rows]
    nearest = [(part @ vectors.T).topk(NEIGHBOURS + 1) for part in vectors.split(256)]
    similarity, neighbours = (torch.cat(parts)[:, 1:] for parts in zip(*nearest, strict=True))
    scores = (similarity + (labels[neighbours] == labels[:, None])).mean(dim=1)
    kept = []
    for own, score in zip(classes, scores.split([len(own) for own in classes]), strict=True):
        count = max(round(share * len(own)), LEAST_A_CLASS)
        kept.append(own[score.argsort(descending=True, stable=True)[:count]])
    rows = torch.cat(kept).sort().values
    return replace(data, data=data.data[rows], labels=data.labels[rows], files=[])
