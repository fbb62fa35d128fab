"""The losses of the MathWorks examples: the standard ones, with some real labels flipped."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from cogan_lib.methods.gan import Gan
from cogan_lib.methods.play import Play


def flip_labels(logits: Tensor, share: float, exact: bool = True) -> Tensor:
    """Turn D into 1 - D, which negates the logit, for a random share of the batch.

    The CGAN example flips exactly floor(share·N); the GAN example tosses a coin for each.
    """
    draw = torch.rand(len(logits), device=logits.device)
    chosen = draw.argsort() < math.floor(share * len(logits)) if exact else draw < share
    return torch.where(chosen, -logits, logits)


@dataclass(frozen=True)
class MatlabGan(Gan):
    """The defaults are the CGAN example's. The GAN example has `flip=0.35, exact=False`."""

    flip: float = 0.5
    exact: bool = True

    def __post_init__(self) -> None:
        if not 0 <= self.flip < 1:
            raise ValueError(f"flip is a share of the batch, from 0 to below 1, not {self.flip}.")

    def discriminator_loss(self, play: Play) -> Tensor:
        real_logits = flip_labels(play.real_logits, self.flip, self.exact)
        return -logsigmoid(real_logits).mean() - logsigmoid(-play.fake_logits).mean()
