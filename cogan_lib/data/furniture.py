"""The stand-in for ModelNet: chairs built from boxes of random proportions."""

import itertools

import numpy as np
import torch

from cogan_lib.data.dataset import Dataset
from cogan_lib.data.meshes import voxelise

CORNERS = np.array(list(itertools.product([0, 1], repeat=3)))
SIDES = np.array(
    [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
)
BOX = CORNERS[np.vstack([SIDES[:, [0, 1, 2]], SIDES[:, [0, 2, 3]]])]  # a unit cube's 12 triangles


def chair(seed: int) -> np.ndarray:
    """T×3×3 triangles, with z up and the back towards +y as in ModelNet. Odd seeds have arms."""
    low, high = [0.4, 0.4, 0.3, 0.8, 0.04], [0.7, 0.6, 0.5, 1.1, 0.09]
    w, d, seat, top, t = np.random.default_rng(seed).uniform(low, high)
    boxes = [((0, 0, seat), (w, d, t)), ((0, d - t, seat), (w, t, top - seat))]  # corner, extent
    boxes += [((x, y, 0), (t, t, seat)) for x in (0, w - t) for y in (0, d - t)]
    for x in (0, w - t) if seed % 2 else ():
        boxes += [((x, 0, seat + 0.2), (t, d, t)), ((x, 0, seat), (t, t, 0.2))]
    return np.vstack([BOX * extent + corner for corner, extent in boxes])


def furniture(size: int, count: int = 400) -> Dataset:
    grids = torch.from_numpy(np.stack([voxelise(chair(seed), size) for seed in range(count)]))
    labels = torch.arange(count) % 2
    return Dataset(grids[:, None], labels, ["chair", "armchair"], "box furniture", True)
