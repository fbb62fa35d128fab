import io
import shutil
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image, ImageCms

from cogan_lib import load_images
from cogan_lib.data import cache, images
from cogan_lib.data.sources import class_names


@pytest.fixture
def folder(tmp_path, picture, write_tree):
    files = {f"{name}/{i}.PNG": picture(i) for i, name in enumerate(["b", "a", "b", "雏菊 $x$"])}
    junk = [".ipynb_checkpoints/0.png", "a/._1.png", "__MACOSX/a/1.png", "a/Thumbs.db", "notes.txt"]
    return write_tree(tmp_path / "pictures", files | dict.fromkeys(junk, picture(9)))


def test_a_folder(folder):
    data = load_images(folder, 8)
    assert (data.classes, data.labels.tolist()) == (["a", "b", "雏菊 $x$"], [0, 1, 1, 2])
    expected = Image.open(folder / "b/2.PNG").resize((8, 8), Image.Resampling.BILINEAR)
    np.testing.assert_array_equal(data.data[2].permute(1, 2, 0), expected)
    assert load_images(folder, 8, channels=1).shape == (1, 8, 8)


@pytest.mark.parametrize("kind", ["zip", "gztar", "tar"])
def test_an_archive_equals_its_folder(kind, folder, tmp_path):
    archive = shutil.make_archive(tmp_path / "packed", kind, folder.parent, folder.name)
    assert load_images(archive, 8).card() == load_images(folder, 8).card()


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("1 2", "all all"),
        ("wrap/1 wrap/2", "wrap wrap"),
        ("wrap/train/a/1 wrap/test/b/1 wrap/test/a/2", "a b a"),
        ("wrap/a/train/1 wrap/b/Test/1", "a b"),
        ("bus/1 train/1", "bus train"),
        ("a/2019/1 a/2 b/1", "a a b"),
        ("cover wrap/a/1 wrap/b/1", " a b"),
    ],
)
def test_layouts(names, expected):
    assert class_names(names.split()) == expected.split(" ")


def test_decoding_happens_once_until_the_folder_changes(folder, picture, monkeypatch):
    first = load_images(folder, 8)
    kept = first.data.clone()
    first.data[0] = 0  # must not reach the cache
    with monkeypatch.context() as patch:
        patch.setattr(images, "decode_image", lambda *_, **__: pytest.fail("decoded again"))
        assert torch.equal(load_images(folder, 8).data, kept)
    (folder / "a/1.PNG").write_bytes(picture(77))
    assert not torch.equal(load_images(folder, 8).data[0], kept[0])


def test_an_interrupted_import_carries_on(folder, tmp_path, monkeypatch):
    expected = load_images(shutil.copytree(folder, tmp_path / "copy"), 8).card()
    calls, decode = [], images.decode_image

    def flaky(content, **options):
        calls.append(content)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return decode(content, **options)

    monkeypatch.setattr(cache, "CHUNK_FILES", 1)
    monkeypatch.setattr(images, "decode_image", flaky)
    with pytest.raises(KeyboardInterrupt):
        load_images(folder, 8)
    assert load_images(folder, 8).card() == expected
    assert len(calls) == 5


def test_a_locked_file_is_read_once_it_is_free(folder, monkeypatch):
    def locked(path):
        raise PermissionError(path)

    with monkeypatch.context() as patch, pytest.raises(PermissionError):
        patch.setattr(Path, "read_bytes", locked)
        load_images(folder, 8)
    assert len(load_images(folder, 8)) == 4


def test_bad_files_are_left_out_and_named(folder, picture, write_tree):
    expected = load_images(folder, 8).card()
    write_tree(folder, {"a/0.jpg": picture(1, "jpeg")[:-90], "b/1.png": b"", "top.png": picture()})
    with pytest.warns(UserWarning, match=r"Left out 3") as caught:
        assert load_images(folder, 8).card() == expected
    assert all(name in str(caught[0].message) for name in ("a/0.jpg", "b/1.png", "top.png"))


def test_pictures_load_as_a_person_sees_them():
    def decoded(image, **options):
        image.save(file := io.BytesIO(), "png", **options)
        return images.decode_image(file.getvalue(), 2)

    assert (decoded(Image.new("RGBA", (2, 2), (0, 0, 0, 0))) == 255).all()
    assert (decoded(Image.fromarray(np.full((2, 2), 0x8000, np.uint16))) == 128).all()
    exif = Image.Exif()
    exif[0x0112] = 6  # turn clockwise
    top_row_white = Image.fromarray(np.array([[255, 255], [0, 0]], np.uint8))
    assert decoded(top_row_white, exif=exif)[0].tolist() == [[0, 255], [0, 255]]


