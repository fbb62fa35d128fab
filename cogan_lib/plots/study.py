"""Figures of a study's results. Each shows every run, and a 95% interval around their mean."""

from collections.abc import Mapping, Sequence

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from cogan_lib.metrics.scoring import REAL
from cogan_lib.plots.style import BLUE, COLOURS, GREY, plain
from cogan_lib.study.plan import SAME_COMPUTE
from cogan_lib.study.verdicts import FLOOR, Interval, Part, by_seed, mean_interval

RELATIVES = {"single": "dcgan", "single" + SAME_COMPUTE: "dcgan", "four independent": "independent"}
OURS = ("fading", "rescue", "covering", "best of ours")
LOGARITHMIC = ("Fréchet distance", "KL")


def _colour(arm: str) -> str:
    return BLUE if arm in OURS else COLOURS.get(RELATIVES.get(arm, arm), COLOURS["cooperative"])


def _centre(values: pd.Series, metric: str) -> Interval:
    if metric in LOGARITHMIC:
        return Interval(*np.exp(mean_interval(np.log(values.clip(lower=FLOOR)))))
    return mean_interval(values)


def _plain_log(axis: Axis, span: float) -> None:
    steps = (1, 2, 5) if span > 6 else (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 9)
    axis.set_major_locator(LogLocator(subs=steps))
    axis.set_major_formatter(StrMethodFormatter("{x:,g}"))
    axis.set_minor_formatter(NullFormatter())


def _frame(ax: Axes, values: pd.Series, metric: str) -> None:
    """Fit the axis to the runs, since an interval from three of them can be very wide."""
    low, high = max(values.min(), FLOOR), max(values.max(), FLOOR)
    if metric in LOGARITHMIC:
        room = max(high / low, 1.2) ** 0.2
        ax.set(yscale="log", ylim=(low / room, high * room))
        _plain_log(ax.yaxis, high / low * room**2)
    else:
        ax.set_ylim(0, 1.2 * high)
    ax.set_ylabel(metric)


def _source(results: pd.DataFrame, experiment: str) -> str:
    """The data's name, less the file that it came from."""
    name = results.loc[results["experiment"] == experiment, "data"].iloc[0]
    return plain(name.partition(" from ")[0] + " (a subset)" * (" from " in name))


def show_seeds(
    results: pd.DataFrame,
    title: str,
    arms: Sequence[str] | Mapping[str, str],
    *panels: tuple[str, str],
    step: int | None = None,
) -> None:
    """A panel for each (experiment, metric), with a dot for each run. `arms` may map to labels."""
    labels = dict(arms) if isinstance(arms, Mapping) else {arm: arm for arm in arms}
    size = (min(len(panels) * (1.2 + 0.85 * len(labels)), 11), 3.3)
    figure, axes = plt.subplots(1, len(panels), figsize=size, squeeze=False)
    for ax, (experiment, metric) in zip(axes[0], panels, strict=True):
        found = {arm: by_seed(results, experiment, arm, metric, step).dropna() for arm in labels}
        found = {arm: values for arm, values in found.items() if len(values)}
        for place, (arm, values) in enumerate(found.items()):
            spots = place - 0.1 + np.linspace(-0.12, 0.12, len(values))
            ax.scatter(spots, values, 18, _colour(arm), linewidths=0)
            middle, low, high = _centre(values, metric)
            ax.plot([place + 0.2] * 2, [low, high], color="black", linewidth=1)
            ax.plot(place + 0.2, middle, "_", color="black", markersize=9)
        names = [plain(labels[arm]).replace(", ", ",\n") for arm in found]
        ax.set_xticks(range(len(found)), names, fontsize=8)
        ax.set(xlim=(-0.5, len(found) - 0.5), title=_source(results, experiment))
        _frame(ax, pd.concat(found.values()), metric)
        real = by_seed(results, experiment, REAL, metric).dropna()
        if len(real) and ax.get_ylim()[0] < real.iloc[0] < ax.get_ylim()[1]:
            ax.axhline(real.iloc[0], color=GREY, linestyle="--", linewidth=1, label=REAL)
            ax.legend(fontsize=8)
    figure.suptitle(plain(title))


def show_progress(
    results: pd.DataFrame, title: str, experiment: str, metric: str, arms: Sequence[str]
) -> None:
    """Learning curves against steps and against arithmetic. Dots are runs; bands are intervals."""
    rows = results[results["experiment"] == experiment]
    rows = rows.assign(arm=rows["arm"].str.removesuffix(SAME_COMPUTE))
    rows = rows[rows["arm"].isin(arms)]
    table = rows.pivot(index=["arm", "step", "seed"], columns="metric", values="value")
    table = table.dropna(subset=metric).reset_index()
    figure, axes = plt.subplots(1, 2, figsize=(10, 3.5), sharey=True)
    _frame(axes[0], table[metric], metric)
    for ax, unit in zip(axes, ["step", "GFLOP"], strict=True):
        for arm in arms:
            runs, colour = table[table["arm"] == arm], _colour(arm)
            marks = runs.groupby("step")
            middle, low, high = np.array([_centre(v, metric) for _, v in marks[metric]]).T
            ax.scatter(runs[unit], runs[metric], 7, colour, linewidths=0)
            ax.plot(marks[unit].mean(), middle, color=colour, label=plain(arm))
            ax.fill_between(marks[unit].mean(), low, high, color=colour, alpha=0.15, linewidth=0)
        ax.set(xlabel="step" if unit == "step" else "arithmetic (GFLOP)", xlim=(0, None))
    axes[0].legend()
    figure.suptitle(f"{plain(title)}: {_source(results, experiment)}")


def show_ratios(results: pd.DataFrame, title: str, parts: Sequence[Part]) -> None:
    """Each part's ratio with its interval. Left of the line, the first arm is the better."""
    effects = {part.text: effect for part in parts if (effect := part.effect(results))}
    middle, low, high = np.array(list(effects.values())).T
    _, ax = plt.subplots(figsize=(8, 1.1 + 0.3 * len(effects)))
    ax.errorbar(middle, list(map(plain, effects)), xerr=[middle - low, high - middle], fmt="ko")
    ax.axvline(1, color=GREY, linewidth=1)
    ax.set(xscale="log", xlabel="ratio, with its 95% interval", title=plain(title))
    _plain_log(ax.xaxis, high.max() / low.min())
    ax.invert_yaxis()
