"""Who learns when. A schedule plays one training step of a `Game` and returns its log."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import torch
from torch import GradScaler, Tensor, nn
from torch.nn.functional import logsigmoid
from torch.nn.utils import parametrize
from torch.optim import Optimizer

from cogan_lib.methods.average import Average
from cogan_lib.methods.gan import Gan
from cogan_lib.methods.play import Play, Team, in_precision

Log = dict[str, Tensor]


@dataclass
class Game:
    """The players, their optimisers and the rules."""

    generators: Team
    discriminator: nn.Module
    optimisers: dict[str, Optimizer]  # for the players "g" and "d"
    method: Gan
    noise: Callable[[int], Tensor]
    # Updates so far, and whatever else a schedule must remember. Saved with each checkpoint.
    counts: dict[str, int] = field(default_factory=lambda: {"g": 0, "d": 0})
    precision: torch.dtype = torch.float32
    # Small float16 gradients round to 0, so for that type alone this scales the losses up.
    scaler: GradScaler = field(default_factory=lambda: GradScaler(enabled=False))
    average: Average | None = None

    def play(self, real: Tensor, labels: Tensor | None = None) -> Play:
        """Draw fresh noise, and let every generator answer the real batch."""
        with in_precision(self.precision, real.device):
            fakes = [f.to(real.dtype) for f in self.generators(self.noise(len(real)), labels)]
        turn, apart = self.counts["g"] + 1, self.method.judges_apart
        return Play(self.discriminator, real, fakes, labels, turn, self.precision, apart)

    def update(self, **losses: Tensor) -> None:
        """Move `g`, `d` or both down their own losses. All gradients are taken before any move."""
        for done, (player, loss) in enumerate(losses.items(), start=1):
            optimiser = self.optimisers[player]
            optimiser.zero_grad()
            # `inputs` keeps the opponent's weights out of it, and skips the work for them.
            weights = optimiser.param_groups[0]["params"]
            self.scaler.scale(loss).backward(inputs=weights, retain_graph=done < len(losses))
        for player in losses:
            self.scaler.step(self.optimisers[player])
            self.counts[player] += 1
        self.scaler.update()
        if self.average is not None and "g" in losses:
            self.average.follow(self.generators)

    def measure(self, play: Play) -> Log:
        """MATLAB's scores, and losses per term that mean the same under every method."""
        real = self.method.realness(play.real_logits.detach())
        fake = self.method.realness(play.fake_logits.detach())
        scores = fake.sigmoid().mean(dim=1)
        log = {
            "score_g": scores.mean(),
            "score_d": (real.sigmoid().mean() + 1 - scores.mean()) / 2,
            "plain_g": -logsigmoid(fake).mean(),
            "plain_d": -(logsigmoid(real).mean() + logsigmoid(-fake).mean()) / 2,
        }
        if len(scores) > 1:
            log |= {f"score_g{j}": score for j, score in enumerate(scores, start=1)}
        return log


@dataclass(frozen=True)
class Simultaneous:
    """MATLAB's update: one forward pass gives both gradients, and both players move at once."""

    def step(self, game: Game, real: Tensor, labels: Tensor | None) -> Log:
        play = game.play(real, labels)
        with parametrize.cached():  # D's spectral norms are the same for real and fake
            loss_d, loss_g = game.method.discriminator_loss(play), game.method.generator_loss(play)
        game.update(g=loss_g, d=loss_d)
        return game.measure(play) | {"loss_g": loss_g, "loss_d": loss_d}


@dataclass(frozen=True)
class Alternating:
    """D moves once; then G moves `generator_steps` times against the updated D."""

    generator_steps: int = 1

    def __post_init__(self) -> None:
        if self.generator_steps < 1:
            raise ValueError(f"generator_steps must be 1 or more, not {self.generator_steps}.")

    def step(self, game: Game, real: Tensor, labels: Tensor | None) -> Log:
        first = game.play(real, labels)
        loss_d = game.method.discriminator_loss(first)
        log = game.measure(first)
        game.update(d=loss_d)
        for repeat in range(self.generator_steps):
            # G hasn't moved yet the first time, so its samples serve again: `replace` copies
            # the play without D's old verdicts.
            play = game.play(real, labels) if repeat else replace(first)
            loss_g = game.method.generator_loss(play)
            game.update(g=loss_g)
        return log | {"loss_g": loss_g, "loss_d": loss_d}


@dataclass(frozen=True)
class Dynamic:
    """The paper's schedule: train the loser until it wins or hits its cap. One update a step.

    It branches on the losses, so on a GPU each step waits for them.
    """

    max_generator_steps: int = 5
    max_discriminator_steps: int = 5

    def __post_init__(self) -> None:
        if min(self.max_generator_steps, self.max_discriminator_steps) < 1:
            raise ValueError(f"Both caps must be 1 or more, not {self}.")

    def step(self, game: Game, real: Tensor, labels: Tensor | None) -> Log:
        play = game.play(real, labels)
        loss_d, loss_g = game.method.discriminator_loss(play), game.method.generator_loss(play)
        log = game.measure(play)
        streak = game.counts.get("streak", 0)  # +n after n updates of G in a row, -n for D
        g_is_losing = bool(torch.lt(log["plain_d"], log["plain_g"]))
        if streak <= -self.max_discriminator_steps or (
            g_is_losing and streak < self.max_generator_steps
        ):
            game.update(g=loss_g)
            game.counts["streak"] = max(streak, 0) + 1
        else:
            game.update(d=loss_d)
            game.counts["streak"] = min(streak, 0) - 1
        return log | {"loss_g": loss_g, "loss_d": loss_d}


Schedule = Simultaneous | Alternating | Dynamic
