"""Boxes and arrows: layer graphs traced from real networks, and the course's drawn diagrams."""

import copy
from collections.abc import Iterable, Mapping

import matplotlib.pyplot as plt
import torch
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from torch import Tensor, fx, nn

from cogan_lib.plots.style import BLUE, GREY, ORANGE, RED

Box = tuple[float, float, str, str]  # x, y, text, colour


def draw(ax: Axes, boxes: Mapping[str, Box], arrows: Iterable[str], title: str) -> None:
    """Each arrow is "from to", with a colour after it if it should stand out."""
    patches = {}
    for name, (x, y, text, colour) in boxes.items():
        look = {"boxstyle": "round,pad=0.3", "fc": to_rgba(colour, 0.16), "ec": colour}
        label = ax.text(x, y, text, ha="center", va="center", fontsize=8.5, bbox=look)
        patches[name] = label.get_bbox_patch()
    for start, end, *bold in map(str.split, arrows):
        style: dict[str, object] = {
            "arrowstyle": "-|>",
            "patchA": patches[start],
            "patchB": patches[end],
            "shrinkB": 0,
        }
        style |= {"color": bold[0], "lw": 2.2} if bold else {"color": GREY, "lw": 0.9}
        ax.annotate("", boxes[end][:2], boxes[start][:2], arrowprops=style)
    xs, ys = [box[0] for box in boxes.values()], [box[1] for box in boxes.values()]
    ax.set(xlim=(min(xs) - 0.6, max(xs) + 0.6), ylim=(min(ys) - 0.5, max(ys) + 0.5), title=title)
    ax.axis("off")


class _LayerTracer(fx.Tracer):
    def is_leaf_module(self, module: nn.Module, name: str) -> bool:
        return not list(module.children())


def show_layer_graph(network: nn.Module, *inputs: Tensor, ax: Axes | None = None) -> None:
    """MATLAB's `plot(lgraph)`: every layer with its output's shape, traced from `forward`."""
    ax = ax or plt.subplots(figsize=(5.5, 7))[1]
    traced = fx.GraphModule(copy.deepcopy(network).eval(), _LayerTracer().trace(network))
    values = fx.Interpreter(traced, garbage_collect_values=False)
    with torch.no_grad():
        values.run(*inputs)
    shown = [
        n
        for n in traced.graph.nodes
        if n.op in ("placeholder", "call_module") or n.target is torch.cat
    ]
    places: dict[fx.Node, tuple[float, float]] = {shown[-1]: (0, 0)}
    boxes, arrows = {}, []
    for node in reversed(shown):
        x, y = places.get(node, (1, 0))
        for branch, source in enumerate(node.all_input_nodes):
            while source not in shown:
                source = source.all_input_nodes[0]
            places[source] = (x + 1.2 * branch, y + 1)
            arrows.append(f"{source.name} {node.name}")
        layer = traced.get_submodule(str(node.target)) if node.op == "call_module" else None
        name = node.name if layer is None else type(layer).__name__
        shape = "×".join(map(str, ("N", *values.env[node].shape[1:])))
        colour = GREY if layer is None or not list(layer.parameters()) else BLUE
        boxes[node.name] = (x, y, f"{name}   {shape}", RED if node.target is torch.cat else colour)
    draw(ax, boxes, arrows, type(network).__name__)


def show_loss_paths(conditional: bool) -> None:
    """What each of the two losses is made from, and the way back that its gradient takes."""
    label = ", label" * conditional
    boxes = {
        "x": (0, 1, f"real x{label}", GREY),
        "z": (0, 0, f"noise z{label}", GREY),
        "g": (1.2, 0, "G", BLUE),
        "d_fake": (2.4, 0, f"D(G(z){label})", ORANGE),
        "d_real": (1.2, 1, f"D(x{label})", ORANGE),
        "flip": (2.4, 1, "flip some", GREY),
        "loss_d": (3.7, 1, "D's loss", ORANGE),
        "loss_g": (3.7, 0, "G's loss", BLUE),
    }
    arrows = ["x d_real", "z g", "d_real flip", "flip loss_d", "d_fake loss_d"]
    arrows += ["g d_fake", "d_fake loss_g"]
    figure, axes = plt.subplots(2, 1, figsize=(7.5, 4))
    back_d = [f"{arrow} {ORANGE}" for arrow in ("loss_d flip", "flip d_real", "loss_d d_fake")]
    back_g = [f"{arrow} {BLUE}" for arrow in ("loss_g d_fake", "d_fake g")]
    draw(axes[0], boxes, arrows[:2] + arrows[5:] + back_d, "D's gradient stops at D's weights")
    draw(axes[1], boxes, arrows[:5] + back_g, "G's gradient passes through D, and only G moves")
    figure.suptitle(
        f"The {'CGAN' if conditional else 'GAN'}'s losses; coloured arrows are gradients"
    )


def show_family() -> None:
    """The paper's figure 2, redrawn from its text, with Coupled GAN for contrast."""
    figure, axes = plt.subplots(2, 2, figsize=(9.5, 4.6))
    noise = {"z": (0, 0.5, "z", GREY)}
    two = noise | {"g1": (1, 1, "G1", BLUE), "g2": (1, 0, "G2", BLUE)}
    judge = {"d": (2, 0.5, "D", ORANGE), "out": (3.1, 0.5, "real or fake?", GREY)}
    shared = ["z g1", "z g2", "g1 d", "g2 d", "d out"]
    one = noise | {"g": (1, 0.5, "G", BLUE), "x": (2, 1.2, "real data", GREY)} | judge
    draw(axes[0, 0], one, ["z g", "g d", "x d", "d out"], "GAN and DCGAN: one generator")
    pairs = {
        "d1": (2.4, 1, "D1, for data set 1", ORANGE),
        "d2": (2.4, 0, "D2, for data set 2", ORANGE),
    }
    tied = {"tie": (1, 0.5, "some layers shared", GREY)}
    draw(
        axes[0, 1],
        two | pairs | tied,
        [*shared[:2], "g1 d1", "g2 d2"],
        "Coupled GAN: two data sets",
    )
    judge["x"] = (2, 1.2, "real data", GREY)
    which = {"out": (3.1, 0.5, "real, G1 or G2?", GREY)}
    draw(axes[1, 0], two | judge | which, [*shared, "x d"], "MAD-GAN: D pushes them apart")
    pull = [*shared, "x d", f"g1 g2 {RED}", f"g2 g1 {RED}"]
    draw(axes[1, 1], two | judge, pull, "Co-operative GAN: the worse is pulled to the better")
    figure.suptitle("Four ways to wire a GAN")
