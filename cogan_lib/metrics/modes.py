"""Counting modes, on the data sets where they are known."""

import torch
from torch import Tensor

from cogan_lib.metrics.digits import digit_classifier
from cogan_lib.metrics.distances import require


def _spread(found: Tensor, modes: int) -> dict[str, float]:
    """How many modes appear, and the KL divergence of their shares from equal ones."""
    shares = torch.bincount(found, minlength=modes) / len(found)  # NaN where nothing was found
    return {
        "modes": int((shares > 0).sum()),
        "KL": float(torch.xlogy(shares, shares * modes).sum()),
    }


def mixture_modes(points: Tensor, modes: Tensor) -> dict[str, float]:
    """A point within 3 sd of a centre is of high quality, and only those count towards a mode.

    "misplaced" joins both faults: the share of points that are poor, or beyond their mode's share.
    """
    require(10 * len(modes), "Counting modes", points)
    sds, nearest = ((points[:, None] - modes[:, :-1]).norm(dim=2) / modes[:, -1]).min(dim=1)
    good = sds <= 3
    shares = torch.bincount(nearest[good], minlength=len(modes)) / len(points)
    return _spread(nearest[good], len(modes)) | {
        "high quality": float(good.float().mean()),
        "misplaced": float(1 - shares.clamp(max=1 / len(modes)).sum()),
    }


def stacked_modes(images: Tensor) -> dict[str, float]:
    """Each channel is read as a digit: 10 modes for MNIST, and 1,000 for Stacked MNIST."""
    channels = images.shape[1]
    require(5 * 10**channels, "Counting modes", images)
    digits = torch.cat(
        [digit_classifier()(batch / 255).argmax(dim=2) for batch in images.split(512)]
    )
    return _spread((digits * 10 ** torch.arange(channels)).sum(dim=1), 10**channels)
