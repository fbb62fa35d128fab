"""A data set in memory, and the step between stored values and a network's values."""

import hashlib
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

KINDS = {2: "points", 4: "images", 5: "voxels"}


@dataclass(eq=False)
class Dataset:
    """`data` holds float N×D points, uint8 N×C×H×W images, or N×1×S×S×S grids of 0 and 1.

    `labels` index `classes`. Without them, everything is in one class.
    """

    data: Tensor = field(repr=False)
    labels: Tensor = field(default_factory=lambda: torch.zeros(0), repr=False)
    classes: list[str] = field(default_factory=lambda: ["all"])
    name: str = "data"
    stand_in: bool = False
    modes: Tensor | None = field(default=None, repr=False)  # a mixture's centres, then their sd
    files: list[str] = field(default_factory=list, repr=False)  # where each sample came from

    def __post_init__(self) -> None:
        self.data = torch.as_tensor(self.data)
        if self.data.ndim not in KINDS or len(self.data) < 2:
            raise ValueError(
                "Data must be two or more points (N×D), images (N×C×H×W) or voxel grids "
                f"(N×1×S×S×S), not shape {tuple(self.data.shape)}."
            )
        if self.kind == "points":
            self.data = self.data.float()
        elif self.data.dtype != torch.uint8:
            raise ValueError(f"Store {self.kind} as torch.uint8, not {self.data.dtype}.")
        labels = self.labels if len(self.labels) else torch.zeros(len(self))
        self.labels = torch.as_tensor(labels).long()
        if self.labels.shape != (len(self),):
            raise ValueError(
                f"{len(self)} samples have labels of shape {tuple(self.labels.shape)}."
            )
        if self.labels.min() < 0 or self.labels.max() >= len(self.classes):
            raise ValueError(f"Labels must count from 0 to {len(self.classes) - 1}, as classes do.")

    def __len__(self) -> int:
        return len(self.data)

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of one sample."""
        return tuple(self.data.shape[1:])

    @property
    def kind(self) -> str:
        return KINDS[self.data.ndim]

    @property
    def title(self) -> str:
        """The name for figures."""
        return f"{self.name} (stand-in)" if self.stand_in else self.name

    def card(self) -> dict[str, Any]:
        """What identifies this data, down to every value."""
        digest = hashlib.sha256(self.data.cpu().contiguous().numpy().data)
        digest.update(self.labels.cpu().contiguous().numpy().data)
        return {
            "count": len(self),
            "shape": list(self.shape),
            "classes": list(self.classes),
            "sha256": digest.hexdigest(),
        }


def encode(stored: Tensor) -> Tensor:
    """Stored values to a network's: images go from 0..255 to -1..1, the rest become floats."""
    return stored / 127.5 - 1 if stored.ndim == 4 else stored.float()


def decode(output: Tensor) -> Tensor:
    """The way back: uint8 images, and voxels that are on where a network gave more than a half."""
    if output.ndim == 4:
        return ((output + 1) * 127.5).round().clamp(0, 255).byte()
    return (output > 0.5).byte() if output.ndim == 5 else output