@pytest.mark.parametrize(
    ("kind", "mode"),
    [
        *[(kind, "RGB") for kind in ("heif", "avif", "webp", "bmp", "jpeg2000", "ppm", "tga")],
        *[("tiff", mode) for mode in ("CMYK", "LAB", "RGBA", "YCbCr")],
        ("jpeg", "CMYK"),
        ("gif", "RGB"),
    ],
)
def test_formats_and_colour_modes(kind, mode):
    Image.new("RGB", (64, 48), (200, 90, 30)).convert(mode).save(file := io.BytesIO(), kind)
    assert np.abs(images.decode_image(file.getvalue(), 4).T - [200, 90, 30]).max() <= 6


@pytest.mark.parametrize(
    "values",
    [np.float32([0.2, 1]), np.float32([51, 255]), np.int32([13107, 65535]), np.uint8([51, 255])],
)
def test_deep_greys(values):
    Image.fromarray(np.tile(values, (2, 1))).save(file := io.BytesIO(), "tiff")
    assert images.decode_image(file.getvalue(), 2, channels=1)[0, 0].tolist() == [51, 255]


def test_a_colour_profile_is_applied_unless_it_is_broken():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"tXYZ").replace(b"bXYZ", b"rXYZ").replace(b"tXYZ", b"bXYZ")
    for profile, expected in [(swapped, [0, 0, 255]), (b"broken", [255, 0, 0])]:
        Image.new("RGB", (2, 2), "red").save(file := io.BytesIO(), "png", icc_profile=profile)
        assert np.abs(images.decode_image(file.getvalue(), 1).ravel() - expected).max() <= 2


def test_limits_and_raw_files(folder, tmp_path, picture, write_tree):
    header = tarfile.TarInfo("a/huge.png")
    header.size = 2**40
    (tmp_path / "huge.tar").write_bytes(header.tobuf() + bytes(1024))
    with pytest.raises(ValueError, match="limit of 64 GiB"):
        load_images(tmp_path / "huge.tar")
    write_tree(folder, {"a/shot.CR2": picture(), "a/vast.ppm": b"P5 13100 13100 255 "})
    with pytest.warns(UserWarning, match=r"(?s)vast.ppm: larger.*shot.CR2: export"):
        assert len(load_images(folder, 8)) == 4


def test_a_zip_that_does_not_declare_its_utf8_names(tmp_path, picture):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name in ("XXXXXX/1.png", "b/1.png"):
            archive.writestr(name, picture())
    (tmp_path / "mac.zip").write_bytes(file.getvalue().replace(b"XXXXXX", "雏菊".encode()))
    assert load_images(tmp_path / "mac.zip", 4).classes == ["b", "雏菊"]


def test_an_archive_writes_nothing(tmp_path, picture):
    (tmp_path / "in").mkdir()
    with zipfile.ZipFile(tmp_path / "in/odd.zip", "w") as archive:
        for name in ("../escaped.png", "a/1.png", "a/2.png"):
            archive.writestr(name, picture())
    assert len(load_images(tmp_path / "in/odd.zip", 4)) == 2
    assert not list(tmp_path.rglob("*.png"))


def test_sources_that_cannot_work(folder, tmp_path, write_tree):
    whole = Path(shutil.make_archive(tmp_path / "whole", "gztar", folder)).read_bytes()
    files = {
        "page.zip": b"<!DOCTYPE html><html>Quota exceeded",
        "cut.tgz": whole[:2000],
        "empty/x": b"",
    }
    write_tree(tmp_path, files)
    for name, message in [("page.zip", "quota"), ("cut.tgz", "cut off"), ("empty", "no matching")]:
        with pytest.raises(ValueError, match=message):
            load_images(tmp_path / name)
    with pytest.raises(FileNotFoundError):
        load_images(tmp_path / "absent")


def test_the_real_flowers(real_data):
    data = load_images(real_data / "flower_photos_96px.zip")
    assert torch.bincount(data.labels).tolist() == [633, 898, 641, 699, 799]
    assert load_images(real_data / "flower_photos_originals_sample.tgz").data.shape == (
        120,
        3,
        64,
        64,
    )
