"""Building a backbone or a head, ours or a user's, from its `_target_`."""

import inspect
import pkgutil
from collections.abc import Mapping
from typing import Any

from torch import nn

from spotting.errors import SpottingError


def build_part(spec: Mapping[str, Any], key: str, *leading: object, **facts: object) -> nn.Module:
    """Call the target with `leading`, the spec's arguments, and those `facts` that it names."""
    arguments = dict(spec)
    try:
        target = pkgutil.resolve_name(arguments.pop("_target_", ""))
        named = inspect.signature(target).parameters
        part = target(*leading, **arguments, **{k: v for k, v in facts.items() if k in named})
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise SpottingError(f"{key} cannot be built from {dict(spec)}: {error}") from None
    if not isinstance(part, nn.Module):
        raise SpottingError(f"{key} must give a torch module, not {type(part).__name__}")
    return part


def width_of(part: nn.Module, key: str) -> int:
    if not isinstance(width := getattr(part, "width", None), int):
        raise SpottingError(
            f"{key}: {type(part).__name__} needs a `width`, the size of its vector for a frame"
        )
    return width


def require_positive(**sizes: object) -> None:
    """For a head's arguments, which come from the config unchecked."""
    for name, size in sizes.items():
        if not isinstance(size, int) or size < 1:
            raise ValueError(f"{name} must be a whole number above 0, not {size!r}")
