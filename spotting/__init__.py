"""Find the exact frame of events in video."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from spotting.errors import SpottingError

if TYPE_CHECKING:
    from spotting.cli.loader import loader
    from spotting.loading.sequences import sequences
    from spotting.opening import load
    from spotting.video import open_video

__all__ = ["SpottingError", "load", "loader", "open_video", "sequences"]

# Read once, when torch and CUDA start, so they have to be set this early.
TUNING = {
    "THP_MEM_ALLOC_ENABLE": "1",  # without huge pages, a CPU spends half its time on page faults
    "CUDA_DEVICE_MAX_CONNECTIONS": "32",  # or decoders' streams queue behind the model's
}
for _name, _value in TUNING.items():
    os.environ.setdefault(_name, _value)

_HOMES = {
    "load": "spotting.opening",
    "loader": "spotting.cli.loader",
    "open_video": "spotting.video",
    "sequences": "spotting.loading.sequences",
}


def __getattr__(name: str) -> Any:
    """Import on first use: torch takes seconds, and many callers never need it."""
    if name not in _HOMES:
        raise AttributeError(f"module 'spotting' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
