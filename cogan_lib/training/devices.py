"""Choosing the hardware, and saying what it was."""

import os
import platform
import shutil
import subprocess
import sys
import warnings
from functools import cache
from importlib.metadata import version
from typing import Any

import torch

PRECISIONS = ("float32", "bfloat16", "float16")
WIDE = 4_000_000


def pick_device() -> torch.device:
    """`COGAN_DEVICE` if it is set; else CUDA, Apple's MPS or the CPU, whichever works first."""
    if name := os.environ.get("COGAN_DEVICE"):
        return torch.device(name)
    if torch.cuda.is_available():
        torch.backends.cudnn.benchmark = True  # our shapes repeat, so timing the algorithms pays
        return torch.device("cuda")
    if torch.backends.mps.is_available():
        return torch.device("mps")
    if "CUDA_VISIBLE_DEVICES" not in os.environ and (card := _nvidia_card()):
        cause = "its driver is too old for this build" if torch.version.cuda else "it is CPU-only"
        warnings.warn(
            f"This machine has an {card}, but PyTorch {torch.__version__} can't use it: {cause}. "
            "Training will use the CPU. To fix it, update the NVIDIA driver, then run\n"
            f"  {sys.executable} -m pip install --force-reinstall torch torchvision "
            "--index-url URL\nwith the URL for your CUDA version from https://pytorch.org/get-started/locally/",
            stacklevel=1,
        )
    return torch.device("cpu")


def pick_precision(device: torch.device, kind: str, weights: int = 0) -> torch.dtype:
    """`COGAN_PRECISION` if it is set; else a 16-bit type that the hardware multiplies natively.

    Points stay in float32, since 16 bits are too coarse for a mixture's narrow modes. On a CPU it
    only pays for image networks with many `weights`.
    """
    if name := os.environ.get("COGAN_PRECISION"):
        if name not in PRECISIONS:
            raise ValueError(f"COGAN_PRECISION must be one of {PRECISIONS}, not {name!r}.")
        return getattr(torch, name)
    if device.type == "cpu" and kind == "images" and weights >= WIDE:
        abilities: Any = getattr(torch.cpu, "get_capabilities", dict)()
        return torch.bfloat16 if abilities.get("avx512_bf16") else torch.float32
    if device.type != "cuda" or kind == "points":
        return torch.float32
    generation = torch.cuda.get_device_capability(device)[0]
    return (
        torch.bfloat16 if generation >= 8 else torch.float16 if generation == 7 else torch.float32
    )


@cache
def _nvidia_card() -> str:
    if not (program := shutil.which("nvidia-smi")):
        return ""
    command = [program, "--query-gpu=name", "--format=csv,noheader"]
    answer = subprocess.run(command, capture_output=True, text=True, check=False)
    return answer.stdout.partition("\n")[0] if answer.returncode == 0 else ""


def describe(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    if device.type == "cpu":
        threads = torch.get_num_threads()
        return f"{platform.machine()} CPU, {threads} thread{'s' * (threads > 1)}"
    return device.type.upper()


def environment(device: torch.device) -> dict[str, Any]:
    return {
        "cogan_lib": version("cogan-lib"),
        "torch": str(torch.__version__),
        "python": platform.python_version(),
        "hardware": describe(device),
    }


def fits(size: int, device: torch.device) -> bool:
    """Whether `size` bytes would still leave half of the device's memory for training."""
    if device.type == "cuda":
        return size < torch.cuda.mem_get_info(device)[0] / 2
    return device.type != "mps" or size < torch.mps.recommended_max_memory() / 4
