"""Fully connected networks, for data that are points on a line or in a plane."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn


class _Mlp(nn.Module):
    def __init__(
        self, inputs: int, outputs: int, width: int, depth: int, classes: int, norm: bool = False
    ) -> None:
        super().__init__()
        self.label = nn.Embedding(classes, inputs) if classes else None
        self.body = nn.Sequential()
        for size in [inputs * (2 if classes else 1), *[width] * (depth - 1)]:
            rest = [nn.BatchNorm1d(width), nn.ReLU()] if norm else [nn.LeakyReLU(0.2)]
            self.body.extend([nn.Linear(size, width), *rest])
        self.body.append(nn.Linear(width, outputs))

    def outputs(self, x: Tensor, labels: Tensor | None) -> Tensor:
        return self.body(x if self.label is None else torch.cat([x, self.label(labels)], dim=1))


class MlpGenerator(_Mlp):
    """Noise to points through `depth` hidden layers. `heads=k` returns k batches from one trunk."""

    def __init__(
        self,
        shape: Sequence[int] = (2,),
        *,
        width: int = 128,
        depth: int = 2,
        latent_dim: int = 2,
        num_classes: int = 0,
        heads: int = 1,
        batch_norm: bool = False,
    ) -> None:
        super().__init__(latent_dim, heads * shape[0], width, depth, num_classes, batch_norm)
        self.heads = heads

    def forward(self, z: Tensor, labels: Tensor | None = None) -> Tensor | Sequence[Tensor]:
        points = self.outputs(z, labels)
        return points if self.heads == 1 else points.chunk(self.heads, dim=1)


class MlpDiscriminator(_Mlp):
    """Points to N logits, or N×outputs for MAD-GAN."""

    def __init__(
        self,
        shape: Sequence[int] = (2,),
        *,
        width: int = 128,
        depth: int = 3,
        num_classes: int = 0,
        outputs: int = 1,
    ) -> None:
        super().__init__(shape[0], outputs, width, depth, num_classes)

    def forward(self, points: Tensor, labels: Tensor | None = None) -> Tensor:
        return self.outputs(points, labels).squeeze(1)
