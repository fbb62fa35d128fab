"""The players circle a good solution and never land on it. G's average lies nearer the middle."""

import copy

import torch
from torch import Tensor, nn

from cogan_lib.methods.play import Team


class Average(nn.Module):
    """A moving average of the generators, whose memory is about `share` of the updates so far."""

    count: Tensor

    def __init__(self, team: Team, share: float) -> None:
        super().__init__()
        self.team, self.share = copy.deepcopy(team), share
        self.register_buffer("count", torch.zeros(()))

    @torch.no_grad()
    def follow(self, team: Team) -> None:
        step = 1 / (1 + self.share * self.count)
        self.count += 1
        ours, theirs = ([*t.parameters(), *t.buffers()] for t in (self.team, team))
        for mean, new in zip(ours, theirs, strict=True):
            mean.lerp_(new, step) if new.is_floating_point() else mean.copy_(new)
