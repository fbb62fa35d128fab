"""A run in progress: all that must be saved for it to carry on exactly."""

import contextlib
import json
import time
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from cogan_lib.data.dataset import Dataset, decode
from cogan_lib.files import atomic
from cogan_lib.methods.schedules import Log
from cogan_lib.training import store
from cogan_lib.training.devices import environment, pick_precision
from cogan_lib.training.model import draw_noise, predict
from cogan_lib.training.recipe import Recipe
from cogan_lib.training.run import snapshot_path, write_preview

PREVIEW_COUNTS = {"points": 500, "images": 25, "voxels": 4}


class DivergedError(FloatingPointError):
    """A loss or a weight stopped being a finite number."""


class State:
    def __init__(
        self, folder: Path, recipe: Recipe, data: Dataset, card: store.Card, device: torch.device
    ) -> None:
        self.folder, self.card, self.device = folder, card, device
        self.game = recipe.new_game(device, partial(pick_precision, device, data.kind))
        # What previews show and users sample.
        self.generators = self.game.average.team if self.game.average else self.game.generators
        self.step = self.saved_step = 0
        self.history: dict[str, list[float]] = defaultdict(list)
        self._pending: list[Log] = []
        self._started = time.perf_counter()
        self._versions = [environment(device) | {"precision": str(self.game.precision)[6:]}]

        # MATLAB's validation set: five rows, a class to each column. Ten classes are plenty.
        count, self._labels = PREVIEW_COUNTS[data.kind], None
        if recipe.conditional:
            classes = min(len(data.classes), 10)
            count = 5 * classes if data.kind == "images" else count
            self._labels = torch.arange(count) % classes
        self._z = draw_noise(count, recipe.latent_dim, recipe.latent, [card["seed"], 3])

    def log(self, log: Log) -> None:
        """Note a finished step. Its numbers stay on the device, so nothing waits for them."""
        self.step += 1
        self._pending.append({name: value.detach() for name, value in log.items()})
        self.history["seconds"].append(time.perf_counter() - self._started)
        for player in "gd":
            self.history[f"updates_{player}"].append(self.game.counts[player])

    def collect(self) -> None:
        """Fetch the waiting numbers in one transfer, and stop if a loss has broken."""
        if not self._pending:
            return
        names = list(self._pending[0])
        values = torch.stack([log[name] for name in names for log in self._pending])
        columns = values.float().cpu().reshape(len(names), -1)
        self._pending = []
        if (broken := ~columns.isfinite().all(dim=0)).any():
            first = self.step - len(broken) + 1 + int(broken.int().argmax())
            raise self._diverged(f"A loss became NaN or infinite at step {first}")
        for name, column in zip(names, columns, strict=True):
            self.history[name] += column.tolist()

    def _diverged(self, what: str) -> DivergedError:
        return DivergedError(
            f"{what}. The last good checkpoint, of step {self.saved_step}, is kept in "
            f"{self.folder}. Try a lower learning rate, or check the loss for a log of 0."
        )

    def preview(self) -> Tensor:
        self.collect()
        with torch.random.fork_rng(devices=[]):  # looking must not change the run
            output = predict(self.generators, self._z, self._labels)
        samples = torch.stack([decode(batch) for batch in output])
        write_preview(self.folder, self.step, samples)
        return samples

    def snapshot(self) -> None:
        weights = store.prefixed("generators", self.generators.state_dict())
        store.write(snapshot_path(self.folder, self.step), self._current_card(), weights)

    def _current_card(self) -> store.Card:
        return self.card | {
            "step": self.step,
            "counts": self.game.counts,
            "scaler": self.game.scaler.state_dict(),
            "versions": self._versions,
        }

    def save(self) -> None:
        self.collect()
        game = self.game
        tensors = store.prefixed("generators", self.generators.state_dict())
        if game.average:
            tensors |= store.prefixed("unaveraged", game.generators.state_dict())
        tensors |= store.prefixed("discriminator", game.discriminator.state_dict())
        weights = (
            w for network in (game.generators, game.discriminator) for w in network.parameters()
        )
        if not torch.stack([weight.isfinite().all() for weight in weights]).all():
            raise self._diverged(f"A weight became NaN or infinite by step {self.step}")
        for player, optimiser in game.optimisers.items():
            for index, moments in optimiser.state_dict()["state"].items():
                tensors |= store.prefixed(f"adam/{player}/{index}", moments)
        tensors |= {
            f"history/{name}": torch.tensor(column) for name, column in self.history.items()
        }
        tensors["random/cpu"] = torch.get_rng_state()
        if self.device.type != "cpu":
            generator = torch.get_device_module(self.device)
            tensors[f"random/{self.device.type}"] = generator.get_rng_state(self.device)
        store.write(self.folder / store.CHECKPOINT, self._current_card(), tensors)
        self.saved_step = self.step
        with contextlib.suppress(PermissionError):  # Windows, while a spreadsheet has one open
            self._write_readable_copies()

    def _write_readable_copies(self) -> None:
        with atomic(self.folder / "run.json") as path:
            card = {"format": store.FORMAT} | self._current_card()
            path.write_text(json.dumps(card, indent=2, ensure_ascii=False), encoding="utf-8")
        with atomic(self.folder / "history.csv") as path:
            names = sorted(self.history)
            table = np.column_stack([range(1, self.step + 1), *(self.history[n] for n in names)])
            np.savetxt(path, table, "%.7g", ",", header=",".join(["step", *names]), comments="")

    def restore(self) -> None:
        groups = ("generators", "unaveraged", "discriminator", "adam", "history", "random")
        card, saved = store.read(self.folder / store.CHECKPOINT, *groups)
        if not saved["random"]:
            raise ValueError(f"{self.folder} is a recording, with too little in it to resume.")
        try:
            self.generators.load_state_dict(saved["generators"])
            if self.game.average:
                self.game.generators.load_state_dict(saved["unaveraged"])
                self.game.average.count.fill_(card["counts"]["g"])
            self.game.discriminator.load_state_dict(saved["discriminator"])
        except RuntimeError as error:
            raise ValueError(f"The networks don't match those in {self.folder}. {error}") from None
        for key, value in saved["adam"].items():
            player, index, name = key.split("/")
            optimiser = self.game.optimisers[player]
            weight = optimiser.param_groups[0]["params"][int(index)]
            if name != "step":  # fused Adam needs each moment laid out like its weight
                value = torch.empty_like(weight).copy_(value)
            elif optimiser.defaults["fused"]:
                value = value.to(self.device)
            optimiser.state[weight][name] = value
        torch.set_rng_state(saved["random"]["cpu"])
        if self.device.type != "cpu":
            generator = torch.get_device_module(self.device)
            if self.device.type in saved["random"]:
                generator.set_rng_state(saved["random"][self.device.type], self.device)
            else:  # moved from another kind of device
                generator.manual_seed(card["seed"] + card["step"])
        self.game.counts = card["counts"]
        if card.get("scaler"):
            self.game.scaler.load_state_dict(card["scaler"])
        self.step = self.saved_step = card["step"]
        self.history.update({name: column.tolist() for name, column in saved["history"].items()})
        self._started = time.perf_counter() - (self.history["seconds"][-1] if self.step else 0)
        self._versions = card["versions"] + [v for v in self._versions if v not in card["versions"]]
