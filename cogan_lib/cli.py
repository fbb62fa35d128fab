"""The `cogan` command. Each subcommand imports what it needs, so that `--help` is instant."""

import contextlib
import os
import subprocess
import sys
import warnings
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from cogan_lib.course.copies import FIRST, copy_course, working_course
from cogan_lib.files import PACKAGE, atomic
from cogan_lib.scales import resolve_scale

app = typer.Typer(
    help="A GAN course in notebooks. Start with `cogan lab`.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
Scale = Annotated[
    str | None, Option(help="smoke, laptop or paper. [default: COGAN_SCALE, or laptop]")
]
RECIPE_NAMES = "fast-cgan, matlab-gan, matlab-cgan, dcgan, mad-gan, independent or cooperative."
EXPERIMENT_NAMES = (
    "ring, line, grid, mnist, stacked-mnist, celeba, chairs, pairs, crowd, crowd-again, eight "
    "or stacked-pairs. [default: all]"
)
Seed = Annotated[int, Option(min=0)]
RunPath = Annotated[Path, Argument(help="A run's folder, or an exported .safetensors file.")]


@app.command()
def init(
    folder: Annotated[Path, Argument(help="Files that are already there are left alone.")],
    student: Annotated[bool, Option("--student", help="Leave the solutions out.")] = False,
) -> None:
    """Copy the notebooks into a folder of your own."""
    written, kept = copy_course(folder.expanduser(), student)
    print(f"Copied {len(written)} notebooks to {folder}. Run `cogan lab` there.")
    if kept:
        print(f"Already there, and left alone: {', '.join(kept)}")


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def lab(context: typer.Context) -> None:
    """Open JupyterLab on the first notebook. Further options go to JupyterLab."""
    folder = working_course()
    if folder.is_relative_to(PACKAGE):  # an upgrade would delete work that was saved there
        init(folder := Path("gan-course"))
    command = [sys.executable, "-m", "jupyterlab", f"--LabApp.default_url=/lab/tree/{FIRST}"]
    with subprocess.Popen([*command, *context.args], cwd=folder) as server:
        while server.poll() is None:
            with contextlib.suppress(KeyboardInterrupt):  # JupyterLab asks before it stops
                server.wait()
    raise typer.Exit(server.returncode)


@app.command()
def course(
    numbers: Annotated[list[str] | None, Argument(help="Such as 02 05. [default: all]")] = None,
    scale: Scale = None,
    out: Annotated[Path, Option(help="For the executed notebooks and their HTML.")] = Path(
        "course"
    ),
    parameter: Annotated[
        list[str] | None, Option("--parameter", "-p", help="NAME=VALUE, such as seed=3.")
    ] = None,
) -> None:
    """Execute the notebooks in order, with an HTML copy and index."""
    from cogan_lib.course.execute import run_course

    index = run_course(numbers or [], resolve_scale(scale), out, parameter or [])
    print(f"Open {index}")


@app.command()
def data(
    name: Annotated[str, Argument(help="flowers, mnist, celeba or modelnet.")],
    path: Annotated[
        Path | None, Argument(help="Your archive or folder. [default: download]")
    ] = None,
    scale: Scale = None,
) -> None:
    """Download a data set, or import your copy, and decode it."""
    from cogan_lib.data.named import install, load_data

    install(name, path)
    if name == "celeba" and path and path.suffix.lower() in (".txt", ".csv"):
        return print(f"Imported the list {path.name}")
    loaded = load_data(name, scale)
    print(f"{loaded.name}: {len(loaded):,} {loaded.kind}, {'×'.join(map(str, loaded.shape))} each")


@app.command()
def train(
    recipe: Annotated[str, Argument(help=RECIPE_NAMES)],
    data: Annotated[str, Option(help="A data set's name, or a folder or archive.")],
    out: Annotated[Path, Option(help="The run's folder.")],
    scale: Scale = None,
    steps: Annotated[int | None, Option(min=1, help="In all. [default: the recipe's]")] = None,
    minutes: Annotated[float | None, Option(help="Stop after this long, if sooner.")] = None,
    size: Annotated[int | None, Option(min=8, help="Pixels a side. [default: by scale]")] = None,
    seed: Seed = 0,
    resume: Annotated[bool, Option("--resume", help="Even if the library has changed.")] = False,
) -> None:
    """Train a recipe. Run it again to resume."""
    import cogan_lib
    from cogan_lib.recipes import RECIPES

    if recipe not in RECIPES:
        raise ValueError(f"No recipe {recipe!r}. The recipes are: {', '.join(RECIPES)}.")
    full_size = recipe == "fast-cgan" and resolve_scale(scale) == "laptop"
    loaded = cogan_lib.load_data(data, "paper" if full_size else scale, size)
    chosen = RECIPES[recipe](loaded, scale)
    try:
        run = cogan_lib.train(
            chosen, loaded, out=out, steps=steps, minutes=minutes, seed=seed, resume=resume
        )
    except KeyboardInterrupt as stop:
        print(f"Interrupted. {stop}")
        raise
    print(f"{out} holds {chosen.name} on {loaded.title} at step {run.step:,}.")


@app.command()
def sample(
    run: RunPath,
    out: Annotated[Path, Option(help="A .png grid, or a .npy of N×C×H×W uint8.")],
    count: Annotated[int, Option(min=1)] = 25,
    label: Annotated[str | None, Option(help="A class name. [default: each in turn]")] = None,
    seed: Seed = 0,
) -> None:
    """Draw samples from a trained run."""
    if out.suffix.lower() not in (".png", ".npy"):
        raise ValueError(f"--out must end in .png or .npy, not {out.name}.")
    import numpy as np

    from cogan_lib import load
    from cogan_lib.plots.pictures import save_png

    model = load(run)
    samples = model.sample(count, label, seed)
    with atomic(out) as partial, partial.open("wb") as file:
        if out.suffix.lower() == ".npy":
            np.save(file, samples.numpy())
        else:
            cycling = model.settings["conditional"] and label is None
            save_png(samples, file, len(model.classes) if cycling else 1)
    print(f"Wrote {count:,} samples to {out}")


@app.command()
def score(
    run: RunPath,
    data: Annotated[str, Option(help="The real data: a name, or a folder or archive.")],
    count: Annotated[int | None, Option(min=1, help="[default: 1,000 for images]")] = None,
    judge: Annotated[str, Option(help="auto, digits, random or a timm model.")] = "auto",
    seed: Seed = 0,
) -> None:
    """Measure a trained run against real data."""
    from cogan_lib import load, load_data, metrics

    model = load(run)
    real = load_data(data, size=model.card["data"]["shape"][-1])
    chosen = metrics.judge_for(real, judge) if real.kind == "images" else None
    print(metrics.score(model, real, count, judge=chosen, seed=seed, each=True))


@app.command()
def study(
    out: Annotated[Path, Option(help="For the runs, results.csv and runs.csv.")],
    names: Annotated[list[str] | None, Argument(help=EXPERIMENT_NAMES)] = None,
    scale: Scale = None,
    workers: Annotated[
        int | None, Option(min=1, help="Runs at once. [default: one a core, or 1 on a GPU]")
    ] = None,
    scheduler: Annotated[str | None, Option(help="A Dask scheduler's address.")] = None,
    minutes: Annotated[float | None, Option(help="Save and stop after this long.")] = None,
    resume: Annotated[bool, Option("--resume", help="Even if the library has changed.")] = False,
) -> None:
    """Run the experiments behind notebook 12. Run it again to carry on."""
    from cogan_lib.study.claims import verdicts
    from cogan_lib.study.experiments import experiments
    from cogan_lib.study.runner import run_study

    known = experiments(scale)
    if unknown := [name for name in names or [] if name not in known]:
        raise ValueError(f"No experiment {unknown[0]!r}. They are: {', '.join(known)}.")
    chosen = {name: known[name] for name in names or known}
    results = run_study(
        chosen, out, scale, workers=workers, scheduler=scheduler, minutes=minutes, resume=resume
    )
    if len(results):
        print(f"{out / 'results.csv'} has {len(results):,} rows. By the study's rules:")
        for number, (claim, verdict, _) in verdicts(results).iterrows():
            print(f"{number:>3}. {claim}: {verdict}")


def main() -> None:
    for name in ("COGAN_DATA", "COGAN_RUNS"):  # notebooks run in another folder
        if os.environ.get(name):
            os.environ[name] = str(Path(os.environ[name]).expanduser().absolute())
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    try:
        app()
    except (ValueError, OSError, FloatingPointError) as error:
        sys.exit(f"Error: {error}")
