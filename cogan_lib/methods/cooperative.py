"""Co-operative generative adversarial nets (Zhang, Zhao, Ye and Dong, 2018).

The paper describes the loss in words that leave room for several formulas. The defaults are our
reading; the settings give the others.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from cogan_lib.methods.gan import Gan
from cogan_lib.methods.play import Play


def cooperation_loss(
    samples: Sequence[Tensor] | Tensor,
    scores: Sequence[Tensor] | Tensor,
    *,
    norm: int = 2,
    per_element: bool = True,
    per_batch: bool = False,
) -> Tensor:
    """L = mean over n of Σ_j stop(D_b - D_j) · RMS(G_j(z_n) - stop(G_b(z_n))), b the best j.

    `samples` is k batches made from the same z, and `scores` is D's probability for each sample.
    `per_element=False` uses the bare norm, and `per_batch=True` picks one b for the whole batch.
    """
    x = torch.stack([batch.reshape(len(batch), -1) for batch in samples])  # k×N×elements
    d = torch.stack([batch.reshape(-1) for batch in scores]).detach()  # k×N; D gets no gradient
    if d.shape != x.shape[:2]:
        raise ValueError(f"{tuple(x.shape[:2])} samples (k, N) have {tuple(d.shape)} scores.")
    if per_batch:
        d = d.mean(dim=1, keepdim=True).expand_as(d)
    best_score, best = d.max(dim=0)
    target = x.detach()[best, torch.arange(len(best), device=x.device)]  # nor does the better G
    distance = torch.linalg.vector_norm(x - target, ord=norm, dim=2)  # gradient 0 at distance 0
    if per_element:
        distance = distance / x.shape[2] ** (1 / norm)
    return ((best_score - d) * distance).sum(dim=0).mean()


@dataclass(frozen=True)
class Cooperative(Gan):
    """The standard losses, plus `strength` (the paper's λ) times L on every `every`-th G update."""

    strength: float = 75.0
    every: int = 2
    norm: int = 2
    per_element: bool = True
    per_batch: bool = False

    def __post_init__(self) -> None:
        if self.strength < 0 or self.every < 1 or self.norm not in (1, 2):
            raise ValueError(f"Need strength ≥ 0, every ≥ 1 and norm 1 or 2, not {self}.")

    def pull(self, play: Play) -> Tensor:
        """λ·L."""
        return self.strength * cooperation_loss(
            play.fakes,
            play.fake_logits.sigmoid(),
            norm=self.norm,
            per_element=self.per_element,
            per_batch=self.per_batch,
        )

    def generator_loss(self, play: Play) -> Tensor:
        loss = super().generator_loss(play)
        return loss + self.pull(play) if self.strength and play.turn % self.every == 0 else loss
