"""The three sizes at which everything runs."""

import os
from typing import TypeVar

SCALES = ("smoke", "laptop", "paper")
T = TypeVar("T")


def resolve_scale(scale: str | None = None) -> str:
    """The scale asked for, else `COGAN_SCALE`, else `laptop`."""
    scale = scale or os.environ.get("COGAN_SCALE") or "laptop"
    if scale not in SCALES:
        raise ValueError(f"No scale {scale!r}. The scales are: {', '.join(SCALES)}.")
    return scale


def by_scale(scale: str | None, smoke: T, laptop: T, paper: T) -> T:
    return {"smoke": smoke, "laptop": laptop, "paper": paper}[resolve_scale(scale)]
