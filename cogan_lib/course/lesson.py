"""The first and last cell of every notebook."""

import ast
import html
import inspect
import itertools
import sys
import textwrap
import time
from typing import Any

import torch
from IPython import get_ipython
from IPython.display import HTML, Markdown, display

from cogan_lib.data.dataset import Dataset
from cogan_lib.data.downloads import UnavailableError
from cogan_lib.data.named import PUBLISHED, load_data
from cogan_lib.files import course_home
from cogan_lib.metrics.scoring import Scores
from cogan_lib.plots.style import use_style
from cogan_lib.scales import T, by_scale, resolve_scale
from cogan_lib.training.devices import describe, pick_device
from cogan_lib.training.run import Run


def _assigned(source: str) -> set[str]:
    names = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Store)}


def _check_parameters(cells: list[str]) -> None:
    """papermill injects a cell after the parameters cell, and only warns of a misspelt name."""
    for declared, injected in itertools.pairwise(cells):
        if injected.startswith("# Parameters\n"):
            known = _assigned(declared)
            if unknown := _assigned(injected) - known:
                names = ", ".join(sorted(known))
                raise ValueError(f"No parameter {min(unknown)!r}. This notebook takes: {names}.")


class Lesson:
    """Sets the scale, the seed and the look of figures, and catches what would fail silently."""

    def __init__(self, scale: str | None = None, seed: int = 0) -> None:
        self.scale, self._started = resolve_scale(scale), time.perf_counter()
        self._swallowed: list[BaseException] = []
        self._last_error = getattr(sys, "last_value", None)
        if shell := get_ipython():
            _check_parameters(shell.user_ns["In"])
            shell.events.register("pre_run_cell", self._before_cell)
            shell.events.register("post_run_cell", self._after_cell)
        torch.manual_seed(seed)
        use_style()
        print(f"Scale: {self.scale}. Training on: {describe(pick_device())}.")

    def _before_cell(self, _: Any) -> None:
        self._last_error = getattr(sys, "last_value", None)

    def _after_cell(self, result: Any) -> None:
        """A cell that succeeds but shows a traceback has had an error in a widget's callback."""
        error = getattr(sys, "last_value", None)
        if result is not None and result.success and error and error is not self._last_error:
            self._swallowed.append(error)

    def pick(self, smoke: T, laptop: T, paper: T) -> T:
        """The value for this scale."""
        return by_scale(self.scale, smoke, laptop, paper)

    def data(self, dataset: str, real: str, size: int | None = None) -> Dataset:
        """`dataset` itself or, if it is "auto", the `real` set where it can be had."""
        if dataset != "auto":
            return load_data(dataset, self.scale, size)
        reason = "The smoke scale only uses built-in data."
        if self.scale != "smoke":
            try:
                return load_data(real, self.scale, size)
            except UnavailableError as error:
                reason = str(error)
        data = load_data(PUBLISHED[real][1], self.scale, size)
        text = f"Stand-in data: {data.name} in place of {real}. Live results say nothing of {real}."
        banner = f"<b>{html.escape(text)}</b><br>{html.escape(reason)}"
        display(HTML(f'<div class="alert alert-warning">{banner}</div>'))
        return data

    def finish(self) -> None:
        """Fail if a widget's callback raised: papermill and nbval wouldn't notice."""
        if self._swallowed:
            error, self._swallowed = self._swallowed[0], []
            raise RuntimeError(f"A widget's callback raised {error!r}") from error
        seconds = time.perf_counter() - self._started
        taken = f"{seconds:.0f} seconds" if seconds < 60 else f"{seconds / 60:.1f} minutes"
        print(f"Finished in {taken}.")


def recorded(name: str) -> Run:
    """One of the long runs that come with the course."""
    return Run(course_home() / "recorded" / name)


def recorded_scores(name: str) -> Scores:
    """What those runs scored, on the real data."""
    return Scores.read(course_home() / "recorded" / name / "scores.csv")


def show_source(*things: Any) -> None:
    """Show the library's own code, so that a lesson can't drift from it."""
    code = "\n".join(textwrap.dedent(inspect.getsource(thing)) for thing in things)
    display(Markdown(f"```python\n{code}```"))
