"""The library behind the course. Names load on first use, so that `cogan --help` needs no torch."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cogan_lib.data.dataset import Dataset as Dataset
    from cogan_lib.data.images import load_images as load_images
    from cogan_lib.data.meshes import load_meshes as load_meshes
    from cogan_lib.data.named import load_data as load_data
    from cogan_lib.layers import feature2image as feature2image
    from cogan_lib.matlab_files import load_matlab_weights as load_matlab_weights
    from cogan_lib.methods import cooperation_loss as cooperation_loss
    from cogan_lib.networks import CganDiscriminator as CganDiscriminator
    from cogan_lib.networks import CganGenerator as CganGenerator
    from cogan_lib.networks import GanDiscriminator as GanDiscriminator
    from cogan_lib.networks import GanGenerator as GanGenerator
    from cogan_lib.training.recipe import Recipe as Recipe
    from cogan_lib.training.run import load as load
    from cogan_lib.training.trainer import train as train

_HOMES = {
    "CganDiscriminator": "networks",
    "CganGenerator": "networks",
    "Dataset": "data.dataset",
    "GanDiscriminator": "networks",
    "GanGenerator": "networks",
    "Recipe": "training.recipe",
    "cooperation_loss": "methods",
    "feature2image": "layers",
    "load": "training.run",
    "load_data": "data.named",
    "load_images": "data.images",
    "load_matlab_weights": "matlab_files",
    "load_meshes": "data.meshes",
    "train": "training.trainer",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'cogan_lib' has no attribute {name!r}")
    return getattr(import_module(f"cogan_lib.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
