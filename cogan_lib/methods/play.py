"""What a loss may look at: one batch on its way through the networks."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor, nn


def in_precision(dtype: torch.dtype, device: torch.device) -> AbstractContextManager:
    """Networks may compute in 16 bits inside this. Weights and losses stay in 32."""
    if dtype == torch.float32:
        return nullcontext()
    return torch.autocast(device.type, dtype, cache_enabled=False)


def call(network: nn.Module, x: Tensor, labels: Tensor | None) -> Tensor:
    """Only conditional networks are given labels."""
    return network(x) if labels is None else network(x, labels)


class Team(nn.ModuleList):
    """Generators that share their input. A network that returns k batches counts as k of them."""

    def forward(self, z: Tensor, labels: Tensor | None = None) -> list[Tensor]:
        batches: list[Tensor] = []
        for network in self:
            output = call(network, z, labels)
            batches += [output] if isinstance(output, Tensor) else output
        return batches


@dataclass
class Play:
    """N real samples against N from each of k generators. D runs only when a loss asks."""

    discriminator: nn.Module
    real: Tensor
    fakes: list[Tensor]
    labels: Tensor | None = None
    turn: int = 1  # which generator update this would be, counted from 1
    precision: torch.dtype = torch.float32
    apart: bool = False

    def judge(self, samples: Tensor) -> Tensor:
        """D's output for one or more batches of N, joined end to end."""
        repeats = len(samples) // len(self.real)
        labels = None if self.labels is None else self.labels.repeat(repeats)
        with in_precision(self.precision, samples.device):
            logits = call(self.discriminator, samples, labels)
        return logits.to(samples.dtype).reshape(len(samples), -1).squeeze(1)

    @cached_property
    def real_logits(self) -> Tensor:
        """N logits."""
        return self.judge(self.real)

    @cached_property
    def fake_logits(self) -> Tensor:
        """k×N logits. Usually from one pass, so that batch statistics can't hide who is better."""
        if self.apart:
            return torch.stack([self.judge(batch) for batch in self.fakes])
        return self.judge(torch.cat(self.fakes)).unflatten(0, (len(self.fakes), -1))
