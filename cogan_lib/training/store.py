"""The one file format of checkpoints, snapshots and exported generators.

It is safetensors with a JSON "card" in its metadata, so reading one never runs code.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from cogan_lib.files import atomic

FORMAT = 1
CHECKPOINT = "checkpoint.safetensors"
Card = dict[str, Any]


def prefixed(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {f"{prefix}/{name}": tensor for name, tensor in tensors.items()}


def write(path: Path, card: Card, tensors: Mapping[str, Tensor]) -> None:
    # Copied, since safetensors refuses the shared memory of tied weights.
    copies = {name: t.detach().to("cpu", copy=True).contiguous() for name, t in tensors.items()}
    with atomic(path) as partial:
        save_file(copies, partial, {"cogan": json.dumps(card | {"format": FORMAT})})


def read(path: Path, *groups: str) -> tuple[Card, dict[str, dict[str, Tensor]]]:
    """The card, and for each group the tensors that were `prefixed` with it."""
    if not path.is_file():
        raise FileNotFoundError(f"There is no saved run or generator at {path}.")
    try:
        with safe_open(path, "pt") as file:
            card = json.loads((file.metadata() or {})["cogan"])
            tensors: dict[str, dict[str, Tensor]] = {group: {} for group in groups}
            for key in file.keys():  # noqa: SIM118 (not a dict)
                group, _, name = key.partition("/")
                if group in tensors:
                    tensors[group][name] = file.get_tensor(key).clone()
    except (SafetensorError, KeyError, ValueError) as error:
        raise ValueError(f"{path} is damaged, or wasn't saved by cogan_lib ({error}).") from error
    if card["format"] > FORMAT:
        raise ValueError(f"{path} has format {card['format']}. Upgrade cogan_lib to open it.")
    return card, tensors
