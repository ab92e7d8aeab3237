"""A backbone with optional temporal shifts, a temporal head, and a classifier.

Checkpoints name heads by their place in this package, so these names stay.
"""

from spotting.models.heads import GRU, Linear
from spotting.models.network import ModelSettings, Network, build_network
from spotting.models.sgp import SGPMixer
from spotting.models.staged import MSTCN, ASFormer

HEADS = ("Linear", "GRU", "MSTCN", "ASFormer", "SGPMixer")

__all__ = [
    "GRU",
    "HEADS",
    "MSTCN",
    "ASFormer",
    "Linear",
    "ModelSettings",
    "Network",
    "SGPMixer",
    "build_network",
]
