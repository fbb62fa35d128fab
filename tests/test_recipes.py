import pytest
import torch
from torch import nn

from cogan_lib import Dataset, load, load_data, recipes, train
from cogan_lib.methods import Dynamic, MatlabGan, Simultaneous
from cogan_lib.training.batches import Batches


def blank(count, *shape):
    data = torch.zeros(1, *shape, dtype=torch.uint8).expand(count, *shape)
    return Dataset(data, torch.arange(count) % 5, list("abcde"))


def channels(network):
    return [layer.out_channels for layer in network.modules() if hasattr(layer, "out_channels")]


def test_matlab_settings_at_paper_scale():
    data = blank(3670, 3, 64, 64)
    gan, cgan = recipes.matlab_gan(data, "paper"), recipes.matlab_cgan(data, "paper")
    assert (gan.method, cgan.method) == (MatlabGan(0.35, exact=False), MatlabGan(0.5, exact=True))
    for recipe, dropout, weights in ((gan, 0.5, 5_134_339), (cgan, 0.75, 9_245_997)):
        assert (recipe.steps, recipe.batch_size, recipe.schedule) == (14_000, 128, Simultaneous())
        assert (recipe.lr_g, recipe.lr_d, recipe.betas) == (2e-4, 2e-4, (0.5, 0.999))
        assert (recipe.mirror, recipe.drop_last, recipe.latent) == (True, True, "normal")
        assert recipe.discriminator().dropout.p == dropout
        assert sum(w.numel() for w in recipe.generators[0]().parameters()) == weights


def test_the_papers_celeba_and_modelnet_settings():
    faces = blank(202_599, 3, 64, 64)
    recipe = recipes.cooperative(faces, "paper")
    assert 6 * Batches(faces, 64, drop_last=recipe.drop_last).per_epoch == recipe.steps == 18_996
    assert (recipe.batch_size, recipe.latent) == (64, "uniform")
    first = recipe.generators[0]()
    assert [first.body[2].num_features, *channels(first)] == [1024, 512, 256, 128, 3]
    recipe = recipes.cooperative(blank(5, 1, 64, 64, 64), "paper")
    assert (recipe.batch_size, recipe.latent_dim, recipe.schedule) == (5, 200, Dynamic())
    assert channels(recipe.generators[0]()) == [256, 128, 64, 1]
    assert channels(recipe.discriminator()) == [64, 128, 256, 512]


@pytest.mark.parametrize("kind", ["points", "images", "voxels"])
@pytest.mark.parametrize("conditional", [False, True])
@pytest.mark.parametrize(
    ("recipe", "options"),
    [
        (recipes.dcgan, {}),
        (recipes.cooperative, {"count": 3}),
        (recipes.mad_gan, {"count": 3}),
        (recipes.mad_gan, {"count": 3, "shared": True}),
    ],
)
def test_every_method_trains_on_every_kind_of_data(recipe, options, conditional, kind, images):
    data = {"points": load_data("ring"), "images": images, "voxels": blank(9, 1, 8, 8, 8)}[kind]
    run = train(recipe(data, conditional=conditional, **options), data, steps=3, show="nothing")
    samples = load(run.folder).sample(4)
    assert (samples.shape[1:], samples.dtype) == (data.shape, data.data.dtype)
    assert torch.equal(samples, run.sample(4))
    assert len(run.preview()) == options.get("count", 1)
    if conditional:
        z = run.noise(2)
        assert not torch.equal(run.generate(z, 0), run.generate(z, 1))


def test_cooperating_generators_all_differ_in_architecture(images):
    for data in (images, load_data("ring")):
        team = recipes.cooperative(data, count=4).new_game().generators
        assert len({repr(generator) for generator in team}) == 4


@pytest.mark.parametrize("recipe", recipes.RECIPES.values())
def test_a_step_never_reads_a_number_back(recipe, images):
    """The meta device has no values, so this fails on any wait for one, and on a stray tensor."""
    chosen = recipe(images)
    game = chosen.new_game("meta")
    real, labels = Batches(images, 8, mirror=True, device="meta")[0]
    for player, network in (("g", game.generators), ("d", game.discriminator)):
        game.optimisers[player] = torch.optim.SGD(nn.Module.parameters(network))
    for _ in range(2):
        log = chosen.schedule.step(game, real, labels if chosen.conditional else None)
    assert {value.device.type for value in log.values()} == {"meta"}


def test_a_gan_really_learns():
    ring = load_data("ring")
    run = train(recipes.dcgan(ring, "laptop"), ring, steps=600, show="nothing")
    off_the_ring = (run.sample(500).norm(dim=1) - ring.data.norm(dim=1).mean()).abs()
    assert off_the_ring.median() < 0.3  # 1.3 before training
