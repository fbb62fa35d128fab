"""Figures of samples."""

import math
from collections.abc import Mapping, Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from torch import Tensor

from cogan_lib.plots.pictures import tile
from cogan_lib.plots.style import GENERATOR_COLOURS, ORANGE, PALE_GREY, plain


def show_grid(
    samples: Tensor,
    title: str = "",
    columns: int | Sequence[str] = 8,
    rows: Sequence[str] = (),
    *,
    boxed: Sequence[int] = (),
    ax: Axes | None = None,
) -> None:
    """Images (uint8, or floats in -1..1) or voxel grids. `columns` is a count or their names."""
    names = [] if isinstance(columns, int) else columns
    across = min(columns if isinstance(columns, int) else len(names), len(samples))
    down = math.ceil(len(samples) / across)
    if ax is None:
        cell = min(0.85 if samples.ndim == 4 else 1.4, 10 / across)
        _, ax = plt.subplots(figsize=(cell * across + 0.8, cell * down + 0.7))
    extent = (-0.5, across - 0.5, down - 0.5, -0.5)
    ax.imshow(
        tile(samples, across), extent=extent, interpolation="nearest" if samples.ndim == 4 else None
    )
    ax.set_xticks(range(len(names)), map(plain, names), fontsize=8)
    ax.set_yticks(range(len(rows)), map(plain, rows), fontsize=9)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    ax.set_title(plain(title))
    for index in boxed:
        corner = (index % across - 0.5, index // across - 0.5)
        ax.add_patch(Rectangle(corner, 1, 1, fill=False, edgecolor=ORANGE, linewidth=3))


def show_panels(
    rows: Mapping[str, Mapping[str, Tensor]], title: str, columns: int | Sequence[str] = 4
) -> None:
    """A table of small grids: `rows[row name][column name]` is a batch of samples."""
    first = next(iter(rows.values()))
    across = columns if isinstance(columns, int) else len(columns)
    width = min(11 / len(first), 0.55 * across)
    height = width * math.ceil(len(next(iter(first.values()))) / across) / across
    size = (width * len(first) + 0.4, height * len(rows) + 0.7)
    figure, axes = plt.subplots(len(rows), len(first), figsize=size, squeeze=False)
    for number, (name, panels) in enumerate(rows.items()):
        for ax, (heading, samples) in zip(axes[number], panels.items(), strict=True):
            show_grid(samples, "" if number else heading, columns, ax=ax)
        axes[number, 0].set_ylabel(plain(name))
    figure.suptitle(plain(title))


def show_points(
    fakes: Sequence[Tensor] | Tensor,
    real: Tensor | None = None,
    title: str = "",
    ax: Axes | None = None,
) -> None:
    """Each generator's points in its own colour, over the real ones. 1-D points make histograms."""
    ax = ax or plt.subplots(figsize=(4, 4))[1]
    groups = [] if real is None else [("real", real[:2000], PALE_GREY)]
    for j, points in enumerate(fakes):
        name = f"G{j + 1}" if len(fakes) > 1 else "generated"
        groups.append((name, points.detach().cpu(), GENERATOR_COLOURS[j % len(GENERATOR_COLOURS)]))
    for name, tensor, colour in groups:
        points = tensor.numpy()
        if points.shape[1] == 1:
            share = np.full(len(points), 1 / len(points) / (1 if name == "real" else len(fakes)))
            ax.hist(
                points[:, 0], 120, range=(-2, 2), weights=share, color=colour, alpha=0.6, label=name
            )
            ax.set(xlabel="x", ylabel="share of samples")
        else:
            ax.scatter(points[:, 0], points[:, 1], 9, colour, alpha=0.7, linewidths=0, label=name)
            ax.set(xlim=(-2.3, 2.3), ylim=(-2.3, 2.3), xlabel="x₁", ylabel="x₂", aspect="equal")
    ax.set_title(plain(title))
    ax.legend(
        loc="upper left", ncols=3, fontsize=8, markerscale=2, handletextpad=0, columnspacing=0.6
    )


def show_values(grids: Mapping[str, Tensor], title: str = "", numbers: bool = True) -> None:
    """Small matrices side by side, as heat maps with their values written in."""
    figure, axes = plt.subplots(
        1, len(grids), figsize=(min(2.9 * len(grids), 11), 3), squeeze=False
    )
    for ax, (name, grid) in zip(axes[0], grids.items(), strict=True):
        values = grid.detach().cpu().numpy()
        image = ax.imshow(values, cmap="Blues")
        ax.set(title=plain(name), xlabel="column", ylabel="row")
        ax.locator_params(integer=True)
        if not numbers:
            figure.colorbar(image, shrink=0.6)
            continue
        font = min(9, 72 / len(values))
        for (row, column), value in np.ndenumerate(values):
            colour = "white" if image.norm(value) > 0.6 else "black"
            ax.text(
                column, row, f"{value:g}", ha="center", va="center", color=colour, fontsize=font
            )
    figure.suptitle(plain(title))
