import copy

import matio
import matlab_numpy as matlab
import numpy as np
import pytest
import torch
from PIL import Image
from scipy.io import savemat
from torch import nn

from cogan_lib import CganDiscriminator, CganGenerator, load_matlab_weights
from cogan_lib.layers import SameConvTranspose2d

RNG = np.random.default_rng(0)


def write_network(path, layers):
    """Structs stand in for MATLAB's objects. The last test reads real ones."""
    savemat(path, {"net": {"LayerGraph": {"Layers": layers}}})


def values(*shape):
    return RNG.normal(0, 0.2, shape).astype("f4")


def weighted(name, shape, outputs, **fields):
    bias = (1, 1, outputs) if "FilterSize" in fields else (outputs, 1)
    learnables = {"Weights": {"Value": values(*shape)}, "Bias": {"Value": values(*bias)}}
    return {"Name": name, **learnables, **fields}


def batch_norm(channels):
    return {
        "Name": "batchnorm",
        "TrainedMean": values(1, 1, channels),
        "TrainedVariance": values(1, 1, channels) ** 2 + 0.5,
        "Offset": {"Value": values(1, 1, channels)},
        "Scale": {"Value": values(1, 1, channels)},
    }


def label_branch(pixels):
    return [{"Name": "embed", "Weights": values(50, 5)}, weighted("fc_2", (pixels, 50), pixels)]


def generator_layers():
    """In the example's order, at a width of 2: the label's branch comes last."""
    layers = [{"Name": "input"}, weighted("fc_1", (16 * 32, 100), 16 * 32)]
    for inputs, outputs in [(33, 8), (8, 4), (4, 2), (2, 3)]:
        shape, fields = (5, 5, outputs, inputs), {"FilterSize": 5.0, "CroppingMode": "same"}
        layers += [weighted(f"up_{outputs}", shape, outputs, **fields), batch_norm(outputs)]
    return layers[:-1] + label_branch(16)


def discriminator_layers():
    layers, fields = [], {"FilterSize": 5.0, "PaddingMode": "same"}
    for inputs, outputs in [(4, 2), (2, 4), (4, 8), (8, 16)]:
        layers += [weighted("conv", (5, 5, inputs, outputs), outputs, **fields)]
        layers += [batch_norm(outputs)] * (outputs > 2)
    return [*layers, weighted("last", (4, 4, 16), 1, **fields), *label_branch(4096)]


def learnables(layers):
    for layer in layers:
        own = [layer[key] for key in ("Weights", "Bias", "Scale", "Offset") if key in layer]
        own = [w["Value"] if isinstance(w, dict) else w for w in own]
        if layer["Name"] == "last":
            own[0] = own[0][..., None]
        if own:
            yield [w if i == 0 and "Weights" in layer else w.ravel() for i, w in enumerate(own)]


def test_loaded_networks_compute_what_matlabs_would(tmp_path):
    g_layers, d_layers = generator_layers(), discriminator_layers()
    write_network(tmp_path / "Generator.mat", g_layers)
    write_network(tmp_path / "Discriminator.mat", d_layers)
    g = load_matlab_weights(CganGenerator(5, width=2), tmp_path / "Generator.mat")
    d = CganDiscriminator(5, width=2, dropout=0)
    load_matlab_weights(d, str(tmp_path / "Discriminator.mat"))
    np.testing.assert_array_equal(g.body[1].running_mean, g_layers[3]["TrainedMean"].ravel())
    np.testing.assert_array_equal(g.body[4].running_var, g_layers[5]["TrainedVariance"].ravel())

    z, labels = torch.randn(3, 100), torch.tensor([0, 4, 2])
    in_order = learnables(g_layers[:2] + g_layers[-2:] + g_layers[2:-2])
    expected = matlab.generator(in_order, z.T.numpy(), labels.numpy() + 1)
    fakes = g(z, labels).detach()
    np.testing.assert_allclose(fakes.permute(2, 3, 1, 0), expected, atol=1e-4)
    in_order = learnables(d_layers[-2:] + d_layers[:-2])
    expected = matlab.discriminator(in_order, expected, labels.numpy() + 1)
    np.testing.assert_allclose(d(fakes, labels).detach(), expected, atol=1e-3)


@pytest.mark.parametrize(
    ("module", "message"),
    [
        (lambda: CganGenerator(7, width=2), r"'label.0' is 7×50.*'embed' is 5×50"),
        (lambda: CganGenerator(5, width=2, channels=1), r"'body.9' is 2×1×5×5.*'up_3' is 2×3×5×5"),
        (lambda: nn.Sequential(nn.Linear(100, 512)), "no layer for MATLAB's transposed.*'up_8'"),
        (lambda: nn.Sequential(nn.Linear(100, 512, bias=False)), "bias.*absent.*is 512"),
        (lambda: nn.Sequential(nn.Linear(100, 512), nn.Conv2d(1, 1, 3)), "no convolution.*'1'"),
    ],
)
def test_a_mismatch_is_named_and_changes_nothing(module, message, tmp_path):
    write_network(tmp_path / "g.mat", generator_layers())
    network = module()
    before = copy.deepcopy(network.state_dict())
    with pytest.raises(ValueError, match=message):
        load_matlab_weights(network, tmp_path / "g.mat")
    torch.testing.assert_close(network.state_dict(), before, rtol=0, atol=0)


def test_files_without_a_network(tmp_path):
    matio.save_to_mat(tmp_path / "plain.mat", {"x": np.ones(3)}, version="v7")
    (tmp_path / "text.mat").write_text("not MATLAB's")
    for name, message in [("plain.mat", "has 0 among: x"), ("text.mat", "isn't a .mat file")]:
        with pytest.raises(ValueError, match=message):
            load_matlab_weights(nn.Linear(1, 1), tmp_path / name)
    with pytest.raises(FileNotFoundError):
        load_matlab_weights(nn.Linear(1, 1), tmp_path / "absent.mat")


def test_a_real_network_draws_the_picture_that_matlab_drew(real_data):
    folder, layers = real_data / "matlab_vae", []
    for sizes in [(20, 64, 7, 7), (64, 64, 3, 2), (64, 32, 3, 2), (32, 1, 3, 1)]:
        layers += [SameConvTranspose2d(*sizes), nn.ReLU()]
    decoder = load_matlab_weights(nn.Sequential(*layers[:-1]), folder / "decoderNet.mat")
    saved = matio.load_from_mat(folder / "zSampled_goal.mat")["zSampled_goal"]
    z = torch.tensor(saved.properties["any"][0, 0]["Data"]).mean(3).reshape(1, 20, 1, 1)
    ours = decoder(z).sigmoid().detach().flatten()
    frame = Image.open(folder / "matlab_rendered_last_frame.png").convert("L")
    theirs = frame.resize((28, 28), Image.Resampling.BOX, (399, 136, 634, 370))
    assert np.corrcoef(ours, np.ravel(theirs))[0, 1] > 0.99
