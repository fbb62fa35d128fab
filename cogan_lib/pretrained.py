"""Networks from timm, downloaded once. Offline, the answer comes within seconds."""

from pathlib import Path
from typing import Any

import torch
from torch import nn

from cogan_lib.data.downloads import UnavailableError, answers


def weights_file(name: str) -> Path:
    import huggingface_hub as hub

    repository = f"timm/{name}"
    if isinstance(cached := hub.try_to_load_from_cache(repository, "model.safetensors"), str):
        return Path(cached)
    if hub.constants.HF_HUB_OFFLINE or not answers(hub.constants.ENDPOINT):
        raise UnavailableError(f"Can't download {name}: Hugging Face doesn't answer.")
    try:
        return Path(hub.hf_hub_download(repository, "model.safetensors"))
    except OSError as error:
        raise UnavailableError(f"Can't download {name}: {error}") from error


def frozen_network(name: str, **options: Any) -> nn.Module:
    import timm

    source = {"file": str(weights_file(name))}
    with torch.random.fork_rng(devices=[]):
        model = timm.create_model(name, pretrained=True, pretrained_cfg_overlay=source, **options)
    return model.eval().requires_grad_(False)
