"""An experiment as plain data, and the runs that it calls for."""

import dataclasses
import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from cogan_lib.data.dataset import Dataset
from cogan_lib.methods import Cooperative, Dynamic
from cogan_lib.recipes import RECIPES
from cogan_lib.training.recipe import Recipe

Settings = Mapping[str, Any]
Result = dict[str, Any]  # what `trial.run_job` returns
TUNING, SAME_COMPUTE = "-tuning", ", same compute"
FIRST_TUNING_SEED = 1001


@dataclass(frozen=True)
class Arm:
    """One of the recipes that an experiment compares.

    `settings` are the recipe's keywords, plus `rate` (a factor on both learning rates) and, for
    `cooperative`, the fields of `Cooperative`, or of the subclass given as `pull`.
    """

    recipe: str
    settings: Settings = field(default_factory=dict)
    tries: Mapping[str, Sequence[Any]] = field(default_factory=dict)  # {setting: values} to tune
    like: str = ""  # start from this arm's tuned settings
    length: float = 1.0  # above 1 it trains on, and the extra is reported as "…, same compute"


@dataclass(frozen=True)
class Experiment:
    """Arms on one data set. Lengths count steps of one D update and one G update."""

    data: str
    arms: Mapping[str, Arm]
    marks: Sequence[int]  # the steps to score; the last is the length
    seeds: Sequence[int]
    settings: Settings = field(default_factory=dict)  # for every arm
    size: int | None = None
    samples: int = 2500  # to score at each mark
    judge: str = "digits"
    objective: str = "Fréchet distance"  # tuning keeps the value with the lowest mean
    tuning_steps: int = 0  # by default, the length
    tuning_seeds: int = 1

    def __post_init__(self) -> None:
        if not self.marks or list(self.marks) != sorted(set(self.marks)):
            raise ValueError(f"marks must be rising steps, not {self.marks}.")
        if not self.seeds or not all(0 <= seed < FIRST_TUNING_SEED for seed in self.seeds):
            raise ValueError(f"Seeds run from 0 to {FIRST_TUNING_SEED - 1}; the rest are to tune.")
        for index, (name, arm) in enumerate(self.arms.items()):
            check_name(name)
            if arm.recipe not in RECIPES:
                raise ValueError(f"No recipe {arm.recipe!r}. They are: {', '.join(RECIPES)}.")
            if arm.like and arm.like not in list(self.arms)[:index]:
                raise ValueError(f"{name} is like {arm.like!r}, which must be an earlier arm.")


@dataclass(frozen=True)
class Job:
    """One run, with all that a worker needs to know."""

    experiment: str
    arm: str
    seed: int
    scale: str
    recipe: str
    settings: Settings
    marks: Sequence[int]
    length: float
    data: str
    size: int | None
    samples: int
    judge: str

    @property
    def name(self) -> str:
        return f"{self.experiment}/{self.arm}/{self.seed}"

    def card(self) -> dict[str, Any]:
        return dict(json.loads(json.dumps(vars(self), default=_describe)))

    def build(self, data: Dataset) -> Recipe:
        """The recipe, less its length."""
        options = dict(self.settings)
        rate, kind = options.pop("rate", 1), options.pop("pull", Cooperative)
        if self.recipe == "cooperative" and "method" not in options:
            names = {field.name for field in dataclasses.fields(kind)} & set(options)
            if names or kind is not Cooperative:
                options["method"] = kind(**{name: options.pop(name) for name in names})
        recipe = RECIPES[self.recipe](data, self.scale, **options)
        return recipe.replace(lr_g=rate * recipe.lr_g, lr_d=rate * recipe.lr_d)

    def steps(self, recipe: Recipe) -> dict[int, int]:
        """For each mark, the step by which this schedule has made as many updates."""
        schedule = recipe.schedule
        updates = (
            1 if isinstance(schedule, Dynamic) else 1 + getattr(schedule, "generator_steps", 1)
        )
        end = round(self.marks[-1] * self.length)
        marks = sorted({mark for mark in self.marks if mark < end} | {end})
        return {mark: max(2 * mark // updates, 1) for mark in marks}


def check_name(name: str) -> None:
    if not re.fullmatch(r"\w+([-+=. ,]+\w+)*", name):
        raise ValueError(f"{name!r} names a folder, so use letters, digits, spaces and - + = . ,")


def _describe(value: Any) -> Any:
    if isinstance(value, range):
        return list(value)
    kind = value if isinstance(value, type) else type(value)
    own = "" if kind.__module__.startswith("cogan_lib") else "own code: "
    return own + (kind.__name__ if kind is value else repr(value))


def _objective(result: Result, metric: str) -> float:
    """A run that diverged, or has no score, is the worst."""
    values = [row["value"] for row in result["rows"] if row["metric"] == metric]
    return values[0] if values and not math.isnan(values[0]) else math.inf


def jobs(name: str, plan: Experiment, scale: str, done: Mapping[str, Result]) -> Iterator[Job]:
    """Every run that can be named so far: an arm's own runs wait for its tuning to be `done`."""
    check_name(name)
    job = partial(
        Job, scale=scale, data=plan.data, size=plan.size, samples=plan.samples, judge=plan.judge
    )
    trial = partial(job, name + TUNING, marks=[plan.tuning_steps or plan.marks[-1]], length=1.0)
    tuning_seeds = range(FIRST_TUNING_SEED, FIRST_TUNING_SEED + plan.tuning_seeds)
    tuned: dict[str, Settings] = {}
    for label, arm in plan.arms.items():
        if arm.like and arm.like not in tuned:
            continue
        settings = {**tuned.get(arm.like, plan.settings), **arm.settings}
        for key, values in arm.tries.items():
            trials = [
                trial(
                    _trial_name(label, key, v), s, recipe=arm.recipe, settings=settings | {key: v}
                )
                for v in values
                for s in tuning_seeds
            ]
            yield from trials
            if not all(each.name in done for each in trials):
                break
            scores = np.array([_objective(done[each.name], plan.objective) for each in trials])
            settings[key] = values[scores.reshape(len(values), -1).mean(axis=1).argmin()]
        else:
            tuned[label] = settings
    for seed in plan.seeds:  # seed by seed, so that an unfinished study is balanced
        for label, chosen in tuned.items():
            arm = plan.arms[label]
            yield job(
                name,
                label,
                seed,
                recipe=arm.recipe,
                settings=chosen,
                marks=list(plan.marks),
                length=arm.length,
            )


def _trial_name(arm: str, setting: str, value: Any) -> str:
    shown = getattr(value, "generator_steps", getattr(value, "__name__", value))
    return re.sub(r"[^-+=., \w]+", "", f"{arm}, {setting}={shown}")
