"""The standard GAN losses (Goodfellow et al., 2014), which every other method starts from."""

from dataclasses import dataclass
from typing import ClassVar

from torch import Tensor
from torch.nn.functional import logsigmoid

from cogan_lib.methods.play import Play


@dataclass(frozen=True)
class Gan:
    """Subclass this and override a loss to make a method of your own.

    With D = sigmoid(logit), log D is `logsigmoid(logit)` and log(1 - D) is `logsigmoid(-logit)`.
    """

    judges_apart: ClassVar[bool] = False  # whether each generator gets its own pass through D

    def discriminator_loss(self, play: Play) -> Tensor:
        """-log D(x) - log(1 - D(G(z))). The k fake terms are averaged, to weigh as one."""
        return -logsigmoid(play.real_logits).mean() - logsigmoid(-play.fake_logits).mean()

    def generator_loss(self, play: Play) -> Tensor:
        """-log D(G(z)), summed over the generators so that each gets its own full gradient."""
        return -logsigmoid(self.realness(play.fake_logits)).mean(dim=1).sum()

    def realness(self, logits: Tensor) -> Tensor:
        """D's output as one logit of "this is real" for each sample."""
        return logits
