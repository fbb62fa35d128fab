"""Figures of a run's history."""

from collections.abc import Mapping
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap

from cogan_lib.plots.style import COLOURS, GREY, plain

PLAYERS = {"g": "generator", "d": "discriminator"}


def plot_curve(ax: Axes, values: Any, colour: str, label: str) -> None:
    """The mean over short stretches of steps, in a band from each one's lowest to highest value."""
    series = pd.Series(np.asarray(values))
    table = series.groupby(series.index // max(len(series) // 150, 1)).agg(
        ["min", "mean", "max", "size"]
    )
    steps = table["size"].cumsum()
    ax.fill_between(steps, table["min"], table["max"], color=colour, alpha=0.18, linewidth=0)
    ax.plot(steps, table["mean"], color=colour, label=plain(label))
    ax.set_xlabel("step")


def show_scores(history: Any, title: str = "", flip: float = 0, ax: Axes | None = None) -> None:
    """MATLAB's score plot. The dashed line is what a perfect generator would score."""
    ax = ax or plt.subplots()[1]
    for player, name in PLAYERS.items():
        plot_curve(ax, history[f"score_{player}"], COLOURS[name], name)
    ax.axhline((1 - flip) / 2, color=GREY, linestyle="--", linewidth=1, label="perfect generator")
    ax.set(ylim=(0, 1.05), ylabel="score", title=plain(title))
    ax.legend(loc="upper center", ncols=3, fontsize=8)


def show_losses(histories: Mapping[str, pd.DataFrame], title: str) -> None:
    """Each run's plain losses, per term, on one scale. Both are log 2 when D can only guess."""
    size = (min(4 * len(histories), 11), 3.2)
    figure, axes = plt.subplots(1, len(histories), figsize=size, sharey=True, squeeze=False)
    for ax, (name, history) in zip(axes[0], histories.items(), strict=True):
        for player, label in PLAYERS.items():
            plot_curve(ax, history[f"plain_{player}"], COLOURS[label], label)
        ax.axhline(np.log(2), color=GREY, linestyle="--", linewidth=1, label="log 2")
        ax.set_title(plain(name))
    axes[0, 0].set(ylabel="loss per term", ylim=(0, None))
    axes[0, 0].legend(fontsize=8)
    figure.suptitle(plain(title))


def show_turns(histories: Mapping[str, pd.DataFrame], title: str, last: int = 150) -> None:
    """Who was trained when: the last updates one by one, and G's share over the whole run."""
    figure, (strip, whole) = plt.subplots(1, 2, figsize=(11, 2.8), width_ratios=(3, 2))
    for row, (name, history) in enumerate(histories.items()):
        moves = np.diff(history[["updates_d", "updates_g"]], axis=0, prepend=0).astype(int)
        turns = np.repeat(np.tile([0, 1], len(moves)), moves.ravel())  # 1 where G moved
        colours = ListedColormap([COLOURS["discriminator"], COLOURS["generator"]])
        extent = (-len(turns[-last:]), 0, row + 0.4, row - 0.4)
        strip.imshow([turns[-last:]], colours, vmin=0, vmax=1, extent=extent, aspect="auto")
        share = pd.Series(turns).rolling(max(len(turns) // 25, 1)).mean()
        whole.plot(share, color="black", linestyle=["--", "-", ":"][row % 3], label=plain(name))
    strip.set_yticks(range(len(histories)), map(plain, histories))
    strip.set(ylim=(len(histories) - 0.5, -0.5), xlabel="updates before the end")
    strip.set_title("blue: the generators move; orange: the discriminator moves")
    whole.set(xlabel="update", ylabel="generators' share of updates", ylim=(0, 1))
    whole.legend(fontsize=8)
    figure.suptitle(plain(title))
