"""A pretrained network's view of a picture. It is not the network that judges results."""

import itertools
from typing import Any

import torch
from torch import Tensor, nn

from cogan_lib import pretrained
from cogan_lib.networks.resizing import Resize

NETWORK = "mobilenetv3_large_100.ra_in1k"
SIDE = 96  # it learned on large pictures, and recognises little in ones of 32 or 64 px


class _SinglePrecisionOnCpu(nn.Sequential):
    """CPUs have no quick 16-bit gradient for a strided depthwise convolution."""

    def forward(self, x: Tensor) -> Tensor:
        with torch.autocast("cpu", enabled=False):
            return super().forward(x.float()).to(x.dtype) if x.is_cpu else super().forward(x)


def _fold_batch_norms(network: nn.Module) -> None:
    """A frozen batch norm is a fixed scale and offset, which its convolution can apply for free."""
    for parent in list(network.modules()):
        for (first, conv), (second, norm) in itertools.pairwise(list(parent.named_children())):
            if isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                fused = nn.utils.fuse_conv_bn_eval(conv, norm)
                awkward = conv.groups > 1 and conv.stride[0] > 1
                setattr(parent, first, _SinglePrecisionOnCpu(fused) if awkward else fused)
                setattr(parent, second, getattr(norm, "act", nn.Identity()))


class FrozenFeatures(nn.Module):
    """Pictures in -1..1 to three of MobileNetV3's feature maps, each standardised on real data."""

    sizes = ((40, SIDE // 8), (112, SIDE // 16), (960, SIDE // 32))  # channels, and side
    mean: Tensor
    sd: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        net: Any = pretrained.frozen_network(NETWORK)
        _fold_batch_norms(net)
        first = nn.Sequential(Resize(size, SIDE), net.conv_stem, net.bn1, *net.blocks[:3])
        self.stages = nn.ModuleList([first, net.blocks[3:5], net.blocks[5:]]).requires_grad_(False)
        self.channels = [channels for channels, _ in self.sizes]
        self.register_buffer("mean", torch.zeros(sum(self.channels), 1, 1))
        self.register_buffer("sd", torch.ones(sum(self.channels), 1, 1))

    def _maps(self, images: Tensor) -> list[Tensor]:
        x = 2.2 * images.expand(-1, 3, -1, -1) + 0.2  # about ImageNet's normalisation
        return list(itertools.accumulate(self.stages, lambda x, stage: stage(x), initial=x))[1:]

    @torch.no_grad()
    def calibrate(self, images: Tensor) -> None:
        maps = self._maps(images)
        variances = [x.var(dim=(0, 2, 3)) for x in maps]
        floored = [v + 0.1 * v.mean() + 1e-6 for v in variances]  # some channels hardly ever fire
        self.mean[:, 0, 0] = torch.cat([x.mean(dim=(0, 2, 3)) for x in maps])
        self.sd[:, 0, 0] = torch.cat(floored).sqrt()

    def forward(self, images: Tensor) -> list[Tensor]:
        means, sds = self.mean.split(self.channels), self.sd.split(self.channels)
        return [(x - m) / sd for x, m, sd in zip(self._maps(images), means, sds, strict=True)]
