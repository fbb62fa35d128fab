"""What can be tested of the CUDA path without a card. `benchmarks/training.py` tests it on one."""

from contextlib import contextmanager, nullcontext
from unittest.mock import Mock

import pytest
import torch

from cogan_lib import load, recipes, train
from cogan_lib.methods import Dynamic
from cogan_lib.training import devices, replay
from cogan_lib.training.batches import Batches


@pytest.mark.parametrize(
    ("generation", "kind", "expected"),
    [
        (9, "images", "bfloat16"),
        (7, "voxels", "float16"),
        (6, "images", "float32"),
        (9, "points", "float32"),
    ],
)
def test_each_card_gets_its_precision(generation, kind, expected, monkeypatch):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: (generation, 0))
    assert devices.pick_precision(torch.device("cuda"), kind) == getattr(torch, expected)


@pytest.mark.parametrize("native", [False, True])
def test_a_cpu_uses_16_bits_only_where_they_pay(native, monkeypatch):
    capabilities = {"avx512_bf16": native}
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: capabilities, raising=False)
    cases = [("images", devices.WIDE), ("images", 1000), ("voxels", devices.WIDE)]
    found = [devices.pick_precision(torch.device("cpu"), *case) == torch.bfloat16 for case in cases]
    assert found == [native, False, False]


@pytest.mark.parametrize("precision", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize("make", [recipes.cooperative, recipes.mad_gan, recipes.fast_cgan])
def test_mixed_precision_takes_the_same_step(make, precision, images):
    recipe, moves = make(images, batch_size=4), []
    real, labels = Batches(images, 4)[0]
    for dtype in (torch.float32, precision):
        torch.manual_seed(0)
        game = recipe.new_game("cpu", dtype)
        game.scaler = torch.GradScaler("cpu", 64, enabled=game.scaler.is_enabled())
        weights = [*game.generators.parameters(), *game.discriminator.parameters()]
        before = torch.cat([w.detach().flatten() for w in weights])
        for player, adam in game.optimisers.items():
            game.optimisers[player] = torch.optim.SGD(adam.param_groups[0]["params"], 0.01)
        log = recipe.schedule.step(game, real, labels if recipe.conditional else None)
        assert {value.dtype for value in log.values()} == {torch.float32}
        moves.append(torch.cat([w.detach().flatten() for w in weights]) - before)
    assert 0 < (moves[1] - moves[0]).norm() < 0.25 * moves[0].norm()


def test_a_float16_run_resumes_with_its_loss_scale(images, tmp_path, monkeypatch):
    monkeypatch.setenv("COGAN_PRECISION", "float16")
    recipe = recipes.matlab_cgan(images, batch_size=2, width=1)
    for folder, steps in [("a", 4), ("a", 8), ("b", 8)]:
        train(recipe, images, out=tmp_path / folder, steps=steps, show="nothing")
    first, second = load(tmp_path / "a"), load(tmp_path / "b")
    assert first.card["scaler"] == second.card["scaler"] != {}
    assert torch.equal(first.sample(4), second.sample(4))


def test_replays_keep_the_count_of_turns(images, monkeypatch):
    """With a stand-in for CUDA's graphs, so this tests the bookkeeping and not the capture."""
    recipe, recorded_turns = recipes.cooperative(images), []
    game = recipe.new_game()

    @contextmanager
    def graph(graph, stream):
        recorded_turns.append(game.counts["g"] + 1)
        yield

    stand_ins = {"graph": graph, "stream": nullcontext, "CUDAGraph": lambda: Mock()}
    for name, value in (stand_ins | {"Stream": Mock, "current_stream": Mock}).items():
        monkeypatch.setattr(torch.cuda, name, value)
    for player, adam in game.optimisers.items():
        game.optimisers[player] = torch.optim.SGD(adam.param_groups[0]["params"])
    monkeypatch.setenv("COGAN_GRAPHS", "1")
    cuda, dynamic = torch.device("cuda"), recipe.replace(schedule=Dynamic())
    assert replay.replayed_if_asked(dynamic, game, cuda) == Dynamic()
    schedule, batches = replay.replayed_if_asked(recipe, game, cuda), Batches(images, 4)
    for step in range(11):
        schedule.step(game, batches[step][0], None)
    assert (game.counts, recorded_turns) == ({"g": 11, "d": 11}, [7, 8])
    odd, even = schedule.recordings.values()
    assert (odd.graph.replay.call_count, even.graph.replay.call_count) == (3, 2)
    assert torch.equal(odd.real, batches[10][0])
