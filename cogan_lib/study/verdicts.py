"""From a table of results to a verdict, by rules that were fixed beforehand."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from cogan_lib.study.plan import SAME_COMPUTE

MIN_SEEDS = 3
FLOOR = 1e-3  # keeps the logarithm of a share of 0 finite
HOLDS, FAILS, UNCLEAR, UNTESTED = "holds", "fails", "unclear", "untested"


class Interval(NamedTuple):
    estimate: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.estimate:#.3g} ({self.low:#.3g} to {self.high:#.3g})"


def mean_interval(values: Any) -> Interval:
    """The mean over seeds, with Student's 95% interval."""
    mean, half = np.mean(values), stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)
    return Interval(float(mean), float(mean - half), float(mean + half))


def ratio_interval(first: Any, second: Any) -> Interval:
    """The ratio of two geometric means, with Welch's 95% interval."""
    a, b = (np.log(np.maximum(values, FLOOR)) for values in (first, second))
    middle, errors = a.mean() - b.mean(), np.array([stats.sem(a), stats.sem(b)]) ** 2
    if not errors.sum():
        return Interval(*[math.exp(middle)] * 3)
    freedom = errors.sum() ** 2 / (errors**2 / [len(a) - 1, len(b) - 1]).sum()
    half = stats.t.ppf(0.975, freedom) * errors.sum() ** 0.5
    return Interval(*np.exp([middle, middle - half, middle + half]).tolist())


def by_seed(
    results: pd.DataFrame, experiment: str, arm: str, metric: str, step: int | None = None
) -> pd.Series:
    """A value for each of an arm's runs, by default at its last step. NaN where it diverged."""
    rows = results[(results["experiment"] == experiment) & (results["arm"] == arm)]
    seeds = set(rows["seed"])
    if arm.endswith(SAME_COMPUTE):  # a run that diverged is filed under the shorter name
        seeds |= set(by_seed(results, experiment, arm.removesuffix(SAME_COMPUTE), metric).index)
    rows = rows[rows["metric"] == metric]
    rows = rows[rows["step"] == (step or rows["step"].max())]
    return rows.set_index("seed")["value"].reindex(sorted(seeds))


@dataclass(frozen=True)
class Part:
    """One statement about one metric.

    With `against`, it says that `arm`'s is the lower. It holds if the whole interval of their
    ratio is below 1, and fails if it is all above 1 - `margin`, the least gain that would matter.
    With `above` or `below`, it bounds `arm`'s own mean, or with `since` that of its value over its
    value at that earlier step. It holds or fails if the whole interval lies on one side.
    """

    text: str
    experiment: str
    metric: str
    arm: str = "cooperative"
    against: str = ""
    step: int | None = None
    margin: float = 0.1
    above: float | None = None
    below: float | None = None
    since: int | None = None

    @property
    def rule(self) -> str:
        at = f" at step {self.step:,}" if self.step else ""
        if self.against:
            return f"{self.metric}{at}: {self.arm} / {self.against} < 1"
        since = f" over that at {self.since:,}" if self.since else ""
        bound = f"< {self.below}" if self.above is None else f"> {self.above}"
        return f"{self.metric}{at}{since}: {self.arm} {bound}"

    def effect(self, results: pd.DataFrame) -> Interval | None:
        """None where there is no evidence: too few seeds, `smoke` scale or stand-in data."""
        real = (results["scale"] != "smoke") & ~results["data"].str.endswith("(stand-in)")
        arms = [self.arm, self.against] if self.against else [self.arm]
        sides = [by_seed(results[real], self.experiment, a, self.metric, self.step) for a in arms]
        if self.since:
            sides[0] /= by_seed(results[real], self.experiment, self.arm, self.metric, self.since)
        seen = pd.concat(sides).dropna()
        if seen.empty or min(map(len, sides)) < MIN_SEEDS:
            return None
        # A run that diverged counts as the worst value seen, for the statement being made.
        worst = seen.max() if self.above is None else seen.min()
        sides = [side.fillna(worst) for side in sides]
        return ratio_interval(*sides) if self.against else mean_interval(sides[0])

    def outcome(self, results: pd.DataFrame) -> str:
        if (found := self.effect(results)) is None:
            return UNTESTED
        if self.against:
            holds, fails = found.high < 1, found.low > 1 - self.margin
        elif self.above is not None:
            holds, fails = found.low > self.above, found.high < self.above
        else:
            holds, fails = found.high < (self.below or 0), found.low > (self.below or 0)
        return HOLDS if holds else FAILS if fails else UNCLEAR

    def reading(self, arm: str) -> "Part":
        """The same statement, about another reading of the co-operation loss."""
        swap = {"cooperative": arm}
        return replace(
            self, arm=swap.get(self.arm, self.arm), against=swap.get(self.against, self.against)
        )


def verdict(parts: Sequence[Part], results: pd.DataFrame) -> str:
    """A claim needs all its parts."""
    outcomes = {part.outcome(results) for part in parts}
    if FAILS in outcomes:
        return "not supported"
    if outcomes <= {UNTESTED}:
        return "not testable at this scale"
    return "supported" if outcomes == {HOLDS} else "inconclusive"


def evidence(parts: Sequence[Part], results: pd.DataFrame) -> pd.DataFrame:
    """A row for each part, with its effect and 95% interval."""
    rows = [
        [p.text, p.experiment, p.rule, str(p.effect(results) or "–"), p.outcome(results)]
        for p in parts
    ]
    columns = ["statement", "data", "rule", "found (95% interval)", "outcome"]
    return pd.DataFrame(rows, columns=columns).set_index("statement")
