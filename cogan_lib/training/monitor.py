"""What a person sees while training runs."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from torch import Tensor

from cogan_lib.progress import in_notebook, progress_bar
from cogan_lib.training.devices import describe
from cogan_lib.training.run import Run
from cogan_lib.training.state import State

LONG_SECONDS = 15 * 60


class Monitor:
    def __init__(self, show: str) -> None:
        if show not in ("live", "bar", "nothing"):
            raise ValueError(f'show must be "live", "bar" or "nothing", not {show!r}.')
        self.quiet, self.view = show == "nothing", None
        if show == "live" and in_notebook():
            from cogan_lib.plots.live import LiveView  # only here does training need Jupyter

            self.view = LiveView()

    def say(self, text: str) -> None:
        if not self.quiet:
            print(text)

    @contextmanager
    def watching(self, state: State, steps: int) -> Iterator[None]:
        self.state, self.times = state, [time.perf_counter()]
        name = state.card["settings"]["name"]
        if state.step:
            doing = "resuming" if state.step < steps else "loading it"
            self.say(f"{state.folder.name} already has {state.step:,} steps; {doing}.")
        if self.quiet or state.step >= steps:
            self.bar = None
            yield
        else:
            with progress_bar(name, steps, initial=state.step, unit="step") as self.bar:
                yield

    def advance(self) -> None:
        if self.bar is None:
            return
        self.bar.update()
        if len(self.times) < 4:
            self.times.append(time.perf_counter())
            left = (self.times[-1] - self.times[-2]) * (self.bar.total - self.bar.n)
            if len(self.times) == 4 and left > LONG_SECONDS:  # the first steps include warming up
                print(
                    f"\nAll {self.bar.total:,} steps will take about {left / 3600:.1f} hours on "
                    f"this {describe(self.state.device)}. You can interrupt and resume at any time."
                )

    def preview(self, samples: Tensor) -> None:
        if self.view is not None:
            self.view.update(self.state.card, self.state.history, samples)

    def finish(self, run: Run) -> None:
        if self.view is not None:
            self.view.draw(run.card, run.history, run.preview())
