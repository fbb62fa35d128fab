"""The experiments behind notebook 12. `docs/study.md` gives the reasons for their settings."""

from dataclasses import replace
from functools import partial
from typing import Any

from cogan_lib.methods import Alternating, Cooperative, Covering, Fading, Rescue
from cogan_lib.metrics.features import DINO
from cogan_lib.scales import by_scale
from cogan_lib.study.plan import Arm, Experiment

RATES = {"rate": (0.5, 1, 2)}
AVERAGE = {"average": 0.05}


def _arms(strengths: tuple[float, ...], count: int = 2, cost: float = 1.85) -> dict[str, Arm]:
    """Each gets three trials. `cost` is the arithmetic in a team's step over that in one G's."""
    team = {"count": count}
    return {
        "single": Arm("dcgan", tries=RATES, length=cost),
        "independent": Arm("independent", team, RATES),
        "mad-gan": Arm("mad-gan", team, RATES),
        # It keeps the control's rate, so that only the pull differs, and spends its trials on λ.
        "cooperative": Arm("cooperative", tries={"strength": strengths}, like="independent"),
    }


def _variant(length: float = 1.0, **settings: Any) -> Arm:
    return Arm("cooperative", settings, like="cooperative", length=length)


def _of_the_paper(scale: str | None) -> dict[str, Experiment]:
    pick = partial(by_scale, scale)

    def marks(laptop: list[int], paper: list[int]) -> list[int]:
        return pick([2, 4], laptop, paper)

    def seeds(count: int) -> range:
        return range(1, 1 + pick(2, count, count))

    points: dict[str, Any] = {"objective": "misplaced", "tuning_seeds": pick(1, 2, 2)}
    digits = _arms((20, 75, 300))
    del digits["mad-gan"]  # no claim on MNIST names it
    return {
        "ring": Experiment(
            "ring",
            {"independent": Arm("independent"), "cooperative": Arm("cooperative")},
            marks([500, 1000, 2000], [500, 1000, 2000, 5000, 20_000]),
            seeds(5),
        ),
        "line": Experiment(
            "line",
            _arms((1, 5, 25), count=4, cost=4),
            marks([500, 1000, 2000], [1000, 5000, 20_000, 50_000]),
            seeds(5),
            AVERAGE | {"width": pick(16, 64, 128), "lr_d": 1e-3},
            **points,
        ),
        "grid": Experiment(
            "grid",
            _arms((1, 5, 25))
            | {
                "small strength": _variant(strength=0.1),
                "large strength": _variant(strength=500),
                "1-norm": _variant(norm=1),
                "per batch": _variant(per_batch=True),
                "four": _variant(count=4),
                "four independent": Arm("independent", {"count": 4}, like="independent"),
            },
            marks([1000, 2500, 5000], [1000, 5000, 20_000, 50_000]),
            seeds(5),
            AVERAGE
            | {"latent_dim": 2, "depth": 3, "batch_norm": True, "batch_size": 256}
            | {"lr_g": 4e-4, "lr_d": 4e-3},
            tuning_steps=pick(2, 2500, 20_000),
            **points,
        ),
        "mnist": Experiment(
            pick("digits", "mnist", "mnist"),
            digits
            | {
                "1-norm": _variant(norm=1),
                "small strength": _variant(0.5, strength=2),
                "large strength": _variant(0.5, strength=5000),
                "twins": _variant(0.5, twins=True),
            },
            marks(*[[250, 500, 1000, 1500, 2000, 3000]] * 2),
            seeds(5),
            AVERAGE,
            samples=pick(100, 2000, 2000),
            tuning_steps=pick(2, 1500, 3000),
        ),
        "stacked-mnist": Experiment(
            pick("stacked-digits", "stacked-mnist", "stacked-mnist"),
            _arms((20, 75, 300)),
            marks([500, 1000, 1500], [1000, 5000, 20_000]),
            seeds(3),
            AVERAGE,
            samples=pick(100, 2000, 2000),
            objective=pick("Fréchet distance", "KL", "KL"),
            tuning_steps=pick(2, 750, 5000),
        ),
        "celeba": Experiment(
            pick("tinted-digits", "celeba", "celeba"),
            _arms((5, 25, 75)),
            marks([500, 1000, 2000], [500, 1000, *range(3166, 19_000, 3166)]),
            seeds(3),
            AVERAGE,
            samples=pick(100, 500, 5000),
            judge=pick("random", DINO, DINO),
            tuning_steps=pick(2, 750, 3166),
        ),
        "chairs": Experiment(
            pick("furniture", "chairs", "chairs"),
            {
                "dynamic": Arm("cooperative", tries={"strength": (1, 5, 25)}),
                "fixed": Arm(
                    "cooperative",
                    tries={"schedule": tuple(map(Alternating, (1, 2, 4)))},
                    like="dynamic",
                ),
                # Four times the batch for a quarter of the steps: the same number of epochs.
                "batch of 20": Arm("cooperative", {"batch_size": 20}, like="dynamic", length=0.25),
            },
            marks([250, 500, 1200], [5000, 20_000, 50_000]),
            seeds(3),
            AVERAGE,
            size=pick(16, 24, 64),
            samples=pick(20, 200, 200),
            objective="matching distance",
            tuning_steps=pick(2, 500, 5000),
        ),
    }


