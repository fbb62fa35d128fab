"""A recipe: everything that decides a run's result, as plain data."""

import copy
import dataclasses
import json
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Self

import torch
from torch import Tensor, nn

from cogan_lib import methods, networks
from cogan_lib.methods import Alternating, Average, Game, Gan, Schedule, Team

# A class or `partial(Class, width=...)`, built under the run's seed; or a module, which is copied.
Network = Callable[[], nn.Module] | nn.Module
OWN_CODE = "own code"
CHANNELS_LAST = {4: torch.channels_last, 5: torch.channels_last_3d}


@dataclass(frozen=True)
class Recipe:
    name: str
    generators: Sequence[Network]
    discriminator: Network
    method: Gan = field(default_factory=Gan)
    schedule: Schedule = field(default_factory=Alternating)
    conditional: bool = False  # whether the networks take labels
    steps: int = 1000
    batch_size: int = 64
    drop_last: bool = True  # skip an epoch's short last batch
    mirror: bool = False  # flip half of the real images left to right
    latent_dim: int = 100
    latent: str = "normal"  # or "uniform", on -1..1
    lr_g: float = 2e-4
    lr_d: float = 2e-4
    betas: tuple[float, float] = (0.5, 0.999)
    average: float = 0.0  # sample from G's weights averaged over about this last share of the run
    typical: float = 1.0  # train on this share of the data, chosen by D's `describe`
    preview_every: int = 100
    snapshots: Sequence[int] = ()  # steps at which to keep the generators' weights

    def __post_init__(self) -> None:
        if not isinstance(self.generators, list | tuple) or not self.generators:
            raise ValueError("generators must be a list of one or more networks.")
        if self.latent not in ("normal", "uniform"):
            raise ValueError(f'latent must be "normal" or "uniform", not {self.latent!r}.')
        if not (0 <= self.average <= 1 and 0 < self.typical <= 1):
            raise ValueError(f"average and typical are shares, not {self.average}, {self.typical}.")
        for name in ("steps", "batch_size", "latent_dim", "preview_every"):
            if not isinstance(value := getattr(self, name), int) or value < 1:
                raise ValueError(f"{name} must be a whole number of 1 or more, not {value!r}.")

    def replace(self, **changes: Any) -> Self:
        """A copy with some settings changed."""
        return dataclasses.replace(self, **changes)

    def settings(self) -> dict[str, Any]:
        """The recipe as JSON, less `steps`: how far a run goes doesn't change the way there."""
        settings = {f.name: getattr(self, f.name) for f in dataclasses.fields(self)}
        settings["generators"] = [_describe_network(network) for network in self.generators]
        settings["discriminator"] = _describe_network(self.discriminator)
        settings["method"], settings["schedule"] = _describe(self.method), _describe(self.schedule)
        del settings["steps"]
        return dict(json.loads(json.dumps(settings, default=_plain)))

    @property
    def has_own_code(self) -> bool:
        """Whether any part comes from outside the library, where we can't see edits to it."""
        parts = (*self.generators, self.discriminator, self.method, self.schedule)
        return any(OWN_CODE in _describe(part) for part in parts) or _library_is_patched()

    def new_game(
        self,
        device: torch.device | str = "cpu",
        precision: torch.dtype | Callable[[int], torch.dtype] = torch.float32,
    ) -> Game:
        """Fresh networks and optimisers, from torch's current random state.

        `precision` may be a function of the number of weights to train.
        """
        team, discriminator = Team(map(build, self.generators)), build(self.discriminator)
        optimisers: dict[str, torch.optim.Optimizer] = {}
        tuned = torch.device(device).type in ("cpu", "cuda")
        for player, network, rate in (("g", team, self.lr_g), ("d", discriminator, self.lr_d)):
            network.to(device).train()
            if tuned and not self.has_own_code:  # faster, but would break a student's `.view`
                for layer in network.modules():
                    if isinstance(layer, nn.modules.conv._ConvNd):
                        layer.to(memory_format=CHANNELS_LAST[layer.weight.ndim])  # type: ignore[call-overload]
            weights = [weight for weight in network.parameters() if weight.requires_grad]
            optimisers[player] = torch.optim.Adam(weights, rate, self.betas, fused=tuned)

        def noise(count: int) -> Tensor:
            z = torch.empty(count, self.latent_dim, device=device)
            return z.normal_() if self.latent == "normal" else z.uniform_(-1, 1)

        if callable(precision):
            every = [*team.parameters(), *discriminator.parameters()]
            precision = precision(sum(w.data.numel() for w in every if w.requires_grad))
        game = Game(team, discriminator, optimisers, self.method, noise, precision=precision)
        game.scaler = torch.GradScaler(
            torch.device(device).type, enabled=precision == torch.float16
        )
        game.average = Average(team, self.average).to(device) if self.average else None
        return game


def build(network: Network) -> nn.Module:
    return copy.deepcopy(network) if isinstance(network, nn.Module) else network()


def _plain(value: Any) -> Any:
    """For values that JSON lacks: NumPy numbers, ranges, and whatever a student's class holds."""
    if isinstance(value, range):
        return list(value)
    return value.tolist() if hasattr(value, "tolist") else type(value).__name__


def _describe(part: Any) -> dict[str, Any]:
    arguments, options, kind = (), {}, part
    if isinstance(part, partial):
        arguments, options, kind = part.args, part.keywords, part.func
    elif dataclasses.is_dataclass(part) and not isinstance(part, type):
        options, kind = (
            {f.name: getattr(part, f.name) for f in dataclasses.fields(part)},
            type(part),
        )
    name = getattr(kind, "__name__", type(kind).__name__)
    ours = kind is getattr(networks, name, None) or kind is getattr(methods, name, None)
    described = {"class" if ours else OWN_CODE: name, **options}
    return described | {"arguments": arguments} if arguments else described


def _describe_network(network: Network) -> dict[str, Any]:
    described = _describe(network)
    if OWN_CODE in described:  # its name may be no more than "Sequential" or "<lambda>"
        with torch.random.fork_rng(devices=[]):
            described["layers"] = repr(build(network))
    return described


def _library_is_patched() -> bool:
    """Whether a cell has replaced a function or method of our layers, networks or methods."""
    packages = ("cogan_lib.layers", "cogan_lib.networks", "cogan_lib.methods")
    modules = [module for name, module in list(sys.modules.items()) if name.startswith(packages)]
    members = [member for module in modules for member in vars(module).values()]
    members += [
        inner for kind in members if isinstance(kind, type) for inner in vars(kind).values()
    ]
    return any(getattr(member, "__module__", "") == "__main__" for member in members)
