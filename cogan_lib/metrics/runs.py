"""Metrics that need no real data."""

import itertools

import pandas as pd
import torch

from cogan_lib.metrics.distances import TooFewSamplesError
from cogan_lib.training.model import Model
from cogan_lib.training.run import Run

WINDOW = 51


def generator_distance(model: Model, count: int = 200, seed: int = 0) -> float:
    """How far apart generators are on the same z, over how far apart they are on unrelated z.

    0 means that they have merged, and 1 that sharing z makes them no more alike.
    """
    samples = model.generate(model.noise(count, seed), 0 if model.settings["conditional"] else None)
    if len(samples) < 2:
        raise ValueError(f"{model} has one generator, so there is no distance between generators.")
    pairs = list(itertools.combinations(samples.flatten(2), 2))
    same = torch.stack([(a - b).norm(dim=1) for a, b in pairs]).mean()
    unrelated = torch.stack([(a - b.roll(1, 0)).norm(dim=1) for a, b in pairs]).mean()
    return float(same / unrelated.clamp(min=1e-12))


def _second_half(run: Run, step: int | None) -> pd.DataFrame:
    if (step := step or run.step) < 4 * WINDOW:
        raise TooFewSamplesError(f"Measuring the losses needs {4 * WINDOW} steps, not {step}.")
    return run.history[["plain_g", "plain_d"]].iloc[step // 2 : step]


def loss_gap(run: Run, step: int | None = None) -> float:
    """The mean distance between the two plain losses, over the second half of the run to `step`."""
    losses = _second_half(run, step)
    return float((losses["plain_g"] - losses["plain_d"]).abs().mean())


def loss_fluctuation(run: Run, step: int | None = None) -> dict[str, float]:
    """The sd of each plain loss about its moving average, over the same half."""
    losses = _second_half(run, step)
    sd = (losses - losses.rolling(WINDOW, center=True).mean()).std()
    return {
        "G's loss fluctuation": float(sd["plain_g"]),
        "D's loss fluctuation": float(sd["plain_d"]),
    }
