"""MATLAB's training window in a notebook: the validation grid beside the score plot."""

import io
import time
from typing import Any

from IPython.display import DisplayHandle, Image
from matplotlib.figure import Figure
from torch import Tensor

from cogan_lib.plots.curves import show_scores
from cogan_lib.plots.samples import show_grid, show_points
from cogan_lib.plots.style import plain

TIME_SHARE = 0.03  # of training's time, at most, goes on drawing


def png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", pil_kwargs={"compress_level": 3})
    return buffer.getvalue()


class LiveView:
    def __init__(self) -> None:
        self.handle, self.shown, self.next_draw = DisplayHandle(), False, 0.0

    def update(self, card: dict[str, Any], history: Any, samples: Tensor) -> None:
        if (started := time.perf_counter()) >= self.next_draw:
            self.draw(card, history, samples)
            self.next_draw = started + (time.perf_counter() - started) / TIME_SHARE

    def draw(self, card: dict[str, Any], history: Any, samples: Tensor) -> None:
        """`samples` is k×N×…: each generator's answer to the validation noise."""
        figure, settings = Figure((9.5, 4.2), layout="constrained"), card["settings"]
        left, right = figure.subplots(1, 2)
        if samples.ndim == 3:
            show_points(samples, title="validation samples", ax=left)
        else:
            names = card["data"]["classes"][:10] if settings["conditional"] else []
            across = min(len(names) or 5, samples.shape[1])
            down = max(samples.shape[1] // across // len(samples), 1)  # rows for each generator
            rows = [f"G{j + 1}" for j in range(len(samples)) for _ in range(down)]
            shown = samples[:, : down * across].flatten(0, 1)
            columns = names[:across] or across
            show_grid(shown, "validation samples", columns, rows * (len(samples) > 1), ax=left)
        show_scores(history, "scores", settings["method"].get("flip", 0), ax=right)
        step = len(history["score_g"])
        figure.suptitle(plain(f"Live: {settings['name']} on {card['title']}, step {step:,}"))
        (self.handle.update if self.shown else self.handle.display)(Image(png(figure)))
        self.shown = True
