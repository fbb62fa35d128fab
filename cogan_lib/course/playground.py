"""A GAN on points in a plane, stepped by button."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import ipywidgets as widgets
import torch
from matplotlib.figure import Figure
from torch import Tensor

from cogan_lib.course.widgets import Panel
from cogan_lib.data.dataset import Dataset
from cogan_lib.methods import Cooperative, Gan, Play
from cogan_lib.plots.live import png
from cogan_lib.plots.samples import show_points
from cogan_lib.plots.style import GREEN
from cogan_lib.training.recipe import Recipe

ARROWS, POINTS, EDGE = 25, 200, 2.3
REAL = "#F0C808"  # the usual grey would vanish into the background


class Playground(Panel):
    """Shows D's verdict on every spot, the generated points, and the forces on some of them."""

    def __init__(self, recipe: Recipe, data: Dataset, seed: int = 0) -> None:
        if data.shape != (2,) or recipe.conditional:
            raise ValueError("The playground needs points in a plane, and a recipe without labels.")
        self.recipe, self.data, self.seed = recipe, data, seed
        self.reset()
        self._set_up_figure()
        self.buttons = {
            "Train D ×10": self._button(lambda: self.train_alone("d", 10)),
            "Train G ×10": self._button(lambda: self.train_alone("g", 10)),
            "Both ×100": self._button(lambda: self.train_both(100)),
            "Start again": self._button(self.reset),
        }
        for name, button in self.buttons.items():
            button.description = name
        controls = list(self.buttons.values())
        if isinstance(recipe.method, Cooperative):
            self.strength = widgets.FloatSlider(recipe.method.strength, max=100, description="λ")
            self.strength.observe(self._set_strength, names="value")
            controls.append(self.strength)
        super().__init__(*controls)

    def _button(self, action: Callable[[], None]) -> widgets.Button:
        button = widgets.Button()
        button.on_click(lambda _: action())
        button.on_click(self.refresh)
        return button

    def _set_strength(self, change: dict[str, float]) -> None:
        self.game.method = replace(self.recipe.method, strength=change["new"])  # type: ignore[call-arg]
        self.recipe = self.recipe.replace(method=self.game.method)

    def reset(self) -> None:
        torch.manual_seed(self.seed)
        self.game = self.recipe.new_game()
        self.z = self.game.noise(POINTS)

    def _batch(self) -> Tensor:
        return self.data.data[torch.randint(len(self.data), (self.recipe.batch_size,))]

    def train_alone(self, player: str, steps: int) -> None:
        """Update "d" or "g" while the other stands still."""
        method = self.game.method
        loss = method.discriminator_loss if player == "d" else method.generator_loss
        for _ in range(steps):
            self.game.update(**{player: loss(self.game.play(self._batch()))})

    def train_both(self, steps: int) -> None:
        for _ in range(steps):
            self.recipe.schedule.step(self.game, self._batch(), None)

    def forces(self) -> tuple[Tensor, Tensor, Tensor]:
        """The k×N×2 points, and minus the gradient on them of the adversarial loss and the pull."""
        points = torch.stack(self.game.generators(self.z)).detach().requires_grad_()
        play, method = Play(self.game.discriminator, points[0], list(points)), self.game.method
        (push,) = torch.autograd.grad(-Gan.generator_loss(method, play), points)
        pull = torch.zeros_like(push)
        if isinstance(method, Cooperative):
            (pull,) = torch.autograd.grad(-method.pull(play) / method.every, points)
        return points.detach(), push, pull

    def _set_up_figure(self) -> None:
        """Everything is drawn once here; `draw` only moves it, which keeps the buttons quick."""
        points = self.forces()[0]
        self.figure = Figure((5.8, 4.9), layout="constrained")
        self.figure.set_layout_engine("none")  # replaces it for good: the axes are placed by hand
        self.ax = self.figure.add_axes((0.1, 0.1, 0.72, 0.82))
        show_points(points, self.data.data[:800], ax=self.ax)
        self.ax.collections[0].set_facecolor(REAL)
        self.ax.legend(loc="upper left", ncols=3, fontsize=8, markerscale=2, frameon=True)
        self.dots = self.ax.collections[1:]
        extent = (-EDGE, EDGE, -EDGE, EDGE)
        self.verdict = self.ax.imshow(
            [[0.5]], "Greys", vmin=0, vmax=1, alpha=0.45, origin="lower", extent=extent
        )
        bar = self.figure.add_axes((0.84, 0.1, 0.03, 0.82))
        self.figure.colorbar(self.verdict, bar, label="D's probability of real")
        rest = [[0.0] * ARROWS * len(points)] * 4
        style: dict[str, Any] = {
            "angles": "xy",
            "scale_units": "xy",
            "scale": 1,
            "width": 0.005,
            "minlength": 0,
        }
        self.arrows = [self.ax.quiver(*rest, color=colour, **style) for colour in ("black", GREEN)]

    def draw(self) -> bytes:
        points, push, pull = self.forces()
        axis = torch.linspace(-EDGE, EDGE, 80)
        with torch.no_grad():
            logits = self.game.discriminator(torch.cartesian_prod(axis, axis))
        self.verdict.set_data(self.game.method.realness(logits).sigmoid().reshape(80, 80).T.numpy())
        for dots, own in zip(self.dots, points.numpy(), strict=True):
            dots.set_offsets(own)
        forces = torch.stack([push, pull])[:, :, :ARROWS].flatten(1, 2)
        forces *= 0.4 / forces.norm(dim=2).quantile(0.93).clamp(min=1e-12)  # one scale for both
        for arrows, force in zip(self.arrows, forces.numpy(), strict=True):
            arrows.set_offsets(points[:, :ARROWS].flatten(0, 1).numpy())
            arrows.set_UVC(*force.T)
        counts = self.game.counts
        self.ax.set_title(f"{self.data.title}: {counts['d']} updates of D, {counts['g']} of G")
        return png(self.figure)
