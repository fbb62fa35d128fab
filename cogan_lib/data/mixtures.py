"""Mixtures of Gaussians: data whose modes can be counted."""

import numpy as np
import torch

from cogan_lib.data.dataset import Dataset


def mixture(name: str, centres: np.ndarray, sd: float | np.ndarray, count: int = 25_600) -> Dataset:
    """Equal shares around each centre, standardised because the co-operative pull has units."""
    spread = np.broadcast_to(sd, len(centres))[:, None]
    labels = np.arange(count) % len(centres)
    noise = np.random.default_rng(0).standard_normal((count, centres.shape[1]))
    points = centres[labels] + spread[labels] * noise
    mean, unit = points.mean(axis=0), points.std(axis=0).mean()
    return Dataset(
        torch.from_numpy((points - mean) / unit),
        torch.from_numpy(labels),
        [f"mode {i}" for i in range(len(centres))],
        name,
        modes=torch.from_numpy(np.hstack([centres - mean, spread]) / unit).float(),
    )


def ring() -> Dataset:
    angles = np.arange(8) * np.pi / 4
    return mixture("8 Gaussians", np.column_stack([np.cos(angles), np.sin(angles)]), 0.05)


def grid() -> Dataset:
    """The usual benchmark: centres at -4..4, with sd 0.05."""
    return mixture("25 Gaussians", np.mgrid[-4:5:2, -4:5:2].reshape(2, -1).T, 0.05)


def line() -> Dataset:
    """MAD-GAN's 1-D test."""
    centres = np.array([[10], [20], [60], [80], [110]])
    return mixture("5 Gaussians on a line", centres, np.array([3, 3, 2, 2, 1]))
