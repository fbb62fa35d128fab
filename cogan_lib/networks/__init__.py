"""Generators and discriminators. A saved run can rebuild these by name, and nothing else."""

from cogan_lib.networks.dcgan import DcganDiscriminator, DcganGenerator, ResizeGenerator
from cogan_lib.networks.fast import FastDiscriminator, FastGenerator
from cogan_lib.networks.matlab import (
    CganDiscriminator,
    CganGenerator,
    GanDiscriminator,
    GanGenerator,
)
from cogan_lib.networks.mlp import MlpDiscriminator, MlpGenerator

__all__ = [
    "CganDiscriminator",
    "CganGenerator",
    "DcganDiscriminator",
    "DcganGenerator",
    "FastDiscriminator",
    "FastGenerator",
    "GanDiscriminator",
    "GanGenerator",
    "MlpDiscriminator",
    "MlpGenerator",
    "ResizeGenerator",
]
