"""The one training loop, for every method and kind of data."""

import math
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout

from cogan_lib.data.dataset import Dataset, encode
from cogan_lib.files import remove_partial_files
from cogan_lib.training import folders, store
from cogan_lib.training.batches import Batches
from cogan_lib.training.checks import check_networks
from cogan_lib.training.devices import pick_device
from cogan_lib.training.monitor import Monitor
from cogan_lib.training.recipe import Recipe
from cogan_lib.training.replay import replayed_if_asked
from cogan_lib.training.run import Run
from cogan_lib.training.state import State
from cogan_lib.training.typical import most_typical, some_rows

SAVE_SECONDS = 60.0


def train(
    recipe: Recipe,
    data: Dataset,
    *,
    out: str | Path | None = None,
    steps: int | None = None,
    minutes: float | None = None,
    seed: int = 0,
    resume: bool = False,
    show: str = "live",
) -> Run:
    """Train up to `steps` in all (by default the recipe's), or for `minutes` if that comes first.

    Call it again and it carries on. Without `out`, any change starts a new run beside the old one.
    With your own code in the recipe, or after the library changed, that takes `resume=True`.
    `show` is "live" (plots, in a notebook), "bar" or "nothing".
    """
    recipe = recipe if steps is None else recipe.replace(steps=steps)
    if seed < 0 or (minutes is not None and not minutes > 0):
        raise ValueError(f"Need a seed of 0 or more and minutes above 0, not {seed} and {minutes}.")
    deadline = time.perf_counter() + 60 * (minutes or math.inf)
    device, monitor = pick_device(), Monitor(show)
    card = {"settings": recipe.settings(), "seed": int(seed), "data": data.card()}
    card |= {"title": data.title, "code": folders.library_code()}
    folder = Path(out) if out else folders.choose_folder(recipe, card, recipe.steps, resume)
    if out:
        folders.check_free(folder)

    # Training has a random stream of its own, and leaves the caller's as it was.
    with torch.random.fork_rng([] if device.type == "cpu" else [device], device_type=device.type):
        torch.manual_seed(seed)
        state = State(folder, recipe, data, card, device)
        with torch.random.fork_rng([]):
            check_networks(state.game, data, recipe.conditional, device)
        with _only_writer(folder):
            if not out and not recipe.has_own_code:
                folders.adopt_shorter_run(folder, recipe.steps)
            if (folder / store.CHECKPOINT).exists():
                folders.check_resumable(folder, recipe, card, resume)
                state.restore()
            else:
                if calibrate := getattr(state.game.discriminator, "calibrate", None):
                    calibrate(encode(data.data[some_rows(data, 128)].to(device)))
                state.save()
            if recipe.typical < 1 and state.step < recipe.steps:
                describe: Any = state.game.discriminator.describe
                everything, data = len(data), most_typical(data, recipe.typical, describe, device)
                if len(data) < everything:
                    monitor.say(f"Training on {len(data):,} typical pictures of {everything:,}.")
            with monitor.watching(state, recipe.steps):
                _loop(state, recipe, data, monitor, deadline)
            run = Run(folder, list(state.game.generators) if recipe.has_own_code else None)
    monitor.finish(run)
    return run


def _loop(state: State, recipe: Recipe, data: Dataset, monitor: Monitor, deadline: float) -> None:
    batches = Batches(
        data,
        recipe.batch_size,
        drop_last=recipe.drop_last,
        mirror=recipe.mirror,
        seed=state.card["seed"],
        device=state.device,
    )
    schedule = replayed_if_asked(recipe, state.game, state.device)
    saved = time.perf_counter()
    with _interrupt_between_steps() as interrupted:
        while state.step < recipe.steps:
            real, labels = batches[state.step]
            state.log(schedule.step(state.game, real, labels if recipe.conditional else None))
            monitor.advance()

            now = time.perf_counter()
            last = state.step == recipe.steps or now > deadline or interrupted.is_set()
            if state.step in recipe.snapshots:
                state.snapshot()
            if (
                last
                or state.step in (1, *recipe.snapshots)
                or state.step % recipe.preview_every == 0
            ):
                monitor.preview(state.preview())
            if last or now - saved > SAVE_SECONDS:
                state.save()
                saved = now
            if last:
                break
    if interrupted.is_set():
        raise KeyboardInterrupt(f"Saved at step {state.saved_step} in {state.folder}.")


@contextmanager
def _only_writer(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder / folders.LOCK, timeout=0):
            remove_partial_files(folder)
            yield
    except Timeout:
        raise ValueError(f"Another process or notebook is training in {folder}.") from None


@contextmanager
def _interrupt_between_steps() -> Iterator[threading.Event]:
    """Hold Ctrl-C or Jupyter's stop button until the step is whole. A second one stops at once."""
    interrupted = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield interrupted
        return

    def hold(*_: object) -> None:
        if interrupted.is_set():
            raise KeyboardInterrupt
        interrupted.set()

    previous = signal.signal(signal.SIGINT, hold)
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, previous)
