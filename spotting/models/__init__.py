"""A backbone with optional temporal shifts, a temporal head, and a classifier.

Checkpoints name heads by their place in this package, so these names stay.
"""

from spotting.models.heads import GRU
from spotting.models.network import ModelSettings, Network, build_network

HEADS = ("GRU",)

__all__ = ["GRU", "HEADS", "ModelSettings", "Network", "build_network"]
