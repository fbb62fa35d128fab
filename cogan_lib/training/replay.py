"""CUDA graphs: record a step's kernels once, then launch them all with one call."""

import os
from collections import Counter
from dataclasses import dataclass

import torch
from torch import Tensor

from cogan_lib.methods import Dynamic, Fading, Game, Schedule
from cogan_lib.methods.schedules import Log
from cogan_lib.training.recipe import Recipe

WARM_UP = 3  # ordinary steps first, in which Adam and cuDNN set themselves up


@dataclass
class _Recording:
    graph: torch.cuda.CUDAGraph
    real: Tensor
    labels: Tensor | None
    names: list[str]
    values: Tensor
    moves: dict[str, int]


class Replayer:
    """Stands in for a schedule that doesn't branch on its losses.

    Python doesn't run during a replay, so each way that it can go needs a recording of its own:
    one for each batch size, and for each place in the method's cycle of turns.
    """

    def __init__(self, schedule: Schedule) -> None:
        self.schedule, self.stream = schedule, torch.cuda.Stream()
        self.seen: Counter[tuple[int, int]] = Counter()
        self.recordings: dict[tuple[int, int], _Recording] = {}

    def step(self, game: Game, real: Tensor, labels: Tensor | None) -> Log:
        way = (len(real), game.counts["g"] % getattr(game.method, "every", 1))
        self.seen[way] += 1
        if self.seen[way] <= WARM_UP:
            return self._warm_up(game, real, labels)
        if way not in self.recordings:
            self.recordings[way] = self._record(game, real, labels)
        recording = self.recordings[way]
        recording.real.copy_(real)
        if recording.labels is not None and labels is not None:
            recording.labels.copy_(labels)
        recording.graph.replay()
        for player, moves in recording.moves.items():
            game.counts[player] += moves
        return dict(zip(recording.names, recording.values.clone(), strict=True))

    def _warm_up(self, game: Game, real: Tensor, labels: Tensor | None) -> Log:
        self.stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self.stream):
            log = self.schedule.step(game, real, labels)
        torch.cuda.current_stream().wait_stream(self.stream)
        return {name: value.detach() for name, value in log.items()}

    def _record(self, game: Game, real: Tensor, labels: Tensor | None) -> _Recording:
        graph, before = torch.cuda.CUDAGraph(), dict(game.counts)
        real, labels = real.clone(), None if labels is None else labels.clone()
        for optimiser in game.optimisers.values():
            optimiser.zero_grad()
            optimiser.param_groups[0]["capturable"] = True
        with torch.cuda.graph(graph, stream=self.stream):
            log = self.schedule.step(game, real, labels)
            values = torch.stack([value.detach() for value in log.values()])
        moves = {player: game.counts[player] - before[player] for player in before}
        game.counts.update(before)  # recording runs nothing
        return _Recording(graph, real, labels, list(log), values, moves)


def replayed_if_asked(recipe: Recipe, game: Game, device: torch.device) -> Schedule | Replayer:
    """With `COGAN_GRAPHS=1`. A recording can't follow a changing schedule or λ, or unknown code."""
    changing = isinstance(recipe.schedule, Dynamic) or isinstance(recipe.method, Fading)
    fixed = not (changing or recipe.has_own_code)
    able = device.type == "cuda" and fixed and not game.scaler.is_enabled()
    asked = os.environ.get("COGAN_GRAPHS") == "1"
    return Replayer(recipe.schedule) if asked and able else recipe.schedule
