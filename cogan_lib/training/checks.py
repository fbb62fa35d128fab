"""A dry run that explains mismatched networks before training starts, and fills in lazy layers."""

import torch
from torch import nn

from cogan_lib.data.dataset import Dataset, encode
from cogan_lib.methods import Game


@torch.no_grad()
def check_networks(game: Game, data: Dataset, conditional: bool, device: torch.device) -> None:
    """Put two samples through, in evaluation mode so that batch norm remembers nothing of them."""
    if isinstance(list(game.discriminator.modules())[-1], nn.Sigmoid):
        raise ValueError("The discriminator must return logits. Remove its closing Sigmoid.")
    networks = nn.ModuleList([game.generators, game.discriminator]).eval()
    labels = data.labels[:2].to(device) if conditional else None
    inputs = f"N×{game.noise(1).shape[1]} noise{' and N labels' if conditional else ''}"
    wanted = "×".join(map(str, ("N", *data.shape)))
    try:
        play = game.play(encode(data.data[:2].to(device)), labels)
    except (RuntimeError, TypeError) as error:
        raise ValueError(f"A generator failed on {inputs}: {error}") from error
    for number, fakes in enumerate(play.fakes, start=1):
        if fakes.shape != play.real.shape:
            raise ValueError(
                f"Generator {number} must turn {inputs} into {wanted}, like the data. "
                f"With N = 2 it gave {'×'.join(map(str, fakes.shape))}."
            )
    try:
        verdicts = game.method.realness(play.real_logits)
    except (RuntimeError, TypeError) as error:
        raise ValueError(f"The discriminator failed on {wanted}: {error}") from error
    if verdicts.shape != (2,):
        raise ValueError(
            "The discriminator must give one logit for each sample (k + 1 for MAD-GAN). "
            f"For 2 samples it gave {'×'.join(map(str, play.real_logits.shape))}."
        )
    networks.train()
