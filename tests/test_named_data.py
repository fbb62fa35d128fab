import gzip
import hashlib
import shutil
import socket
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from torchvision.datasets import MNIST

from cogan_lib import load_data
from cogan_lib.course.lesson import Lesson
from cogan_lib.data import archives, downloads
from cogan_lib.data.downloads import UnavailableError
from cogan_lib.data.named import install


@pytest.fixture
def flowers(tmp_path, picture, write_tree):
    files = {f"{name}/1.jpg": picture(i, "jpeg") for i, name in enumerate(archives.FLOWERS.classes)}
    return write_tree(tmp_path / "flower_photos", files)


@pytest.fixture
def mnist_files():
    pixels = np.arange(3 * 784).astype(np.uint8).tobytes()
    return {
        "train-images-idx3-ubyte": np.array([2051, 3, 28, 28], ">i4").tobytes() + pixels,
        "train-labels-idx1-ubyte": np.array([2049, 3], ">i4").tobytes() + bytes([7, 0, 9]),
    }


def point_flowers_at(monkeypatch, url, checksum):
    monkeypatch.setattr(archives, "FLOWERS", replace(archives.FLOWERS, url=url, checksum=checksum))


def test_flowers_download_once_and_are_checked(flowers, server, monkeypatch):
    folder, address = server
    packed = Path(shutil.make_archive(folder / "f", "gztar", flowers)).rename(
        folder / "flower_photos.tgz"
    )
    point_flowers_at(monkeypatch, address + packed.name, "sha256:" + "0" * 64)
    with pytest.raises(UnavailableError, match="does not match"):
        load_data("flowers")
    assert not list(archives.FLOWERS.folder.iterdir())
    point_flowers_at(
        monkeypatch, address + packed.name, hashlib.sha256(packed.read_bytes()).hexdigest()
    )
    assert load_data("flowers").name == "flowers"
    packed.unlink()
    assert len(load_data("flowers")) == 5


def test_mnist_downloads_from_the_next_mirror(mnist_files, server, monkeypatch, write_tree):
    folder, address = server
    packed = {f"{name}.gz": gzip.compress(content) for name, content in mnist_files.items()}
    write_tree(folder, packed)
    monkeypatch.setattr(MNIST, "mirrors", [address + "gone/", address])
    monkeypatch.setattr(
        MNIST, "resources", [(n, hashlib.md5(c).hexdigest()) for n, c in packed.items()]
    )
    data = load_data("mnist")
    assert (data.labels.tolist(), int(data.data[0, 0, 1, 0])) == ([7, 0, 9], 28)


def test_mnist_imports_unzipped_and_a_bad_import_loses_nothing(mnist_files, tmp_path, write_tree):
    install("mnist", write_tree(tmp_path / "good", mnist_files) / "train-labels-idx1-ubyte")
    cut = {name: content[:-1] for name, content in mnist_files.items()}
    with pytest.raises(ValueError, match="cut off"):
        install("mnist", write_tree(tmp_path / "cut", cut))
    assert len(load_data("mnist")) == 3


def test_a_silent_server_means_a_stand_in_for_auto_and_an_error_by_name(monkeypatch):
    monkeypatch.setattr(downloads, "PATIENCE_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        point_flowers_at(monkeypatch, f"http://127.0.0.1:{silent.getsockname()[1]}/f.tgz", None)
        assert Lesson("laptop").data("auto", real="flowers").title == "tinted digits (stand-in)"
        with pytest.raises(UnavailableError, match=r"doesn't answer.*data flowers PATH"):
            Lesson("laptop").data("flowers", real="flowers")


def test_an_import_is_a_checked_copy(flowers):
    install("flowers", flowers)
    shutil.rmtree(flowers / "roses")
    with pytest.raises(ValueError, match="isn't flowers"):
        install("flowers", flowers)
    data = load_data("flowers")
    assert (len(data), data.name) == (5, "flowers from flower_photos.zip")
    assert Lesson("smoke").data("auto", real="flowers").stand_in


def test_importing_again_reuses_the_decoding(flowers, monkeypatch):
    install("flowers", flowers)
    expected = load_data("flowers").card()
    monkeypatch.setattr("cogan_lib.data.images.decode_image", lambda *_, **__: 1 / 0)
    install("flowers", flowers)
    assert load_data("flowers").card() == expected


def test_celeba_takes_a_subset_and_knows_a_quota_page(tmp_path, picture, write_tree):
    with pytest.raises(UnavailableError, match="data celeba PATH"):
        load_data("celeba")
    write_tree(tmp_path, {"img_align_celeba.zip": b"<!DOCTYPE html><html><title>Quota exceeded"})
    with pytest.raises(ValueError, match="web page"):
        install("celeba", tmp_path / "img_align_celeba.zip")
    faces = {f"{number:06}.jpg": picture(number, "jpeg") for number in (3, 17, 202_599)}
    install("celeba", write_tree(tmp_path / "img_align_celeba", faces))
    assert load_data("celeba").name == "CelebA (3 faces)"


def test_built_in_sets():
    digits, stacked, line = load_data("digits"), load_data("stacked-digits"), load_data("line")
    assert torch.bincount(digits.labels).tolist() == [500] * 10
    assert (stacked.shape, len(stacked.classes)) == ((3, 28, 28), 1000)
    centres, sds = line.modes.T / line.modes[-1, 1]
    torch.testing.assert_close(centres - centres[0], torch.tensor([0.0, 10, 50, 70, 100]))
    torch.testing.assert_close(sds, torch.tensor([3.0, 3, 2, 2, 1]))
    with pytest.raises(ValueError, match="flowers, mnist"):
        load_data("flours")


def test_the_real_mnist(real_data):
    install("mnist", real_data / "mnist")
    data = load_data("mnist")
    assert (len(data), data.labels[:5].tolist()) == (60_000, [5, 0, 4, 1, 9])
