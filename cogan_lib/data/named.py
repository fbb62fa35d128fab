"""Data sets by name, and the stand-ins for those that can't be had."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import torch.nn.functional as F

from cogan_lib.data import archives, celeba, mixtures, mnist
from cogan_lib.data.dataset import Dataset
from cogan_lib.data.downloads import UnavailableError
from cogan_lib.data.furniture import furniture
from cogan_lib.data.images import load_images
from cogan_lib.data.meshes import load_meshes
from cogan_lib.data.sources import open_source
from cogan_lib.scales import by_scale

# For each published set: its data script and its stand-in.
PUBLISHED = {
    "flowers": ("flowers", "tinted-digits"),
    "mnist": ("mnist", "digits"),
    "stacked-mnist": ("mnist", "stacked-digits"),
    "celeba": ("celeba", "tinted-digits"),
    "modelnet": ("modelnet", "furniture"),
    "chairs": ("modelnet", "furniture"),
}


def _resized(data: Dataset, size: int | None) -> Dataset:
    if size in (None, data.shape[-1]):
        return data
    return replace(data, data=F.interpolate(data.data, size, mode="bilinear", antialias=True))


def _named(data: Dataset, name: str, path: Path, official: tuple[str, ...]) -> Dataset:
    """A result from anything but the official archive says which file it came from."""
    return replace(data, name=name if path.name in official else f"{name} from {path.name}")


def _flowers(size: int) -> Dataset:
    try:
        path = archives.FLOWERS.find()
    except UnavailableError:
        path = archives.FLOWERS.download()
    return _named(load_images(path, size), "flowers", path, ("flower_photos.tgz",))


def _modelnet(name: str, size: int, classes: list[str] | None) -> Dataset:
    path = archives.MODELNET.find()
    official = ("ModelNet40.zip", "ModelNet10.zip")
    data = _named(load_meshes(path, size, classes=classes), name, path, official)
    return replace(data, name=f"{path.stem} {name}") if path.name in official else data


def _from_path(path: Path, size: int) -> Dataset:
    with open_source(path, (".off",)) as meshes:
        return (load_meshes if meshes else load_images)(path, size)


def load_data(name: str | Path, scale: str | None = None, size: int | None = None) -> Dataset:
    """A data set by name, or a folder or archive by path. Nothing else is ever put in its place.

    Without a `size`, digits stay at 28 px and the rest are 16, 32 or 64 a side, by scale.
    "celeba:Smiling+Male" labels the faces by those attributes.
    """
    side, attributes = size or by_scale(scale, 16, 32, 64), ""
    if str(name).startswith("celeba:"):
        name, attributes = str(name).split(":", 1)
    loaders: dict[str | Path, Callable[[], Dataset]] = {
        "flowers": lambda: _flowers(side),
        "mnist": lambda: _resized(mnist.mnist(), size),
        "stacked-mnist": lambda: mnist.stack_digits(_resized(mnist.mnist(), size)),
        "celeba": lambda: celeba.load_celeba(side, attributes.split("+") if attributes else []),
        "modelnet": lambda: _modelnet("shapes", side, None),
        "chairs": lambda: _modelnet("chairs", side, ["chair"]),
        "digits": lambda: _resized(mnist.digits(), size),
        "stacked-digits": lambda: mnist.stack_digits(_resized(mnist.digits(), size)),
        "tinted-digits": lambda: _resized(mnist.tinted_digits(), side),
        "furniture": lambda: furniture(side),
        "ring": mixtures.ring,
        "grid": mixtures.grid,
        "line": mixtures.line,
    }
    if name not in loaders:
        if not (path := Path(name).expanduser()).exists():
            known = ", ".join(map(str, loaders))
            raise ValueError(f"{name} is neither a path that exists nor a data set: {known}.")
        return _from_path(path, side)
    if Path(name).exists():
        print(f"Using the data set named {name}. For the folder here, write ./{name}")
    try:
        return loaders[name]()
    except UnavailableError as error:
        raise UnavailableError(
            f"Can't get {name}. {error}. To import a copy that you have, run: "
            f"python run.py data {PUBLISHED[str(name)][0]} PATH"
        ) from None


def install(name: str, source: Path | None = None) -> None:
    """Download a published set into `COGAN_DATA`, or import the copy at `source`."""
    by_name = {a.name: a for a in (archives.FLOWERS, archives.CELEBA, archives.MODELNET)}
    if name == "mnist":
        mnist.import_mnist(source) if source else mnist.download_mnist()
    elif name == "celeba" and source and source.suffix.lower() in (".txt", ".csv"):
        celeba.import_list(source)
    elif name not in by_name:
        raise ValueError(f"No published set {name!r}. They are: mnist, {', '.join(by_name)}.")
    elif source:
        by_name[name].import_from(source)
    elif by_name[name].url:
        by_name[name].download()
    else:
        raise ValueError(
            "CelebA has terms to accept. Get img_align_celeba.zip from "
            "https://mmlab.ie.cuhk.edu.hk/projects/CelebA.html and give its path."
        )
