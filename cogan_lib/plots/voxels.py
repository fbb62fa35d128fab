"""A shaded picture of a voxel grid, quick enough for a slider."""

import math

import numpy as np
import torch
from torch import Tensor

LIGHT = np.array([0.35, 0.5, 0.8])  # towards the viewer's left, the viewer, and up
PAINT = np.array([110, 175, 235])
TILT = math.radians(22)


def render(grid: Tensor, angle: float = 30, pixels: int = 128) -> Tensor:
    """A 3×pixels×pixels view of the voxels that are on, z up, turned `angle` degrees about z.

    Each exposed face that looks at the viewer is scattered as points; the nearest wins its pixel.
    """
    solid, size = np.pad(grid.numpy() > 0, 1), len(grid)
    c, s = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    right, ahead, up = np.array([c, s, 0]), np.array([s, -c, 0]), np.array([0, 0, 1])
    towards = ahead * math.cos(TILT) + up * math.sin(TILT)
    camera = np.stack([right, ahead * math.sin(TILT) - up * math.cos(TILT), towards]).astype("f4")
    light, zoom = LIGHT @ [-right, ahead, up], pixels / (1.5 * size)
    across = math.ceil(1.5 * zoom)
    spots = (np.mgrid[:across, :across].reshape(2, -1).T + 0.5) / across

    points, shades = [], []
    for axis, side in enumerate(np.where(towards < 0, -1, 1)):
        voxels = np.argwhere(solid & ~np.roll(solid, -side, axis)) - 1 - size / 2
        face = np.insert(spots, axis, max(side, 0), axis=1)
        seen = (voxels @ camera.T).astype("f4")[:, None] + (face @ camera.T).astype("f4")
        points.append(seen.reshape(-1, 3))
        shades.append(np.full(len(points[-1]), 0.62 + 0.4 * side * light[axis], "f4"))
    x, y, depth = np.concatenate(points).T
    x, y = (np.clip(v * zoom + pixels / 2, 0, pixels - 1).astype(int) for v in (x, y))
    pixel, nearest = y * pixels + x, np.full(pixels**2, -np.inf, "f4")
    np.maximum.at(nearest, pixel, depth)
    visible = depth == nearest[pixel]
    brightness = np.concatenate(shades)[visible] * (1 + 0.45 * depth[visible] / size)
    picture = np.full((pixels**2, 3), 255, np.uint8)
    picture[pixel[visible]] = np.clip(brightness[:, None] * PAINT, 0, 255)
    return torch.from_numpy(picture).reshape(pixels, pixels, 3).permute(2, 0, 1)
