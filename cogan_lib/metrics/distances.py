"""How far one cloud of feature vectors is from another."""

import warnings

import torch
from torch import Tensor, nn

MIN_SAMPLES = 50
MAX_SAMPLES = 50_000


class TooFewSamplesError(ValueError):
    """The number would be noise, so there is none."""


def require(least: int, metric: str, *sets: Tensor) -> None:
    if (count := min(map(len, sets))) < least:
        raise TooFewSamplesError(f"{metric} needs {least} or more samples a side, not {count}.")


def _through_torchmetrics(kind: type, real: Tensor, fake: Tensor, **options: int) -> Tensor:
    passthrough = nn.Identity()  # torchmetrics wants a feature network, and we have features
    passthrough.num_features = real.shape[1]  # type: ignore[assignment]
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of memory use
        metric = kind(feature=passthrough, **options)
    metric.update(real.double(), real=True)
    metric.update(fake.double(), real=False)
    return metric.compute()


def frechet_distance(real: Tensor, fake: Tensor) -> float:
    """Between Gaussians fitted to two N×D sets. Biased upward: compare at equal counts only."""
    from torchmetrics.image.fid import FrechetInceptionDistance

    require(MIN_SAMPLES, "A Fréchet distance", real, fake)
    return float(_through_torchmetrics(FrechetInceptionDistance, real, fake))


def kid(real: Tensor, fake: Tensor) -> float:
    """The kernel distance. Unbiased, so it suits small sets, and can dip just below zero."""
    from torchmetrics.image.kid import KernelInceptionDistance

    require(10, "KID", real, fake)
    size = min(len(real), len(fake), 1000)
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)  # for the choice of subsets
        mean, _ = _through_torchmetrics(
            KernelInceptionDistance, real, fake, subsets=10, subset_size=size
        )
    return float(mean)


def neighbour_radii(points: Tensor, k: int) -> Tensor:
    """Each point's distance to its k-th nearest other point."""
    rows = (torch.cdist(part, points) for part in points.split(1024))
    return torch.cat([row.topk(k + 1, largest=False).values[:, -1] for row in rows])


def manifold_scores(real: Tensor, fake: Tensor, k: int = 5) -> dict[str, float]:
    """Precision and recall (Kynkäänniemi et al., 2019); density and coverage (Naeem et al., 2020).

    Each point has a ball that reaches to its k-th neighbour in its own set.
    """
    require(10 * k, "Precision and recall", real, fake)
    real_radii, fake_radii = neighbour_radii(real, k), neighbour_radii(fake, k)
    balls_entered, recalled, covered = torch.zeros(len(fake)), 0, 0
    for part, radii in zip(real.split(1024), real_radii.split(1024), strict=True):
        distances = torch.cdist(part, fake)
        inside = distances < radii[:, None]
        balls_entered += inside.sum(dim=0)
        covered += int(inside.any(dim=1).sum())
        recalled += int((distances < fake_radii).any(dim=1).sum())
    return {
        "precision": float((balls_entered > 0).float().mean()),
        "recall": recalled / len(real),
        "density": float(balls_entered.mean()) / k,
        "coverage": covered / len(real),
    }
