"""Controls over a picture. Readers without a kernel get the picture alone."""

import base64
import io
import math
from typing import Any

import ipywidgets as widgets
import numpy as np
import torch
from PIL import Image
from torch import Tensor

from cogan_lib.plots.pictures import tile
from cogan_lib.plots.voxels import render
from cogan_lib.training.model import Model


class Panel:
    """Redraws when a control changes. Subclasses give the controls, and `draw`."""

    def __init__(self, *controls: widgets.Widget) -> None:
        self.picture = widgets.Image(value=self.draw(), layout={"align_self": "flex-start"})
        row = widgets.HBox(controls, layout={"flex_flow": "row wrap"})
        self.box = widgets.VBox([row, self.picture])
        for control in controls:
            control.observe(self.refresh, names="value")

    def draw(self) -> bytes:
        raise NotImplementedError

    def refresh(self, _: object = None) -> None:
        self.picture.value = self.draw()

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        still = {"image/png": base64.b64encode(self.picture.value).decode()}
        return self.box._repr_mimebundle_(**options) | still | {"text/plain": type(self).__name__}


def _png(pixels: np.ndarray, zoom: int = 1) -> bytes:
    buffer = io.BytesIO()
    image = Image.fromarray(pixels.repeat(zoom, axis=0).repeat(zoom, axis=1))
    image.save(buffer, "png", compress_level=3)
    return buffer.getvalue()


def slerp(start: Tensor, end: Tensor, share: float) -> Tensor:
    """Turn from one draw of normal noise to another. Every point on the way is normal noise too."""
    angle = share * math.pi / 2
    return math.cos(angle) * start + math.sin(angle) * end


class Explorer(Panel):
    """Class, seed and interpolation for a conditional image generator."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.label = widgets.Dropdown(options=model.classes, description="class")
        self.seed = widgets.IntSlider(0, 0, 99, description="seed")
        self.blend = widgets.FloatSlider(0, min=0, max=1, step=0.05, description="blend")
        super().__init__(self.label, self.seed, self.blend)

    def draw(self) -> bytes:
        ends = [self.model.noise(16, self.seed.value + step) for step in (0, 1)]
        images = self.model.generate(slerp(ends[0], ends[1], self.blend.value), self.label.value)[0]
        return _png(tile(images, 8), max(96 // images.shape[-1], 1))


class VoxelViewer(Panel):
    """Angle and threshold for N×1×S×S×S grids of occupancy between 0 and 1."""

    def __init__(self, grids: Tensor) -> None:
        self.grids = grids[:4, 0]
        self.angle = widgets.IntSlider(30, 0, 360, 10, description="angle")
        self.threshold = widgets.FloatSlider(
            0.5, min=0.05, max=0.95, step=0.05, description="threshold"
        )
        super().__init__(self.angle, self.threshold)

    def draw(self) -> bytes:
        views = [render(grid > self.threshold.value, self.angle.value, 200) for grid in self.grids]
        return _png(tile(torch.stack(views), len(views)))
