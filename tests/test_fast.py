import pytest
import timm
import torch
import torch.nn.functional as F
from torch import nn

from cogan_lib import Dataset, load, pretrained, recipes, train
from cogan_lib.data.downloads import UnavailableError
from cogan_lib.methods import Average, GuidedHinge, Play, Team
from cogan_lib.metrics.features import DINO
from cogan_lib.networks import frozen
from cogan_lib.networks.resizing import RepeatConv2d, Resize
from cogan_lib.training.typical import most_typical


@pytest.fixture
def untrained_features(monkeypatch):
    """MobileNet's layers with random weights and statistics, so that nothing is downloaded."""

    def network(name):
        assert name != DINO
        with torch.random.fork_rng():
            torch.manual_seed(0)
            model = timm.create_model(name, bn_momentum=1.0).requires_grad_(False)
            model(2.2 * (torch.rand(16, 3, 96, 96) * 2 - 1) + 0.2)
        return model.eval()

    monkeypatch.setattr(pretrained, "frozen_network", network)
    return network


def test_the_quick_layers_equal_the_plain_ones():
    x, layer = torch.randn(2, 3, 6, 6), RepeatConv2d(3, 5)
    kernel = layer.weight.unflatten(1, (3, 3)).permute(3, 0, 1, 2)
    plain = F.conv2d(F.interpolate(x, scale_factor=2), kernel, padding=1)
    torch.testing.assert_close(layer(x), plain)
    for size, mode in [(4, "bilinear"), (13, "bicubic")]:
        plain = F.interpolate(x, size, mode=mode, antialias=True)
        torch.testing.assert_close(Resize(6, size, mode)(x), plain)


def test_folding_leaves_the_features_as_they_were(untrained_features):
    x = torch.rand(2, 3, frozen.SIDE, frozen.SIDE) * 2 - 1
    expected = untrained_features(frozen.NETWORK).forward_features(2.2 * x + 0.2)
    features = frozen.FrozenFeatures(frozen.SIDE).train()(x)
    assert [(f.shape[1], f.shape[2]) for f in features] == list(frozen.FrozenFeatures.sizes)
    torch.testing.assert_close(features[-1], expected, atol=1e-2, rtol=1e-2)


def test_the_hinge_losses_and_who_trains_the_classifier():
    real = torch.tensor([[2.0, 0.0, -0.5]], requires_grad=True)
    fake = torch.tensor([[1.0, -3.0, -2.0]], requires_grad=True)
    play, method = Play(nn.Identity(), real, [fake]), GuidedHinge(guidance=0.1)
    assert method.generator_loss(play).item() == pytest.approx(1 + 0.2)
    loss = method.discriminator_loss(play)
    assert loss.item() == pytest.approx(0.5 + 1 + 0.5)
    loss.backward()
    assert (real.grad[0, -1], fake.grad[0, -1]) == (-1, 0)


def test_the_average_over_the_whole_run_is_the_mean():
    team = Team([nn.Linear(1, 1)])
    average = Average(team, share=1)
    for value in (3.0, 5.0, 10.0):
        nn.init.constant_(team[0].weight, value)
        average.follow(team)
    assert average.team[0].weight.item() == pytest.approx(6)


def test_typical_pictures_are_those_among_their_own_class():
    labels = torch.arange(630) // 300
    strays = torch.arange(630) % 300 >= 280
    data = torch.randint(30, (630, 3, 1, 1)).byte()
    data[torch.arange(630), torch.where(strays, 1 - labels, labels)] += 200
    pictures = Dataset(data, labels, list("abc"))
    kept = most_typical(pictures, 0.5, nn.Flatten(), torch.device("cpu"))
    assert torch.bincount(kept.labels).tolist() == [150, 150, 30]
    assert torch.equal(kept.data.flatten(1).argmax(dim=1), kept.labels)


@pytest.mark.parametrize(
    ("count", "shape"), [(2, (1, 28, 28)), (9, (3, 100, 100)), (5, (3, 128, 128)), (9, (3, 12, 12))]
)
def test_any_size_and_count(count, shape):
    data = Dataset(torch.randint(256, (count, *shape)).byte())
    run = train(recipes.fast_cgan(data), data, steps=2, show="nothing")
    assert load(run.folder).sample(3).shape == (3, *shape)


def test_with_features_it_resumes_exactly(untrained_features, tmp_path):
    data = Dataset(torch.randint(256, (110, 1, 16, 16)).byte())
    recipe = recipes.fast_cgan(data, features=True, batch_size=2)
    for folder, steps in [("a", 1), ("a", 3), ("b", 3)]:
        train(recipe, data, out=tmp_path / folder, steps=steps, show="nothing")
    assert torch.equal(load(tmp_path / "a").sample(4), load(tmp_path / "b").sample(4))


def test_offline_it_trains_on_pixels_and_says_so(images, monkeypatch, capsys):
    def offline(name):
        raise UnavailableError("No answer.")

    monkeypatch.setattr(pretrained, "weights_file", offline)
    run = train(recipes.fast_cgan(images, "laptop"), images, steps=2, show="nothing")
    assert "pixels alone" in capsys.readouterr().out
    assert "pixels alone" in repr(run)
