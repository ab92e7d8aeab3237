"""Find the exact frame of events in video."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from spotting.errors import SpottingError
from spotting.process import tune

if TYPE_CHECKING:
    from spotting.cli.loader import loader
    from spotting.loading.sequences import sequences
    from spotting.opening import load
    from spotting.video import open_video

__all__ = ["SpottingError", "load", "loader", "open_video", "sequences"]

tune()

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
