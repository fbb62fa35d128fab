import math
from types import SimpleNamespace

import huggingface_hub
import numpy as np
import pandas as pd
import pytest
import torch

from cogan_lib import Dataset, load_data, metrics, recipes, train
from cogan_lib.data.downloads import UnavailableError
from cogan_lib.metrics.shapes import iou, stray_share


@pytest.fixture(scope="module")
def digits():
    return load_data("digits")


def test_frechet_distance_in_closed_form():
    x = torch.randn(500, 3).double()
    x = (x - x.mean(0)) @ torch.linalg.inv(torch.linalg.cholesky(x.T.cov())).T  # exactly N(0, I)
    y = x * torch.tensor([1, 2, 4]) + torch.tensor([3, 0, 1])
    assert metrics.frechet_distance(x, y) == pytest.approx(9 + 1 + 0 + 1 + 9)


def test_kid_is_the_unbiased_cubic_kernel_distance():
    x, y = torch.randn(40, 5).double(), torch.randn(40, 5).double() + 1

    def kernel(a, b):
        return (a @ b.T / 5 + 1) ** 3

    within = sum(kernel(a, a).fill_diagonal_(0).sum() / (40 * 39) for a in (x, y))
    assert metrics.kid(x, y) == pytest.approx(float(within - 2 * kernel(x, y).mean()))


def test_the_published_case_of_precision_recall_density_and_coverage():
    found = metrics.manifold_scores(torch.randn(10_000, 1000), torch.randn(10_000, 1000))
    assert found.pop("density") == pytest.approx(1.06, abs=0.15)  # it varies most between draws
    assert found == pytest.approx({"precision": 0.48, "recall": 0.47, "coverage": 0.97}, abs=0.04)


def test_precision_and_recall_are_not_swapped():
    found = metrics.manifold_scores(torch.randn(500, 2), 0.1 * torch.randn(500, 2))
    assert found["precision"] > 0.9 > 0.2 > found["recall"]


@pytest.mark.parametrize(
    "metric", [metrics.frechet_distance, metrics.kid, metrics.manifold_scores, metrics.shape_scores]
)
def test_too_few_samples_get_a_message(metric):
    with pytest.raises(metrics.TooFewSamplesError, match="not 5"):
        metric(torch.randn(500, 2), torch.randn(5, 2))


def test_mixture_modes():
    grid = load_data("grid")
    centres = grid.modes[:, :2]
    points = torch.cat(
        [centres[:5].repeat(60, 1), centres[5:15].repeat(10, 1) + 4 * grid.modes[0, 2]]
    )
    expected = {"modes": 5, "KL": math.log(5), "high quality": 0.75, "misplaced": 0.8}
    assert metrics.mixture_modes(points, grid.modes) == pytest.approx(expected)
    real = metrics.mixture_modes(grid.data, grid.modes)
    assert real["high quality"] == pytest.approx(1 - math.exp(-4.5), abs=0.003)


def test_stacked_modes():
    stacked = load_data("stacked-digits")
    assert metrics.stacked_modes(stacked.data)["modes"] > 985  # 5,000 draws miss about 7
    found = metrics.stacked_modes(stacked.data[:1].expand(5000, -1, -1, -1))
    assert found == pytest.approx({"modes": 1, "KL": math.log(1000)})


def test_duplicates_and_copies_are_found(digits):
    real = digits.data[::5]
    samples = digits.data[1::250].clone()
    samples[7] = samples[15] // 2 * 2
    assert metrics.near_duplicates(samples, metrics.duplicate_radius(real)).nonzero().tolist() == [
        [7],
        [15],
    ]
    distances, rows = metrics.nearest_neighbours(digits.data[[12, 4321]].flip(3), digits.data)
    assert rows.tolist() == [12, 4321]
    assert distances.max() < 0.002


def test_shape_scores():
    grids = torch.eye(64, dtype=torch.uint8)[:20].reshape(20, 1, 4, 4, 4)
    found = metrics.shape_scores(grids, grids[:5].repeat(4, 1, 1, 1, 1))
    expected = {"coverage": 0.25, "matching distance": 0.75, "stray voxels": 0, "recognisable": 1}
    assert found == pytest.approx(expected)
    assert iou(grids[:1] | grids[1:2], grids[1:2] | grids[2:3]).item() == pytest.approx(1 / 3)
    assert stray_share(grids[:1] | grids[1:2] | grids[15:16]).item() == pytest.approx(1 / 3)


def test_chairs_are_recognisable_unless_upside_down_or_in_a_cloud():
    real, other = load_data("furniture", size=24).data[:200].chunk(2)
    specks = (torch.rand(other.shape) < 0.03).byte()
    found = [
        metrics.shape_scores(real, x)["recognisable"]
        for x in (other, other.flip(2, 3, 4), other | specks)
    ]
    assert found[0] > 0.6
    assert max(found[1:]) < 0.3


def test_loss_gap_stops_at_its_step():
    history = pd.DataFrame({"plain_g": np.repeat([9, 1, 7, 7], 200), "plain_d": 3})
    run = SimpleNamespace(step=800, history=history)
    assert (metrics.loss_gap(run, 400), metrics.loss_gap(run)) == (2, 4)


def test_loss_fluctuation_ignores_a_trend():
    trend = np.linspace(0, 50, 2000)
    noisy = trend + np.random.default_rng(0).normal(0, 0.3, 2000)
    run = SimpleNamespace(step=2000, history=pd.DataFrame({"plain_g": noisy, "plain_d": trend}))
    assert list(metrics.loss_fluctuation(run).values()) == pytest.approx([0.3, 0], abs=0.02)


def test_generator_distance():
    ring = load_data("ring")
    run = train(recipes.mad_gan(ring), ring, steps=1)
    assert metrics.generator_distance(run) > 0.7
    run.generators[1].load_state_dict(run.generators[0].state_dict())
    assert metrics.generator_distance(run) == 0


def test_a_run_is_scored_from_its_folder_beside_the_floor(digits, tmp_path):
    run = train(recipes.cooperative(digits, conditional=True), digits, steps=2)
    scores = metrics.score(run.folder, digits, 200, reference=500, each=True)
    fake, real = scores.table.loc["cooperative"], scores.table.loc["real data"]
    assert len(scores.table) == 4
    assert fake["Fréchet distance"] > 5 * real["Fréchet distance"]
    assert fake["class accuracy"] < 0.3 < 0.9 < real["class accuracy"]
    assert "200 samples against 500 of digits (stand-in)" in scores.caption
    assert "digit classifier" in scores.caption
    scores.save(tmp_path / "scores.csv")
    assert repr(metrics.Scores.read(tmp_path / "scores.csv")).splitlines()[-1] == scores.caption


def test_real_features_are_cached_by_content(images):
    calls = []
    judge = metrics.Judge("counting", lambda x: calls.append(1) or x.mean((2, 3)), version="1")
    assert torch.equal(judge.cached(images.data), judge.cached(images.data))
    judge.cached(images.data.flip(0))
    assert len(calls) == 2


def test_offline_the_judge_says_that_it_is_random(images, monkeypatch):
    monkeypatch.setattr("cogan_lib.pretrained.answers", lambda url: False)
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_: None)
    assert "random" in metrics.judge_for(images, scale="laptop").name
    with pytest.raises(UnavailableError):
        metrics.judge_for(images, "resnet18.a1_in1k")
    assert "random" in metrics.judge_for(Dataset(images.data, name="x"), scale="smoke").name
