"""A run's folder, for reading."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from cogan_lib.files import atomic
from cogan_lib.training import store
from cogan_lib.training.model import Model
from cogan_lib.training.recipe import Network

if TYPE_CHECKING:
    import pandas as pd


def preview_path(folder: Path, step: int) -> Path:
    return folder / "previews" / f"{step:07}.npz"


def snapshot_path(folder: Path, step: int) -> Path:
    return folder / "snapshots" / f"{step:07}.safetensors"


def write_preview(folder: Path, step: int, samples: Tensor) -> None:
    with atomic(preview_path(folder, step)) as partial:
        np.savez_compressed(partial, samples=samples.numpy())


class Run(Model):
    """The generators as last saved, with the history, previews and snapshots that led to them."""

    def __init__(
        self, folder: str | Path, generators: Network | Sequence[Network] | None = None
    ) -> None:
        self.folder = Path(folder)
        super().__init__(self.folder / store.CHECKPOINT, generators)
        self._history = store.read(self.folder / store.CHECKPOINT, "history")[1]["history"]

    @cached_property
    def history(self) -> "pd.DataFrame":
        """One row a step: losses, scores, and each player's updates so far."""
        import pandas as pd  # slow to import, and sampling doesn't need it

        columns = {name: column.numpy() for name, column in self._history.items()}
        return pd.DataFrame(columns, index=pd.RangeIndex(1, self.step + 1, name="step"))

    def _steps(self, kind: str) -> list[int]:
        steps = sorted(int(path.stem) for path in (self.folder / kind).glob("[0-9]*"))
        return [step for step in steps if step <= self.step]  # a kill can leave later ones

    @property
    def preview_steps(self) -> list[int]:
        return self._steps("previews")

    @property
    def snapshot_steps(self) -> list[int]:
        return self._steps("snapshots")

    def preview(self, step: int | None = None) -> Tensor:
        """Each generator's answer to the fixed validation noise, k×N×…. By default the latest."""
        steps = self.preview_steps
        if (step := steps[-1] if step is None else step) not in steps:
            raise ValueError(f"There is no preview of step {step}, only of {steps}.")
        with np.load(preview_path(self.folder, step)) as file:
            return torch.from_numpy(file["samples"])

    def at(self, step: int) -> Model:
        """The generators as they were at one of the recipe's `snapshots`."""
        if step == self.step:
            return self
        if step not in self.snapshot_steps:
            raise ValueError(f"There is no snapshot of step {step}, only of {self.snapshot_steps}.")
        return Model(snapshot_path(self.folder, step), self._given)

    def record(self, folder: Path, previews: Iterable[int], weights: bool, **notes: str) -> None:
        """Write a copy small enough for a repository: it opens like any run, but can't resume."""
        tensors = store.prefixed("history", self._history)
        if weights:
            halves = {k: w.half() if w.ndim > 1 else w for k, w in self._weights.items()}
            tensors |= store.prefixed("generators", halves)
        store.write(folder / store.CHECKPOINT, self.card | notes, tensors)
        for step in previews:
            write_preview(folder, step, self.preview(step))


def load(path: str | Path, generators: Network | Sequence[Network] | None = None) -> Model:
    """Open a run's folder or an exported file. Pass `generators` if they are your own code."""
    return Run(path, generators) if Path(path).is_dir() else Model(path, generators)
