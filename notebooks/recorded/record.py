"""Remake what the course comes with: `python notebooks/recorded/record.py NAME ...`.

The names are `matlab`, `shipped`, `flower_scores`, `ladder`, `celeba`, `study`, `chairs` and
`digits`. Import the data first. Interrupted training resumes. Results replace those in this folder.
"""

import shutil
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from safetensors.torch import save_file
from torchvision.transforms.v2 import RandomAffine

from cogan_lib import Dataset, Recipe, load_data, metrics, recipes, train
from cogan_lib.data.dataset import decode
from cogan_lib.files import runs_home
from cogan_lib.methods import GuidedHinge, Simultaneous
from cogan_lib.metrics.digits import WEIGHTS, DigitClassifier
from cogan_lib.study.experiments import experiments
from cogan_lib.study.runner import run_study
from cogan_lib.training.run import Run

HERE = Path(__file__).parent
STUDY = runs_home() / "recorded" / "study"


def keep(
    name: str, recipe: Recipe, data: Dataset, previews: list[int], weights: bool = False
) -> Run:
    run = train(recipe, data, out=runs_home() / "recorded" / name)
    shutil.rmtree(HERE / name, ignore_errors=True)
    job = {"flowers/matlab": "matlab", "flowers/fast": "shipped"}.get(name, name.partition("/")[0])
    command = f"python notebooks/recorded/record.py {job}"
    run.record(HERE / name, [*previews, run.step], weights, command=command)
    return run


def matlab() -> None:
    data = load_data("flowers", size=64)
    recipe = recipes.matlab_cgan(data, "paper", width=24, batch_size=64, steps=6500)
    keep("flowers/matlab", recipe, data, [100, 500, 2000, 4000], weights=True)


def shipped() -> None:
    data = load_data("flowers", size=64)
    recipe = recipes.fast_cgan(data, "paper", steps=5000, preview_every=1000)
    keep("flowers/fast", recipe, data, [], weights=True)


def flower_scores() -> None:
    """After `matlab` and `shipped`."""
    runs = {name: HERE / "flowers" / name for name in ("matlab", "fast")}
    scores = metrics.compare(runs, load_data("flowers", size=64), 500, reference=2000)
    scores.save(HERE / "flowers" / "scores.csv")


def rungs(data: Dataset) -> dict[str, Recipe]:
    """From MATLAB's recipe to `fast-cgan`. Each keeps the changes of those before it."""
    fast = partial(recipes.fast_cgan, data, "laptop", schedule=Simultaneous())
    small = partial(recipes.matlab_cgan, data, "laptop", batch_size=16)
    pixels = fast(canvas=64, features=False, average=0.0)
    free = small(flip=0, dropout=0)
    styled = free.replace(generators=pixels.generators, latent_dim=pixels.latent_dim)
    return {
        "MATLAB's recipe": recipes.matlab_cgan(data, "paper"),
        "narrow, small batches": small(),
        "no handicaps": free,
        "styled generator": styled,
        "hinge patch critic": styled.replace(
            discriminator=pixels.discriminator, method=pixels.method
        ),
        "bolder Adam": pixels,
        "weight average": fast(canvas=64, features=False),
        "half-size canvas": fast(features=False),
        "frozen features": fast(features=True, typical=1.0, method=GuidedHinge(guidance=0.0)),
        "class guidance": fast(features=True, typical=1.0),
        "typical half": fast(features=True),
    }


def ladder() -> None:
    """Equal time for each, so give it a core of its own and an empty `COGAN_RUNS`."""
    data, runs = load_data("flowers", size=64), {}
    for name, recipe in rungs(data).items():
        runs[name] = train(recipe.replace(preview_every=1000), data, steps=10**6, minutes=1.5)
    scores = metrics.compare(runs, data, 500, reference=2000)
    scores.table.insert(0, "steps", pd.Series({name: run.step for name, run in runs.items()}))
    (HERE / "ladder").mkdir(exist_ok=True)
    scores.save(HERE / "ladder" / "scores.csv")
    samples = torch.stack([run.sample(len(data.classes)) for run in runs.values()])
    np.savez_compressed(HERE / "ladder" / "samples.npz", samples=samples)


