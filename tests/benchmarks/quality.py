"""Time to quality: `python tests/benchmarks/quality.py [DATA] [--seconds S] [--seeds K ...]`.

Trains `fast-cgan` at 64 px, by default for as long as 48 steps of the plain MATLAB loop take here.
Scores 1,000 samples against up to 3,670 real pictures. Run it on a quiet machine.
"""

import argparse
import tempfile

import pandas as pd
import torch
from plain_loop import plain_step
from sklearn.linear_model import LogisticRegression
from training import DEVICE, resident, seconds_a_step

from cogan_lib import load, load_data, metrics, recipes, train


def scorer(data):
    judge = metrics.judge_for(data, "vit_small_patch14_dinov2.lvd142m")
    rows = torch.randperm(len(data))[:3670].sort().values
    real = judge.cached(data.data[rows])
    classifier = LogisticRegression(C=0.01, max_iter=1000).fit(real, data.labels[rows])
    labels, rest = torch.arange(1000) % len(data.classes), torch.arange(len(data)) % 10 > 0
    held_out = metrics.nearest_neighbours(data.data[~rest], data.data[rest])[0].median()
    radius = metrics.duplicate_radius(data.data[torch.randperm(len(data))[:1000]])

    def score(run):
        samples = run.sample(len(labels), labels)
        features, nearest = judge(samples), metrics.nearest_neighbours(samples, data.data)[0]
        return {
            "steps": run.step,
            "FD": metrics.frechet_distance(real, features),
            "accuracy": classifier.score(features, labels),
            **metrics.manifold_scores(real, features),
            "duplicates": float(metrics.near_duplicates(samples, radius).float().mean()),
            # Distance to the training set, over that of a new real picture. A copy has 0.
            "nearest, median": float(nearest.median() / held_out),
            "nearest, least": float(nearest.min() / held_out),
        }

    return score


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", default="flowers")
    parser.add_argument("--seconds", type=float)
    parser.add_argument("--steps", type=int, help="In place of a time, so on any machine.")
    parser.add_argument("--seeds", type=int, nargs="*", default=[1, 2, 3])
    parser.add_argument("--run", help="Score this run, and train nothing.")
    options = parser.parse_args()
    torch.manual_seed(0)
    data = load_data(options.data, size=64)
    score, rows = scorer(data), {}
    if options.run:
        rows[options.run] = score(load(options.run))
    else:
        budget = {"steps": options.steps}
        if not options.steps:
            seconds = options.seconds or 48 * seconds_a_step(plain_step(DEVICE), resident())
            budget = {"steps": 10**6, "minutes": seconds / 60}
        print(f"Each run on {data.title} stops at {budget}")
        for seed in options.seeds:
            with tempfile.TemporaryDirectory() as out:
                recipe = recipes.fast_cgan(data, "laptop", features=True)
                run = train(recipe, data, out=out, seed=seed, **budget)
                rows[f"seed {seed}"] = score(run)
    print(pd.DataFrame(rows).round(3).to_string())
