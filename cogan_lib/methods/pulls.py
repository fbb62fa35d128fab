"""Three forms of co-operation that are ours, not the paper's. Notebook 12 tests them."""

from copy import copy
from dataclasses import dataclass

import torch
from torch import Tensor

from cogan_lib.methods.cooperative import Cooperative
from cogan_lib.methods.play import Play


@dataclass(frozen=True)
class Fading(Cooperative):
    """The paper's pull, with λ falling in a straight line to 0 at generator update `until`."""

    until: int = 1000

    def pull(self, play: Play) -> Tensor:
        return max(1 - play.turn / self.until, 0) * super().pull(play)


@dataclass(frozen=True)
class Rescue(Cooperative):
    """The paper's pull, on just the `share` of the team's samples that D likes least."""

    share: float = 0.1

    def pull(self, play: Play) -> Tensor:
        logits, samples = play.fake_logits.detach(), torch.stack(play.fakes).flatten(2)
        poor = logits <= logits.quantile(self.share)
        held = copy(play)  # with D's verdicts, so that D needn't run again
        held.fakes = list(torch.where(poor[..., None], samples, samples.detach()))
        return super().pull(held)


@dataclass(frozen=True)
class Covering(Cooperative):
    """Each real sample pulls on the nearest sample of the whole team, whoever drew it.

    So a mode that one generator covers asks nothing of the others. With one generator, this adds
    the loss of implicit maximum likelihood estimation (Li and Malik, 2018) to a GAN's.
    """

    every: int = 1

    def pull(self, play: Play) -> Tensor:
        real, fakes = play.real.flatten(1), torch.cat(play.fakes).flatten(1)
        nearest = torch.cdist(real, fakes.detach()).argmin(dim=1)
        return self.strength * len(play.fakes) * (fakes[nearest] - real).square().mean()
