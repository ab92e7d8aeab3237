"""A checkpoint's card or a run's config may come from anyone, and can name code to run."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from spotting.errors import SpottingError, some
from spotting.models import HEADS

# By name, because `spotting.files.os.system` begins with our package too.
OWN = {
    "head": re.compile(rf"spotting\.models\.({'|'.join(HEADS)}|causal\.Causal)"),
    "reader": re.compile(r"spotting\.(annotations(\.\w+)?|demo(_shapes)?)\.read_\w+"),
}


def require_trust(origin: object, settings: Any) -> None:
    if foreign := list(foreign_parts(msgspec.to_builtins(settings))):
        raise SpottingError(
            f"{origin} would run or read {some(foreign)}. "
            "Set trust to true if you trust whoever made it."
        )


def foreign_parts(settings: Any, role: str = "") -> Iterator[str]:
    """Classes and functions that are not ours, and options for timm, which can name files."""
    if not isinstance(settings, dict):
        return
    target = str(settings.get("_target_"))
    if "_target_" in settings and not (role in OWN and OWN[role].fullmatch(target)):
        yield target
    yield from (str(settings[key]) for key in ("edit", "options") if settings.get(key))
    for key, value in settings.items():
        yield from foreign_parts(value, key)
