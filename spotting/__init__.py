"""Find the exact frame of events in video."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from spotting.errors import SpottingError

if TYPE_CHECKING:
    from spotting.spotter import load
    from spotting.video import open_video

__all__ = ["SpottingError", "load", "open_video"]

_HOMES = {"load": "spotting.spotter", "open_video": "spotting.video"}


def __getattr__(name: str) -> Any:
    """Import on first use: torch takes seconds, and many callers never need it."""
    if name not in _HOMES:
        raise AttributeError(f"module 'spotting' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
