import math

import matlab_numpy as matlab
import numpy as np
import pytest
import torch
from torch import nn

from cogan_lib import (
    CganDiscriminator,
    CganGenerator,
    GanDiscriminator,
    GanGenerator,
    feature2image,
)
from cogan_lib.layers import SameConv2d, SameConvTranspose2d


def sscb(tensor):
    return tensor.detach().permute(2, 3, 1, 0).numpy()


def learnables(network):
    """Random values for every weight, so that zero biases hide nothing, in MATLAB's layouts."""
    found = []
    for layer in network.double().modules():
        if own := [nn.init.normal_(w, std=0.2).detach() for w in layer.parameters(recurse=False)]:
            if isinstance(layer, nn.Embedding):
                own[0] = own[0].T
            found.append([sscb(w) if w.ndim == 4 else w.numpy() for w in own])
    return iter(found)


def test_feature2image_is_column_major():
    x = torch.randn(3, 2 * 5 * 4)
    expected = matlab.feature2image(x.T.numpy(), (2, 5, 4))
    np.testing.assert_array_equal(sscb(feature2image(x, (2, 5, 4))), expected)
    with pytest.raises(ValueError, match="N×30"):
        feature2image(x, (2, 5, 3))


@pytest.mark.parametrize(("kernel", "stride"), [(5, 2), (4, 2), (3, 1), (4, 1), (5, 3)])
@pytest.mark.parametrize(
    ("kind", "reading"), [(SameConv2d, matlab.conv), (SameConvTranspose2d, matlab.transposed_conv)]
)
def test_same_convolutions(kind, reading, kernel, stride):
    layer, x = kind(2, 3, kernel, stride), torch.randn(2, 2, 8, 7).double()
    expected = reading(sscb(x), *next(learnables(layer)), stride, same=True)
    np.testing.assert_allclose(sscb(layer(x)), expected, atol=1e-10)


@pytest.mark.parametrize("labels", [(), (torch.tensor([0, 4, 2]),)])
def test_whole_networks_match_in_values(labels):
    from_one = [given.numpy() + 1 for given in labels]
    g = CganGenerator(5, width=3) if labels else GanGenerator(width=3)
    d = CganDiscriminator(5, width=3, dropout=0) if labels else GanDiscriminator(width=3, dropout=0)
    z = torch.randn(3, 100).double()
    expected = matlab.generator(learnables(g), z.T.numpy(), *from_one)
    fakes = g(z, *labels)
    np.testing.assert_allclose(sscb(fakes), expected, atol=1e-9)
    expected = matlab.discriminator(learnables(d), sscb(fakes), *from_one)
    np.testing.assert_allclose(d(fakes, *labels).detach(), expected, atol=1e-9)


def test_counts_and_initial_values():
    networks = [GanGenerator(), GanDiscriminator(), CganGenerator(5), CganDiscriminator(5)]
    counts = [sum(w.numel() for w in network.parameters()) for network in networks]
    assert counts == [5_134_339, 4_316_545, 9_245_997, 4_527_291]
    for layer in nn.ModuleList(networks).modules():
        if isinstance(layer, nn.Linear | nn.Conv2d | nn.ConvTranspose2d):
            a, b, *kernel = layer.weight.shape
            bound = math.sqrt(6 / ((a + b) * math.prod(kernel)))
            assert 0.98 * bound < layer.weight.abs().max() <= bound * (1 + 1e-6)
            assert not layer.bias.any()
        elif isinstance(layer, nn.Embedding):
            assert 0.008 < layer.weight.std() < 0.012


def test_dropout_is_per_element_and_spares_the_label_plane():
    d, seen = CganDiscriminator(2, width=2), []
    d.body.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0]))
    d(torch.ones(2, 3, 64, 64), torch.tensor([0, 1]))
    dropped = (seen[0] == 0).float().mean(dim=(2, 3))
    assert (dropped[:, :3] - 0.75).abs().max() < 0.03
    assert not dropped[:, 3].any()


@pytest.mark.parametrize("size", [12, 16, 28, 32, 45, 100, 128])
def test_any_size(size):
    options, labels = {"width": 2, "size": size, "channels": 1}, torch.tensor([0, 6])
    fakes = CganGenerator(7, **options)(torch.randn(2, 100), labels)
    assert fakes.shape == (2, 1, size, size)
    assert CganDiscriminator(7, **options)(fakes, labels).shape == (2,)
