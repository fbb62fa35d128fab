"""Hinge losses on many verdicts a picture, with a classifier that steers G toward its label."""

from dataclasses import dataclass

from torch import Tensor

from cogan_lib.methods.gan import Gan
from cogan_lib.methods.play import Play


@dataclass(frozen=True)
class GuidedHinge(Gan):
    """D's last output is log P(label), which it learns on real pictures only."""

    guidance: float = 0.075

    def discriminator_loss(self, play: Play) -> Tensor:
        real, fake = play.real_logits[..., :-1], play.fake_logits[..., :-1]
        return (1 - real).relu().mean() + (1 + fake).relu().mean() - play.real_logits[:, -1].mean()

    def generator_loss(self, play: Play) -> Tensor:
        reward = self.realness(play.fake_logits) + self.guidance * play.fake_logits[..., -1]
        return -reward.mean(dim=1).sum()

    def realness(self, logits: Tensor) -> Tensor:
        return logits[..., :-1].mean(dim=-1)
