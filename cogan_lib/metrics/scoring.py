"""All the metrics that suit a data set, each beside what real data scores."""

import html
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from cogan_lib.data.dataset import Dataset
from cogan_lib.metrics import distances, modes, neighbours
from cogan_lib.metrics.features import Judge, judge_for
from cogan_lib.metrics.shapes import shape_scores
from cogan_lib.training.model import Model
from cogan_lib.training.run import load

COUNTS = {"points": 2500, "images": 1000, "voxels": 200}
STACKED_COUNT = 26_000
REAL = "real data"


@dataclass(frozen=True)
class Scores:
    """A row for each thing scored and one for real data, and a caption that says how."""

    table: pd.DataFrame
    caption: str

    def __getitem__(self, metric: str) -> float:
        """The first row's value."""
        return float(self.table[metric].iloc[0])

    def _text(self) -> pd.DataFrame:
        text = self.table.map(lambda value: f"{value:,.0f}" if value >= 100 else f"{value:.3g}")
        return text.replace("nan", "–")

    def __repr__(self) -> str:
        return f"{self._text().T.to_string()}\n{self.caption}"

    def _repr_html_(self) -> str:
        return f"{self._text().to_html()}<p><small>{html.escape(self.caption)}</small></p>"

    def save(self, path: Path) -> None:
        self.table.assign(caption=self.caption).to_csv(path, float_format="%.5g")

    @classmethod
    def read(cls, path: Path) -> "Scores":
        table = pd.read_csv(path, index_col=0)
        return cls(table.drop(columns="caption"), table["caption"].iloc[0])


class _Bench:
    """Real data split at random: `count` rows stand in for a perfect generator, the rest judge."""

    def __init__(self, data: Dataset, count: int, reference: int, judge: Judge | None) -> None:
        if max(count, reference) > distances.MAX_SAMPLES:
            raise ValueError(f"Scoring takes up to {distances.MAX_SAMPLES:,} samples a side.")
        if not 1 <= count <= len(data) // 2:
            raise distances.TooFewSamplesError(
                f"{data.title} has {len(data):,} samples. Half are needed to compare with, "
                f"so count must be from 1 to {len(data) // 2:,}, not {count:,}."
            )
        if data.kind == "voxels":  # each sample covers one shape at most, so keep the sides equal
            reference = min(reference, count)
        order = torch.from_numpy(np.random.default_rng(0).permutation(len(data)))
        self.data, self.probe, self.rows = data, order[:count], order[count:][-reference:]
        self.judge = (judge or judge_for(data)) if data.kind == "images" else None
        self.real = data.data[self.rows]
        self.caption = f"{count:,} samples against {len(self.rows):,} of {data.title}"
        if self.judge:
            distances.require(distances.MIN_SAMPLES, "Scoring images", self.probe, self.rows)
            self.features = self.judge.cached(self.real)
            self.radius = neighbours.duplicate_radius(data.data[self.probe])
            self.caption += f", on features from {self.judge.name}"
        elif data.modes is not None:
            self.caption = f"{count:,} samples against the known modes of {data.title}"
        self.caption += f'. "{REAL}" is {count:,} other real samples, scored the same way.'

    @cached_property
    def classifier(self) -> Callable[[Tensor], Tensor]:
        from sklearn.linear_model import LogisticRegression

        fitted = LogisticRegression(C=0.01, max_iter=1000)
        fitted.fit(self.features.numpy(), self.data.labels[self.rows].numpy())
        return lambda features: torch.from_numpy(fitted.predict(features.numpy()))

    def measure(
        self, samples: Tensor, labels: Tensor | None, real: bool = False
    ) -> dict[str, float]:
        if samples.shape[1:] != self.data.shape:
            raise ValueError(
                f"The samples are {tuple(samples.shape[1:])}, and the data {self.data.shape}."
            )
        if self.data.kind == "voxels":
            return shape_scores(self.real, samples)
        if self.data.modes is not None:
            return modes.mixture_modes(samples, self.data.modes)
        if self.judge is None:
            return distances.manifold_scores(self.real, samples)
        features = self.judge.cached(samples) if real else self.judge(samples)
        found = {
            "Fréchet distance": distances.frechet_distance(self.features, features),
            "KID": distances.kid(self.features, features),
            **distances.manifold_scores(self.features, features),
            "near-duplicates": float(
                neighbours.near_duplicates(samples, self.radius).float().mean()
            ),
        }
        if labels is not None and len(self.data.classes) > 1:
            found["class accuracy"] = float((self.classifier(features) == labels).float().mean())
        if self.data.name.startswith("stacked "):
            try:
                found |= modes.stacked_modes(samples)
            except distances.TooFewSamplesError as error:
                self.caption += f" {error}" * real
        return found

    def scores(self, rows: dict[str, dict[str, float]]) -> Scores:
        labelled = any("class accuracy" in row for row in rows.values())
        labels = self.data.labels[self.probe] if labelled else None
        rows[REAL] = self.measure(self.data.data[self.probe], labels, real=True)
        return Scores(pd.DataFrame.from_dict(rows, orient="index"), self.caption)


def compare(
    models: Mapping[str, Model | str | Path],
    data: Dataset,
    count: int | None = None,
    *,
    reference: int = 3000,
    judge: Judge | None = None,
    seed: int = 0,
    each: bool = False,
) -> Scores:
    """Score runs, or their folders, on `count` samples against up to `reference` real ones.

    Several generators are scored as their mixture and, with `each`, one by one as well.
    """
    usual = STACKED_COUNT if data.name.startswith("stacked ") else COUNTS[data.kind]
    bench = _Bench(data, count or min(usual, len(data) // 2), reference, judge)
    rows = {}
    for name, given in models.items():
        model = given if isinstance(given, Model) else load(given)
        labels = None
        if model.settings["conditional"]:
            if model.classes != data.classes:
                raise ValueError(f"{name} knows the classes {model.classes}, not {data.classes}.")
            labels = data.labels[bench.probe]  # as often as the data has each class
        team = len(model.generate(model.noise(1))) if each else 1
        for member in [None, *range(team if team > 1 else 0)]:
            samples = model.sample(len(bench.probe), labels, seed, member)
            rows[name if member is None else f"{name}, G{member + 1}"] = bench.measure(
                samples, labels
            )
    return bench.scores(rows)


def score(
    model: Model | str | Path, data: Dataset, count: int | None = None, **options: Any
) -> Scores:
    """`compare` for one run."""
    model = model if isinstance(model, Model) else load(model)
    return compare({model.settings["name"]: model}, data, count, **options)


def score_samples(
    sets: Mapping[str, Tensor], data: Dataset, *, reference: int = 3000, judge: Judge | None = None
) -> Scores:
    """The same for equally large sets of samples from anywhere, stored like the data."""
    if len(counts := set(map(len, sets.values()))) != 1:
        raise ValueError(f"The sets must be equally large to be comparable, not {sorted(counts)}.")
    bench = _Bench(data, counts.pop(), reference, judge)
    return bench.scores({name: bench.measure(samples, None) for name, samples in sets.items()})
