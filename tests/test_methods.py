import copy
import math

import pytest
import torch
import torch.nn.functional as F
from torch import nn

from cogan_lib import cooperation_loss, load_data, recipes
from cogan_lib.methods import (
    Alternating,
    Cooperative,
    Covering,
    Dynamic,
    Fading,
    Gan,
    MadGan,
    MatlabGan,
    Play,
    Rescue,
    Simultaneous,
    flip_labels,
)


def toy_game(recipe=recipes.dcgan, **changes):
    """With plain gradient descent and fixed noise, so that a step can be worked out by hand."""
    game = recipe(load_data("ring"), **changes).new_game()
    for player, network in (("g", game.generators), ("d", game.discriminator)):
        game.optimisers[player] = torch.optim.SGD(network.parameters(), lr=0.5)
    z = game.noise(16)
    game.noise = lambda count: z
    return game, torch.randn(16, 2), z


def test_flipping():
    ones = torch.ones(101)
    assert {int((flip_labels(ones, 0.5) < 0).sum()) for _ in range(20)} == {50}
    assert not torch.equal(flip_labels(ones, 0.5), flip_labels(ones, 0.5))
    counts = torch.tensor([(flip_labels(ones, 0.35, False) < 0).sum() for _ in range(200)]).float()
    assert abs(counts.mean() - 35.35) < 1.5
    assert counts.std() > 3


def test_matlab_losses_and_scores():
    real, fake = torch.full((8,), 1.3), torch.randn(8)
    play, p, q = Play(nn.Identity(), real, [fake]), real.sigmoid(), fake.sigmoid()
    flipped = torch.cat([p[:4], 1 - p[4:]])
    loss_d = -flipped.log().mean() - (1 - q).log().mean()
    torch.testing.assert_close(MatlabGan().discriminator_loss(play), loss_d)
    torch.testing.assert_close(MatlabGan().generator_loss(play), -q.log().mean())
    log = toy_game(method=MatlabGan())[0].measure(play)
    torch.testing.assert_close(log["score_g"], q.mean())
    torch.testing.assert_close(log["score_d"], (p.mean() + (1 - q).mean()) / 2)


@pytest.mark.parametrize("schedule", [Simultaneous(), Alternating(), Alternating(3)])
def test_which_discriminator_the_generator_faces(schedule):
    game, real, z = toy_game()
    g, d = copy.deepcopy(game.generators[0]), copy.deepcopy(game.discriminator)
    old_d = copy.deepcopy(d)

    def descend(network, loss):
        for weight, slope in zip(
            network.parameters(), torch.autograd.grad(loss, network.parameters()), strict=True
        ):
            weight.data -= 0.5 * slope

    descend(d, F.softplus(-d(real)).mean() + F.softplus(d(g(z))).mean())
    faced = old_d if schedule == Simultaneous() else d
    for _ in range(getattr(schedule, "generator_steps", 1)):
        descend(g, F.softplus(-faced(g(z))).mean())
    schedule.step(game, real, None)
    torch.testing.assert_close(game.generators[0].state_dict(), g.state_dict())
    torch.testing.assert_close(game.discriminator.state_dict(), d.state_dict())


@pytest.mark.parametrize("k", [1, 2, 4])
@pytest.mark.parametrize("norm", [1, 2])
@pytest.mark.parametrize("per_element", [True, False])
@pytest.mark.parametrize("per_batch", [True, False])
def test_cooperation_loss_against_a_loop(k, norm, per_element, per_batch):
    x, d = torch.randn(k, 6, 3, 4, 4), torch.rand(k, 6)
    expected = 0
    for n in range(6):
        scores = d.mean(1) if per_batch else d[:, n]
        b = scores.argmax()
        for j in range(k):
            powers = (x[j, n] - x[b, n]).abs() ** norm
            distance = (powers.mean() if per_element else powers.sum()) ** (1 / norm)
            expected += (scores[b] - scores[j]) * distance / 6
    options = {"norm": norm, "per_element": per_element, "per_batch": per_batch}
    torch.testing.assert_close(cooperation_loss(list(x), list(d), **options), expected)