def celeba() -> None:
    """No weights are kept: the data set's terms don't allow it."""
    data = load_data("celeba", "laptop")
    arms = {"dcgan": recipes.dcgan(data, "laptop"), "mad-gan": recipes.mad_gan(data, "laptop")}
    for strength in (75, 0, 5, 1000):
        arms[f"lambda-{strength}"] = recipes.cooperative(data, "laptop", strength=strength)
    previews, runs = [500, 1000, 2000, 3000, 4000], {}
    for name, recipe in arms.items():
        runs[name] = keep(f"celeba/{name}", recipe.replace(steps=5000), data, previews)
    scores = metrics.compare(runs, data, reference=2000)
    teams = {name: run for name, run in runs.items() if name != "dcgan"}
    scores.table["generator distance"] = pd.Series(teams).map(metrics.generator_distance)
    scores.save(HERE / "celeba" / "scores.csv")

    # Figure 6: the first 48 samples of each, and which of them have a near-duplicate in the grid.
    radius = metrics.duplicate_radius(data.data[:1000])
    grids = {name: runs[name].sample(48) for name in ("dcgan", "mad-gan", "lambda-75")}
    boxes = {f"{name}/boxed": metrics.near_duplicates(grid, radius) for name, grid in grids.items()}
    save_file(grids | boxes, HERE / "celeba" / "samples.safetensors")


def study() -> None:
    """`cogan study`, then its tables and the first samples of some arms' first seed."""
    plans = experiments("laptop")
    run_study(plans, STUDY, "laptop")
    for table in ("results.csv", "runs.csv"):
        shutil.copyfile(STUDY / table, HERE / table)
    samples = {}
    for name, count in {"grid": 400, "crowd": 40, "celeba": 7, "chairs": 4}.items():
        for arm in list(plans[name].arms):
            run = Run(STUDY / name / arm / str(plans[name].seeds[0]))
            model = run.at(plans[name].marks[-1]) if arm == "single" else run
            z = model.noise(2 * count if arm == "single" else count)  # as many as a pair draws
            samples[f"{name}/{arm}"] = decode(model.generate(z).flatten(0, 1))
    np.savez_compressed(HERE / "study_samples.npz", **samples)  # type: ignore[arg-type]


def chairs() -> None:
    """The first seed of the study's two schedules. No weights are kept here either."""
    plan = experiments("laptop")["chairs"]
    run_study({"chairs": plan}, STUDY, "laptop")
    runs = {arm: Run(STUDY / "chairs" / arm / "1") for arm in ("fixed", "dynamic")}
    shutil.rmtree(HERE / "chairs", ignore_errors=True)
    for arm, run in runs.items():
        command = "python notebooks/recorded/record.py chairs"
        run.record(HERE / "chairs" / arm, [run.step], False, command=command)
    metrics.compare(runs, load_data("chairs", size=plan.size)).save(HERE / "chairs" / "scores.csv")
    grids = runs["dynamic"].generate(runs["dynamic"].noise(2)).flatten(0, 1)
    np.savez_compressed(HERE / "chairs" / "occupancy.npz", grids=(grids * 255).round().byte())


def digits() -> None:
    """The classifier that judges digits. The last 5,000 are held out, to measure it."""
    data = load_data("mnist")
    torch.manual_seed(0)
    network, steps = DigitClassifier(), 4000
    optimiser = torch.optim.AdamW(network.parameters())
    rate = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, steps)
    jiggle = RandomAffine(10, translate=(0.07, 0.07), scale=(0.9, 1.1))
    for _ in range(steps):
        rows = torch.randint(len(data) - 5000, (64,))
        optimiser.zero_grad()
        F.cross_entropy(network(jiggle(data.data[rows] / 255))[:, 0], data.labels[rows]).backward()
        optimiser.step()
        rate.step()
    right = network(data.data[-5000:] / 255)[:, 0].argmax(dim=1) == data.labels[-5000:]
    print(f"Accuracy on the held-out digits: {right.float().mean():.2%}")
    save_file(network.state_dict(), WEIGHTS)


if __name__ == "__main__":
    known = (matlab, shipped, flower_scores, ladder, celeba, study, chairs, digits)
    jobs = {job.__name__: job for job in known}
    if not sys.argv[1:] or set(sys.argv[1:]) - set(jobs):
        sys.exit(__doc__)
    for name in sys.argv[1:]:
        jobs[name]()
