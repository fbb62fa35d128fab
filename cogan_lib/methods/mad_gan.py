"""MAD-GAN (Ghosh et al., 2018): D must also say which generator made a fake."""

from dataclasses import dataclass

from torch import Tensor

from cogan_lib.methods.gan import Gan
from cogan_lib.methods.play import Play


@dataclass(frozen=True)
class MadGan(Gan):
    """D has k + 1 outputs: each generator, then "real". Generators minimise -log P(real)."""

    # In one batch, batch norm would mostly see how the generators differ, and D stops learning.
    judges_apart = True

    def discriminator_loss(self, play: Play) -> Tensor:
        real = play.real_logits.log_softmax(dim=-1)[:, -1]
        own_name = play.fake_logits.log_softmax(dim=-1).diagonal(dim1=0, dim2=2)  # [j, n, j]
        return -real.mean() - own_name.mean()

    def realness(self, logits: Tensor) -> Tensor:
        """The logit whose sigmoid is the softmax's P(real)."""
        return logits[..., -1] - logits[..., :-1].logsumexp(dim=-1)