def test_the_pull_reaches_neither_the_better_generator_nor_the_discriminator():
    game, real, _ = toy_game(recipes.cooperative, count=3)
    play = game.play(real)
    for fakes in play.fakes:
        fakes.retain_grad()
    game.method.pull(play).backward()
    pulled = torch.stack([fakes.grad.any(dim=1) for fakes in play.fakes])
    assert torch.equal(~pulled, F.one_hot(play.fake_logits.argmax(0), 3).T.bool())
    assert all(weight.grad is None for weight in game.discriminator.parameters())


def test_the_gradient_is_finite_at_zero_distance():
    x = torch.ones(4, 3, requires_grad=True)
    cooperation_loss([x, x], [torch.ones(4), torch.zeros(4)]).backward()
    assert torch.equal(x.grad, torch.zeros(4, 3))


def test_cooperation_comes_every_second_update():
    game, real, _ = toy_game(recipes.cooperative)
    pulls = []
    for _ in range(4):
        play = game.play(real)
        pulls.append(bool(Cooperative().generator_loss(play) > Gan().generator_loss(play)))
        Alternating().step(game, real, None)
    assert pulls == [False, True, False, True]


def test_all_fakes_share_one_pass_and_weigh_as_much_as_the_real_batch():
    play = Play(nn.BatchNorm1d(1), torch.zeros(4, 1), [torch.ones(4, 1), -torch.ones(4, 1)])
    torch.testing.assert_close(play.fake_logits.mean(1), torch.tensor([1.0, -1]), atol=1e-4, rtol=0)
    guessing = Play(nn.Identity(), torch.zeros(4), [torch.zeros(4)] * 3)
    assert Gan().discriminator_loss(guessing) == pytest.approx(math.log(4))


def test_mad_gan_is_a_softmax_over_generators_and_real():
    real, fakes = torch.randn(5, 4), torch.randn(3, 5, 4)
    play, names = Play(nn.Identity(), real, list(fakes)), torch.arange(3).repeat_interleave(5)
    loss_d = F.cross_entropy(real, torch.full((5,), 3)) + F.cross_entropy(
        fakes.flatten(0, 1), names
    )
    loss_g = sum(F.cross_entropy(batch, torch.full((5,), 3)) for batch in fakes)
    torch.testing.assert_close(MadGan().discriminator_loss(play), loss_d)
    torch.testing.assert_close(MadGan().generator_loss(play), loss_g)


@pytest.mark.parametrize(
    ("winning", "trained"),
    [("DDGGDG", "ggddgd"), ("DDDDDDDD", "gggdgggd"), ("GGGGGG", "ddgddg"), ("DDDDGGG", "gggddgd")],
)
def test_the_dynamic_schedule_trains_the_loser_up_to_its_cap(winning, trained):
    game, real, _ = toy_game()
    found = ""
    for winner in winning:
        game.measure = lambda _, w=winner: {
            "plain_d": torch.tensor(float(w == "G")),
            "plain_g": 0.5,
        }
        before = dict(game.counts)
        Dynamic(3, 2).step(game, real, None)
        found += "".join(player for player in "gd" if game.counts[player] > before[player])
    assert found == trained


def test_plain_losses_tie_when_the_discriminator_guesses():
    log = toy_game()[0].measure(Play(nn.Identity(), torch.zeros(4), [torch.zeros(4)] * 2))
    assert float(log["plain_d"]) == float(log["plain_g"]) == pytest.approx(math.log(2))


def pulled(method, real, fakes, turn=1):
    """The gradient of a method's pull on each sample, under a D that scores a point by its x."""
    fakes = [torch.tensor(batch, requires_grad=True) for batch in fakes]
    play = Play(lambda points: points[:, 0], torch.tensor(real), fakes, turn=turn)
    return torch.stack(torch.autograd.grad(method.pull(play), fakes))[..., 0]


def test_our_own_pulls():
    real, fakes = [[0.0], [10.0]], [[[1.0], [-3.0]], [[2.0], [8.0]]]
    paper = pulled(Cooperative(1), real, fakes)
    assert (paper != 0).tolist() == [[True, True], [False, False]]
    torch.testing.assert_close(pulled(Fading(1, until=4), real, fakes, turn=1), 0.75 * paper)
    assert not pulled(Fading(1, until=4), real, fakes, turn=5).any()
    only_the_worst = paper * torch.tensor([[0, 1], [0, 0]])
    torch.testing.assert_close(pulled(Rescue(1, share=0.25), real, fakes), only_the_worst)
    assert pulled(Covering(1), real, fakes).tolist() == [[2, 0], [0, -4]]
