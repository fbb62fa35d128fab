"""Check the training path against the CPU, and time it: `python tests/benchmarks/training.py`.

It runs on the device that training would pick, with generated data, and needs no network.
"""

import itertools
import os
import statistics
import sys
import time

import torch
from plain_loop import plain_step
from torch.utils.data import DataLoader
from torchvision.datasets import FakeData
from torchvision.transforms import v2

from cogan_lib import Dataset, recipes
from cogan_lib.training.batches import Batches
from cogan_lib.training.devices import WIDE, describe, pick_device, pick_precision
from cogan_lib.training.replay import Replayer

DEVICE = pick_device()
PRECISION = pick_precision(DEVICE, "images", WIDE)
GRAPHS = DEVICE.type == "cuda" and torch.float16 != PRECISION
DATA = Dataset(torch.randint(256, (3670, 3, 64, 64)).byte(), torch.arange(3670) % 5, list("abcde"))


def movement(recipe, device, precision, replay, steps=10):
    """How far plain gradient steps of a tiny size move each player, on fixed noise."""
    torch.manual_seed(0)
    game, z = recipe.new_game(device, precision), torch.randn(recipe.batch_size, recipe.latent_dim)
    game.noise = lambda count, z=z.to(device): z[:count]  # noqa: B008
    game.scaler = torch.GradScaler(device.type, 256, enabled=game.scaler.is_enabled())
    weights = {p: optimiser.param_groups[0]["params"] for p, optimiser in game.optimisers.items()}
    game.optimisers = {player: torch.optim.SGD(own, 1e-5) for player, own in weights.items()}

    def flat():
        return [torch.cat([w.detach().cpu().flatten() for w in own]) for own in weights.values()]

    before, batches = flat(), Batches(DATA, recipe.batch_size, device=device)
    schedule = Replayer(recipe.schedule) if replay else recipe.schedule
    for step in range(steps):
        real, labels = batches[step]
        schedule.step(game, real, labels if recipe.conditional else None)
    return [after - start for after, start in zip(flat(), before, strict=True)]


def agrees_with_the_cpu():
    """Dropout and flipping are off, since each device has random numbers of its own."""
    small, errors = {"scale": "laptop", "batch_size": 8, "width": 8}, []
    cases = [recipes.matlab_cgan(DATA, flip=0, dropout=0, **small)]
    cases += [make(DATA, **small) for make in (recipes.dcgan, recipes.cooperative, recipes.mad_gan)]
    cases += [recipes.fast_cgan(DATA, features=None, **small)]
    print("| Recipe | Path | Relative error in G's and D's updates |\n| --- | --- | --- |")
    for recipe in cases:
        wanted = movement(recipe, torch.device("cpu"), torch.float32, False)
        for replay in [False, True][: 1 + GRAPHS]:
            pairs = zip(movement(recipe, DEVICE, PRECISION, replay), wanted, strict=True)
            errors += [float((got - cpu).norm() / cpu.norm()) for got, cpu in pairs]
            path = str(PRECISION)[6:] + ", graphs" * replay
            print(f"| {recipe.name} | {path} | {errors[-2]:.3f}, {errors[-1]:.3f} |", flush=True)
    return all(error < 0.25 for error in errors)


def seconds_a_step(step, batches):
    """The median of three rounds, after one to warm up."""
    count, rounds = 1 if DEVICE.type == "cpu" else 50, []
    for _ in range(4):
        started = time.perf_counter()
        for batch in itertools.islice(batches, count):
            step(*batch)
        torch.get_device_module(DEVICE).synchronize()
        rounds.append((time.perf_counter() - started) / count)
    return statistics.median(rounds[1:])


def resident(size=128):
    return map(Batches(DATA, size, mirror=True, device=DEVICE).__getitem__, itertools.count())


def ours(recipe, replay=False, precision=PRECISION):
    game = recipe.new_game(DEVICE, precision)
    schedule = Replayer(recipe.schedule) if replay else recipe.schedule
    return seconds_a_step(
        lambda real, labels: schedule.step(game, real, labels if recipe.conditional else None),
        resident(recipe.batch_size),
    )


def timings():
    matlab = recipes.matlab_cgan(DATA, "paper")
    rows = {"plain loop, resident data": seconds_a_step(plain_step(DEVICE), resident())}
    if DEVICE.type != "cpu":  # this loader decodes no JPEGs, so it flatters the baseline
        steps = [v2.RandomHorizontalFlip(), v2.ToImage(), v2.ToDtype(torch.float32, scale=True)]
        pictures = FakeData(30_000, (3, 64, 64), 5, v2.Compose(steps))
        loader = DataLoader(pictures, 128, num_workers=2 * (os.name != "nt"), pin_memory=True)
        rows["plain loop, DataLoader"] = seconds_a_step(plain_step(DEVICE), iter(loader))
    for precision in dict.fromkeys([torch.float32, PRECISION]):
        rows[f"cogan_lib, {str(precision)[6:]}"] = ours(matlab, precision=precision)
    if GRAPHS:
        rows["cogan_lib, COGAN_GRAPHS=1"] = ours(matlab, replay=True)
    print("\n| MATLAB's CGAN | ms a step | Speed | 14,000 steps |\n| --- | --- | --- | --- |")
    for name, time_taken in rows.items():
        speed = rows["plain loop, resident data"] / time_taken
        print(
            f"| {name} | {1000 * time_taken:,.1f} | {speed:.2f}× | {14_000 * time_taken:,.0f} s |"
        )
    one, two = (ours(make(DATA, "paper")) for make in (recipes.dcgan, recipes.cooperative))
    print(f"\nTwo co-operating generators cost {two / one:.2f}× one, at the paper's CelebA size.")


if __name__ == "__main__":
    print(f"{describe(DEVICE)}, torch {torch.__version__}\n")
    nothing_to_check = DEVICE.type == "cpu" and torch.float32 == PRECISION
    if not (nothing_to_check or agrees_with_the_cpu()):
        sys.exit("This path disagrees with the CPU. Train with COGAN_PRECISION=float32.")
    timings()
