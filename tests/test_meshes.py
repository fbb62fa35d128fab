import zipfile

import numpy as np
import pytest
import torch
import trimesh
from scipy import ndimage

from cogan_lib import load_meshes
from cogan_lib.data.furniture import BOX, chair
from cogan_lib.data.meshes import fit_to_grid, read_off, voxelise
from cogan_lib.plots.voxels import render

CLEAN = "OFF\n4 2 0\n0 0 0\n2 0 0\n2 1 1\n0 1 1\n3 0 1 2\n3 0 2 3\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("OFF\n", "OFF"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "  \n\n").replace(" ", "\t"),
        "\ufeff# made by hand\n" + CLEAN.replace("2 0 0\n", "2e0 0.0 -0 # a corner\n# more\n"),
        CLEAN.replace("3 0 1 2", "3 0 1 2 0.5 0.5 0.5").rstrip(),
        CLEAN.replace("4 2 0", "4 1 0").replace("3 0 1 2\n3 0 2 3", "4 0 1 2 3"),
    ],
)
def test_off_variants(text):
    np.testing.assert_array_equal(read_off(text.encode()), read_off(CLEAN.encode()))


def test_filters_and_broken_meshes(tmp_path, write_tree):
    good = ["chair/train/1", "chair/train/2", "chair/test/3", "desk/train/4", "desk/test/5"]
    broken = {
        "cut": CLEAN[:-8],
        "index": CLEAN.replace("0 2 3", "0 2 -1"),
        "nan": CLEAN.replace("2 1 1", "nan 1 1"),
        "empty": "OFF\n0 0 0\n",
    }
    files = dict.fromkeys(good, CLEAN) | {
        f"bed/train/{name}": text for name, text in broken.items()
    }
    root = write_tree(tmp_path / "m", {f"Net/{name}.off": t.encode() for name, t in files.items()})
    with pytest.warns(UserWarning, match="Left out 4") as caught:
        assert load_meshes(root, 8).data.shape == (5, 1, 8, 8, 8)
    assert all(f"{name}.off" in str(caught[0].message) for name in broken)
    assert len(load_meshes(root, 8, classes=["chair"], split="train")) == 2
    assert load_meshes(root, 8, split="test").classes == ["chair", "desk"]
    with pytest.raises(ValueError, match="bed, chair, desk"):
        load_meshes(root, 8, classes=["chairs"])


def test_a_mesh_is_centred_with_its_proportions():
    filled = np.argwhere(voxelise(BOX * [40, 20, 10] + 1000, 64))
    assert (filled.min(0).tolist(), filled.max(0).tolist()) == ([0, 16, 24], [63, 47, 39])


@pytest.mark.parametrize("seed", range(10))
def test_large_thin_faces_have_no_holes(seed):
    turn = np.linalg.qr(np.random.default_rng(seed).normal(size=(3, 3)))[0]
    grid = voxelise(BOX * [1, 0.7, 0.3] @ turn, 48)
    centre = ndimage.label(np.pad(grid == 0, 1, constant_values=True))[0]
    assert centre[25, 25, 25] not in (0, centre[0, 0, 0])  # the inside is sealed off


def assert_agrees_with_trimesh(triangles, size):
    fitted = fit_to_grid(triangles, size) - 0.5 + 1e-3  # trimesh centres voxels on whole numbers
    mesh = trimesh.Trimesh(**trimesh.triangles.to_kwargs(fitted), process=False)
    theirs, ours = np.zeros((size,) * 3, bool), voxelise(triangles, size) > 0
    theirs[tuple(mesh.voxelized(1.0).points.round().astype(int).T)] = True
    assert (ours & theirs).sum() / (ours | theirs).sum() > 0.85  # they differ on grazed corners
    for a, b in ((ours, theirs), (theirs, ours)):
        assert not (a & ~ndimage.binary_dilation(b, np.ones((3, 3, 3)))).any()


def test_against_trimesh():
    assert_agrees_with_trimesh(chair(1), 32)
    assert_agrees_with_trimesh(trimesh.creation.icosphere(2).triangles, 32)


def test_real_modelnet40(real_data):
    path = real_data / "ModelNet40_sample.zip"
    assert len(load_meshes(path, 16)) == 9
    with zipfile.ZipFile(path) as archive:
        fused = archive.read("ModelNet40/bathtub/train/bathtub_0001.off")
    assert len(read_off(fused)) == 3546
    assert_agrees_with_trimesh(read_off(fused), 32)


def test_a_render_has_z_up_and_hides_what_is_behind():
    grid = torch.zeros(16, 16, 16)
    assert (render(grid) == 255).all()
    grid[2, 8, 14] = 1
    rows, columns = (render(grid, angle=0)[0] < 255).nonzero().T
    assert max(rows.max(), columns.max()) < 64  # top left
    solid = torch.ones(16, 16, 16)
    hollow = solid.clone()
    hollow[4:12, 4:12, 4:12] = 0
    assert (render(solid) != render(hollow)).float().mean() < 0.001
