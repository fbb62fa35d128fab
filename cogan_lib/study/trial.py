"""One run of a study: train it, and score it at each mark."""

import threading
import time
from functools import lru_cache
from pathlib import Path
from typing import Any

import torch
from torch.utils.flop_counter import FlopCounterMode

from cogan_lib import metrics
from cogan_lib.data.dataset import Dataset
from cogan_lib.data.named import load_data
from cogan_lib.metrics.runs import WINDOW
from cogan_lib.metrics.scoring import REAL, STACKED_COUNT
from cogan_lib.study.plan import SAME_COMPUTE, Job, Result
from cogan_lib.training.batches import Batches
from cogan_lib.training.devices import pick_device
from cogan_lib.training.model import Model
from cogan_lib.training.recipe import Recipe
from cogan_lib.training.run import Run
from cogan_lib.training.state import DivergedError
from cogan_lib.training.trainer import train

DUPLICATE_SAMPLES = 2000
_one_at_a_time = threading.Lock()  # the threads of a Dask worker share torch's random stream
_load = lru_cache(maxsize=1)(load_data)


def gigaflops(recipe: Recipe, data: Dataset, steps: int = 6) -> float:
    """The arithmetic in the layers, for a mean step. Unlike seconds, it is the same anywhere."""
    device = pick_device()
    with torch.random.fork_rng(devices=[]), FlopCounterMode(display=False) as counter:
        torch.default_generator.manual_seed(0)
        game, batches = recipe.new_game(device), Batches(data, recipe.batch_size, device=device)
        for step in range(steps):
            real, labels = batches[step]
            recipe.schedule.step(game, real, labels if recipe.conditional else None)
    return counter.get_total_flops() / steps / 1e9


def _sample_scores(job: Job, models: dict[int, Model], data: Dataset) -> tuple[dict, str]:
    """For each model, and for `REAL`, a dict of metrics; and how they were taken."""
    judge = metrics.judge_for(data, job.judge) if data.kind == "images" else None
    named = {str(mark): model for mark, model in models.items()}
    scores = metrics.compare(named, data, job.samples, reference=2000, judge=judge, seed=job.seed)
    rows = scores.table.to_dict("index")
    if judge and job.scale != "smoke":  # these need more samples than the others can afford
        stacked = data.name.startswith("stacked ")
        count = STACKED_COUNT if stacked else DUPLICATE_SAMPLES
        radius = metrics.duplicate_radius(data.data[:DUPLICATE_SAMPLES])
        for name in [*(name for name in named if int(name) >= job.marks[-1]), REAL]:
            samples = (
                data.data[-count:] if name == REAL else named[name].sample(count, seed=job.seed)
            )
            twins = metrics.near_duplicates(samples[:DUPLICATE_SAMPLES], radius)
            rows[name]["duplicates among 2,000"] = float(twins.float().mean())
            rows[name] |= metrics.stacked_modes(samples) if stacked else {}
    return rows, scores.caption.partition(f'. "{REAL}"')[0]


def _run_scores(run: Run, model: Model, step_gigaflops: float) -> dict[str, float]:
    step = model.step
    found = {"seconds": float(run.history["seconds"][step]), "GFLOP": step * step_gigaflops}
    if "score_g2" in run.history:
        found["generator distance"] = metrics.generator_distance(model)
    if step >= 4 * WINDOW:
        found |= metrics.loss_fluctuation(run, step) | {"loss gap": metrics.loss_gap(run, step)}
    return found


def _rows(arm: str, step: int, found: dict[str, float]) -> list[dict[str, Any]]:
    return [{"arm": arm, "step": step, "metric": k, "value": float(v)} for k, v in found.items()]


def run_job(job: Job, folder: Path, deadline: float | None, resume: bool) -> Result | None:
    """Its rows and provenance, or None if the clock reached `deadline` first."""
    with _one_at_a_time:
        if deadline is not None and time.time() > deadline:
            return None
        data = _load(job.data, job.scale, job.size)
        recipe = job.build(data)
        steps = job.steps(recipe)
        last = max(steps.values())
        recipe = recipe.replace(steps=last, snapshots=list(steps.values()), preview_every=last)
        minutes = None if deadline is None else max((deadline - time.time()) / 60, 1e-6)
        try:
            run = train(
                recipe,
                data,
                out=folder,
                minutes=minutes,
                seed=job.seed,
                resume=resume,
                show="nothing",
            )
        except DivergedError:
            rows = _rows(job.arm, max(steps), {"diverged": 1})
            return _result(job, Run(folder), rows, "diverged", "")
        if run.step < last:
            return None

        models = {mark: run.at(step) for mark, step in steps.items()}
        scores, scoring = _sample_scores(job, models, data)
        rows, cost = [], gigaflops(recipe, data)
        for mark, model in models.items():
            arm = job.arm + SAME_COMPUTE * (mark > job.marks[-1])
            rows += _rows(arm, mark, scores[str(mark)] | _run_scores(run, model, cost))
        return _result(job, run, rows + _rows(REAL, 0, scores[REAL]), "finished", scoring)


def _result(job: Job, run: Run, rows: list, status: str, scoring: str) -> Result:
    card = run.card
    return {
        "job": job.card(),
        "rows": rows,
        "provenance": {
            "status": status,
            "data": card["title"],
            "data_shape": "×".join(map(str, (card["data"]["count"], *card["data"]["shape"]))),
            "data_sha256": card["data"]["sha256"][:16],
            "scoring": scoring,
            "code": card["code"],
            **card["versions"][-1],
        },
    }
