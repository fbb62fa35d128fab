"""One look for every figure, in Okabe and Ito's palette for colour-blind readers."""

import matplotlib as mpl
from matplotlib.font_manager import get_font_names

BLUE, ORANGE, GREEN, PINK = "#0072B2", "#E69F00", "#009E73", "#CC79A7"
SKY, RED, GREY = "#56B4E9", "#D55E00", "#777777"
PALE_GREY = "#A5A5A5"
COLOURS = {
    "generator": BLUE,
    "discriminator": ORANGE,
    "dcgan": GREEN,
    "mad-gan": PINK,
    "independent": SKY,
    "cooperative": RED,
}
GENERATOR_COLOURS = [BLUE, RED, GREEN, PINK, SKY]
# For class names in scripts that matplotlib's own font lacks: from macOS, Windows and Linux.
FONTS = {"Arial Unicode MS", "Microsoft YaHei", "Malgun Gothic", "Nirmala UI", "Noto Sans CJK JP"}


def use_style() -> None:
    mpl.rcParams.update(
        {
            "font.family": ["DejaVu Sans", *sorted(FONTS.intersection(get_font_names()))],
            "figure.dpi": 90,
            "figure.figsize": (6.5, 3.4),
            "figure.constrained_layout.use": True,
            "figure.titlesize": 12,
            "axes.titlesize": 10.5,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.prop_cycle": f"cycler(color={[BLUE, ORANGE, GREEN, PINK, SKY, RED]})",
            "legend.frameon": False,
        }
    )


def plain(text: object) -> str:
    """Keep matplotlib from reading a name with dollar signs as a formula."""
    return str(text).replace("$", r"\$")
