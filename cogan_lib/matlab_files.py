"""Weights from a `dlnetwork` that MATLAB saved. It needs no MATLAB, and runs no code."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from torch import nn

KINDS = {
    nn.Linear: "fully connected",
    nn.Embedding: "embedding",
    nn.Conv2d: "convolution",
    nn.ConvTranspose2d: "transposed convolution",
    nn.BatchNorm2d: "batch norm",
}
NAMES = {
    "Weights": "weight",
    "Scale": "weight",
    "Bias": "bias",
    "Offset": "bias",
    "TrainedMean": "running_mean",
    "TrainedVariance": "running_var",
}
M = TypeVar("M", bound=nn.Module)


@dataclass(eq=False)
class SavedLayer:
    name: str
    kind: str
    tensors: dict[str, np.ndarray]  # under PyTorch's names, in PyTorch's layouts


def _fields(value: Any) -> dict[str, Any]:
    """The fields of a MATLAB object or 1×1 struct. Anything else has none."""
    if hasattr(value, "properties"):  # a class with its own `saveobj` leaves one struct, "any"
        return _fields(value.properties["any"]) if "any" in value.properties else value.properties
    names = getattr(getattr(value, "dtype", None), "names", None)
    return {name: value.flat[0][name] for name in names} if names and value.size == 1 else {}


def _array(value: Any) -> np.ndarray:
    """A learnable keeps its numbers under `Value`, and a `dlarray` under `Data`."""
    while fields := _fields(value):
        value = fields["Value"] if "Value" in fields else fields["Data"]
    return np.asarray(value, np.float32)


def _kind(fields: dict[str, Any]) -> str:
    """Built-in layers are all saved under one class name, so their fields must tell them apart."""
    if "TrainedMean" in fields:
        return "batch norm"
    if "FilterSize" in fields:
        cropped = any(name.startswith("Cropping") for name in fields)
        return "transposed convolution" if cropped else "convolution"
    if "Weights" in fields and "Bias" in fields:
        return "fully connected"
    return "embedding" if "Weights" in fields else "other"


def _to_torch(kind: str, field: str, array: np.ndarray) -> np.ndarray:
    if field != "Weights":
        return array.ravel()
    if kind.endswith("convolution"):  # MATLAB drops trailing axes of length 1
        return array.reshape(*array.shape, *[1] * (4 - array.ndim)).transpose(3, 2, 0, 1)
    return array.T if kind == "embedding" else array


def read_layers(path: Path) -> Iterator[SavedLayer]:
    """The layers with weights of the one network in a `.mat` file, in the file's order."""
    with path.open("rb"):  # so that a missing file is reported as one
        try:
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                import matio  # its import warns of a pandas option
            variables = matio.load_from_mat(path)
        except Exception as error:  # the reader raises all sorts on a damaged file
            raise ValueError(f"{path} is damaged, or isn't a .mat file ({error}).") from error
    networks = [value for value in variables.values() if "LayerGraph" in _fields(value)]
    if len(networks) != 1:
        raise ValueError(
            f"{path} must hold one dlnetwork. It has {len(networks)} among: {', '.join(variables)}."
        )
    for fields in map(_fields, _fields(_fields(networks[0])["LayerGraph"])["Layers"].flat):
        kind = _kind(fields)
        found = {NAMES[f]: _to_torch(kind, f, _array(fields[f])) for f in NAMES if f in fields}
        if found:
            yield SavedLayer("".join(np.ravel(fields.get("Name", ""))), kind, found)


def _size(array: Any) -> str:
    return "absent" if array is None else "×".join(map(str, array.shape))


def load_matlab_weights(module: M, path: str | Path) -> M:
    """Fill `module` from a saved `dlnetwork`, and return it. After an error it is unchanged.

    Layers of each kind are paired in order. Fully connected ones go by shape first, because MATLAB
    lists a label's branch last and our networks list it where it joins.
    """
    unused, copies = list(read_layers(Path(path).expanduser())), []
    for name, layer in module.named_modules():
        if next(layer.parameters(recurse=False), None) is None:
            continue
        kind = next((KINDS[base] for base in KINDS if isinstance(layer, base)), None)
        own = {key: t for key, t in layer.state_dict().items() if key in NAMES.values()}
        candidates = [saved for saved in unused if saved.kind == kind]
        if not candidates:
            raise ValueError(
                f"{path} has no {kind or type(layer).__name__} layer left for {name!r}, whose "
                f"weight is {_size(own.get('weight'))}."
            )
        if kind == "fully connected":
            candidates.sort(key=lambda s: s.tensors["weight"].shape != own["weight"].shape)
        unused.remove(saved := candidates[0])
        for key in own | saved.tensors:
            if (ours := _size(own.get(key))) != (theirs := _size(saved.tensors.get(key))):
                raise ValueError(
                    f"The {key} of the {kind} layer {name!r} is {ours}, but that of MATLAB's "
                    f"{saved.name!r} is {theirs} (both in PyTorch's order of axes)."
                )
            copies.append((own[key], torch.tensor(saved.tensors[key])))
    if unused:
        left = unused[0]
        raise ValueError(
            f"The module has no layer for MATLAB's {left.kind} layer {left.name!r}, whose weight "
            f"is {_size(left.tensors.get('weight'))}."
        )
    for target, values in copies:
        target.copy_(values)
    return module
