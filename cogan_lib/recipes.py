"""The course's recipes. Each takes the data and a scale, and returns a `Recipe`.

Keywords that a function doesn't name go to the `Recipe`, as in `dcgan(data, lr_d=1e-4)`.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from cogan_lib import networks as nets
from cogan_lib import pretrained
from cogan_lib.data.dataset import Dataset
from cogan_lib.data.downloads import UnavailableError
from cogan_lib.methods import (
    Alternating,
    Cooperative,
    Dynamic,
    GuidedHinge,
    MadGan,
    MatlabGan,
    Simultaneous,
)
from cogan_lib.networks import frozen
from cogan_lib.networks.matlab import MIN_SIZE
from cogan_lib.scales import by_scale, resolve_scale
from cogan_lib.training.recipe import Network, Recipe


def _square_size(data: Dataset, recipe: str) -> int:
    if data.kind != "images" or not data.shape[1] == data.shape[2] >= MIN_SIZE:
        raise ValueError(
            f"{recipe} needs square images, {MIN_SIZE} px or more, not {data.kind} of {data.shape}."
        )
    return data.shape[-1]


def _matlab(data: Dataset, scale: str | None, width: int | None) -> tuple[dict, dict]:
    """What the two MathWorks examples share: the networks' sizes, and the training settings."""
    width, size = width or by_scale(scale, 4, 16, 64), _square_size(data, "A MATLAB recipe")
    return {"width": width, "size": size, "channels": data.shape[0]}, {
        "schedule": Simultaneous(),
        "batch_size": by_scale(scale, 16, 32, 128),
        "steps": by_scale(scale, 20, 3000, 500 * max(len(data) // 128, 1)),  # 500 epochs
        "mirror": True,
    }


def matlab_gan(
    data: Dataset,
    scale: str | None = None,
    *,
    width: int | None = None,
    flip: float = 0.35,
    **changes: Any,
) -> Recipe:
    """MathWorks' "Train Generative Adversarial Network" example."""
    sizes, settings = _matlab(data, scale, width)
    generator = partial(nets.GanGenerator, **sizes, latent_dim=changes.get("latent_dim", 100))
    discriminator = partial(nets.GanDiscriminator, **sizes)
    method = MatlabGan(flip, exact=False)
    return Recipe("matlab-gan", [generator], discriminator, method, **settings).replace(**changes)


def matlab_cgan(
    data: Dataset,
    scale: str | None = None,
    *,
    width: int | None = None,
    flip: float = 0.5,
    dropout: float = 0.75,
    **changes: Any,
) -> Recipe:
    """MathWorks' "Train Conditional Generative Adversarial Network" example."""
    sizes, settings = _matlab(data, scale, width)
    sizes["num_classes"] = len(data.classes)
    generator = partial(nets.CganGenerator, **sizes, latent_dim=changes.get("latent_dim", 100))
    discriminator = partial(nets.CganDiscriminator, **sizes, dropout=dropout)
    recipe = Recipe("matlab-cgan", [generator], discriminator, MatlabGan(flip), **settings)
    return recipe.replace(**{"conditional": True} | changes)


def fast_cgan(
    data: Dataset,
    scale: str | None = None,
    *,
    width: int | None = None,
    canvas: int | None = None,
    features: bool | None = None,
    **changes: Any,
) -> Recipe:
    """Our conditional GAN for a few minutes of a CPU. Notebook 07 measures each of its ideas.

    The networks work on `canvas` pixels a side: by default half the data's, but at least 32.
    `features` says whether D has a pretrained network. By default it has, where that can be had.
    `paper` scale has time for the full size.
    """
    size = _square_size(data, "fast-cgan")
    if features is None:
        features = resolve_scale(scale) != "smoke" and _can_get_features()
    width = width or by_scale(scale, 4, 24, 36)
    half = max(size // 2, min(size, 32))
    canvas = canvas or by_scale(scale, half, half, size)
    sizes: dict[str, Any] = {"shape": data.shape, "num_classes": len(data.classes)}
    sizes["canvas"] = canvas
    settings: dict[str, Any] = {
        "name": "fast-cgan" if features else "fast-cgan on pixels alone",
        "method": GuidedHinge(),
        # With only pixels to judge, players that move at once circle, and G's average is grey.
        "schedule": Simultaneous() if features else Alternating(),
        "conditional": True,
        "steps": by_scale(scale, 20, 5000, 20_000),
        "batch_size": 16,
        "mirror": data.shape[0] == 3,  # grey pictures are often writing
        "latent_dim": 24,
        "lr_g": 2e-3,
        "lr_d": 2e-3,
        "betas": (0.0, 0.99),
        "average": 0.08,
        "typical": 0.5 if features else 1.0,
    } | changes
    generator = partial(nets.FastGenerator, **sizes, width=width, latent_dim=settings["latent_dim"])
    critic = partial(nets.FastDiscriminator, **sizes, width=width * 8 // 3, features=features)
    parts: dict[str, Any] = {"generators": [generator], "discriminator": critic}
    return Recipe(**parts | settings)


def _can_get_features() -> bool:
    try:
        return bool(pretrained.weights_file(frozen.NETWORK))
    except UnavailableError as error:
        print(f"{error} Training on pixels alone, which learns more slowly.")
        return False


def _settings(data: Dataset, scale: str | None) -> dict[str, Any]:
    """At `paper` scale, the paper's settings where it gives them. The rest are ours."""
    pick = partial(by_scale, scale)
    if data.shape == (1,):  # MAD-GAN's own test
        points = {"width": 128, "batch_size": 128, "latent_dim": 64, "latent": "uniform"}
        return points | {"lr_g": 1e-4, "lr_d": 1e-4, "steps": pick(20, 6000, 50_000)}
    if data.kind == "points":
        points = {"width": 64, "batch_size": 128, "latent_dim": 8, "lr_g": 1e-3, "lr_d": 1e-3}
        return points | {"steps": pick(20, 2000, 20_000)}
    if data.kind == "voxels":
        return {
            "width": pick(4, 16, 64),
            "batch_size": 5,
            "resizing": pick(True, True, False),  # a narrow 3D-GAN generator learns to ignore z
            "latent_dim": pick(16, 16, 200),
            "latent": "uniform",
            "schedule": Dynamic(),
            "lr_g": 2.5e-3,
            "lr_d": 2e-4,
            "steps": pick(10, 1000, 100_000),
        }
    images = {"latent": "uniform", "drop_last": False, "schedule": Alternating()}
    rate = pick(1e-3, 1e-3, 2e-4)  # narrow networks learn faster at five times DCGAN's rate
    images |= {"lr_g": rate, "lr_d": rate}
    if data.shape[-1] == 28:  # digits
        sizes = {"width": pick(4, 16, 64), "batch_size": pick(16, 32, 64)}
        return images | sizes | {"steps": pick(20, 2500, 5000)}
    sizes = {"width": pick(4, 16, 128), "batch_size": pick(16, 32, 64)}
    return images | sizes | {"steps": pick(20, 2000, 18_996)}


def _matched(
    name: str,
    data: Dataset,
    scale: str | None,
    changes: dict[str, Any],
    architectures: list[int],
    heads: int = 1,
    outputs: int = 1,
) -> Recipe:
    """The same layers and settings for every method that the paper compares."""
    if not architectures:
        raise ValueError("count must be 1 or more.")
    settings: dict[str, Any] = {"name": name} | _settings(data, scale) | changes
    width, latent_dim = settings.pop("width"), settings.get("latent_dim", 100)
    resizing = settings.pop("resizing", False)
    depth = settings.pop("depth", 2)  # these two are for generators of points
    norm: dict[str, Any] = {"batch_norm": True} if settings.pop("batch_norm", False) else {}
    shared: dict[str, Any] = {
        "shape": data.shape,
        "num_classes": len(data.classes) * settings.get("conditional", 0),
    }

    def generator(index: int) -> Network:
        options: dict[str, Any] = shared | {"latent_dim": latent_dim, "heads": heads}
        if data.kind == "points":
            return partial(nets.MlpGenerator, width=width, depth=depth + index, **options, **norm)
        options["extra_kernel"] = index // 2
        if resizing:  # they differ in width
            narrow = max(width * (4 - index % 2) // 8, 1)
            return partial(nets.ResizeGenerator, width=narrow, **options)
        if index % 2:  # its convolutions run after the doubling and cost more, so it is narrower
            narrower = width * 3 // 4 if data.kind == "images" else width // 2
            return partial(nets.ResizeGenerator, width=max(narrower, 1), **options)
        return partial(nets.DcganGenerator, width=width, **options)

    kind = nets.MlpDiscriminator if data.kind == "points" else nets.DcganDiscriminator
    parts: dict[str, Any] = {
        "generators": [generator(index) for index in architectures],
        "discriminator": partial(kind, width=width, outputs=outputs, **shared),
    }
    return Recipe(**parts | settings)


def dcgan(data: Dataset, scale: str | None = None, **changes: Any) -> Recipe:
    """One generator with the standard losses: DCGAN, or 3D-GAN's networks, or MLPs for points."""
    return _matched("dcgan", data, scale, changes, [0])


def cooperative(
    data: Dataset,
    scale: str | None = None,
    *,
    count: int = 2,
    strength: float | None = None,
    twins: bool = False,
    shared: bool = False,
    **changes: Any,
) -> Recipe:
    """`count` generators, each of a different architecture, pulled together with λ = `strength`.

    λ has the data's units. It defaults to 75, from the paper's range for faces, or 10 for voxels.
    With `twins`, all have the first architecture. With `shared`, only their last layers differ.
    """
    if strength is None:
        strength = 10 if data.kind == "voxels" else 75
    changes = {"method": Cooperative(float(strength))} | changes
    if shared:
        return _matched("cooperative", data, scale, changes, [0], heads=count)
    architectures = [0] * count if twins else list(range(count))
    return _matched("cooperative", data, scale, changes, architectures)


def independent(data: Dataset, scale: str | None = None, **changes: Any) -> Recipe:
    """The control that the paper lacks: the same generators with λ = 0."""
    changes.setdefault("name", "independent")
    return cooperative(data, scale, strength=0, **changes)


def mad_gan(
    data: Dataset, scale: str | None = None, *, count: int = 2, shared: bool = False, **changes: Any
) -> Recipe:
    """`count` copies of DCGAN's generator. With `shared`, only their last layers are separate."""
    architectures, heads = ([0], count) if shared else ([0] * count, 1)
    changes = {"method": MadGan()} | changes
    return _matched("mad-gan", data, scale, changes, architectures, heads, outputs=count + 1)


RECIPES: dict[str, Callable[..., Recipe]] = {
    function.__name__.replace("_", "-"): function
    for function in (matlab_gan, matlab_cgan, fast_cgan, dcgan, mad_gan, independent, cooperative)
}