def _beyond(scale: str | None, grid: Experiment, stacked: Experiment) -> dict[str, Experiment]:
    """Our own pulls against the control, on seeds that nothing else has used."""
    pick = partial(by_scale, scale)

    def ours(kind: type, *strengths: float, **settings: Any) -> Arm:
        settings["pull"] = kind
        return Arm("cooperative", settings, {"strength": strengths}, like="independent")

    def fresh(count: int) -> range:
        return range(101, 101 + pick(2, count, count))

    control = {"independent": Arm("independent", tries=RATES)}
    short = pick(4, 2500, 20_000)
    plans = {
        "pairs": replace(
            grid,
            arms=control
            | {
                "fading": ours(Fading, 1, 5, 25, until=short // 2),
                "rescue": ours(Rescue, 1, 5, 25),
                "covering": ours(Covering, 1, 10, 100),
            },
            marks=[short],
            seeds=fresh(5),
            tuning_seeds=1,
        ),
        "crowd": replace(
            grid,
            arms=control
            | {"cooperative": ours(Cooperative, 0.2, 1, 5), "covering": ours(Covering, 5, 20, 80)},
            marks=pick([4], [1000, 2000, 3000], [1000, 5000, 20_000]),
            seeds=fresh(5),
            settings=AVERAGE
            | {"count": 32, "shared": True, "width": 64, "depth": 1, "latent_dim": 2}
            | {"batch_size": 64, "lr_g": 2.5e-3, "lr_d": 4e-3},
            tuning_steps=0,
            tuning_seeds=1,
        ),
        # How far numbers alone go. It is untuned, and takes the rate that won on `grid`.
        "eight": replace(
            grid,
            arms={"independent": Arm("independent", {"count": 8, "twins": True, "rate": 0.5})},
            marks=pick([4], [2500, 5000, 10_000], [5000, 20_000, 50_000]),
            seeds=fresh(3),
        ),
        "stacked-pairs": replace(
            stacked,
            arms={
                "independent": Arm("independent"),
                "best of ours": Arm("cooperative", tries={"pull": (Fading, Rescue, Covering)}),
            },
            settings=AVERAGE | {"rate": 2},  # the control's best on `stacked-mnist`
            seeds=fresh(3),
        ),
    }
    # `crowd` gave the only win among six tries, so it is repeated, with its tuned settings.
    again = {
        "independent": Arm("independent", {"rate": 0.5}),
        "cooperative": Arm("cooperative", {"strength": 5}, like="independent"),
        "covering": Arm("cooperative", {"pull": Covering, "strength": 5}, like="independent"),
    }
    seeds = range(201, 201 + pick(2, 8, 8))
    return plans | {"crowd-again": replace(plans["crowd"], arms=again, seeds=seeds)}


def experiments(scale: str | None = None) -> dict[str, Experiment]:
    """By name. `smoke` only proves that they run: it has stand-in data, and a few steps."""
    plans = _of_the_paper(scale)
    return plans | _beyond(scale, plans["grid"], plans["stacked-mnist"])
