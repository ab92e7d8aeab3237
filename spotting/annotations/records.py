"""JSON objects to structs, with errors that name the place."""

from functools import cache
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from spotting.annotations.classes import folded
from spotting.annotations.faults import skipping_faults
from spotting.errors import SpottingError
from spotting.settings import convert

S = TypeVar("S", bound=Struct)


def record(item: Any, kind: type[S], place: object) -> S:
    return convert(_respelled([item], kind, place)[0], kind, place)


def records(items: Any, kind: type[S], place: str) -> list[tuple[int, S]]:
    """Each item that fits, with its number. `place` is what a message puts before that number."""
    if not isinstance(items, list):
        raise SpottingError(f"{place}s: Expected a list")
    items = _respelled(items, kind, place)
    try:
        return list(enumerate(msgspec.convert(items, list[kind], strict=False), 1))  # type: ignore[valid-type]
    except msgspec.ValidationError:
        fitting = []
    for number, item in enumerate(items, start=1):
        with skipping_faults():
            fitting.append((number, convert(_trimmed(item), kind, f"{place} {number}")))
    return fitting


def _respelled(items: list[Any], kind: type[Struct], place: object) -> list[Any]:
    """Unknown keys are allowed, so `Events` would otherwise pass for a video without any."""
    ours = _keys(kind)
    keys = set[str]().union(*(item for item in items if isinstance(item, dict)))
    meant = {key: own for key in keys if (own := ours.get(folded(key.strip()), key)) != key}
    if not meant:
        return items

    def respell(item: dict[str, Any]) -> dict[str, Any]:
        if len(new := {meant.get(key, key): value for key, value in item.items()}) < len(item):
            raise SpottingError(f"{place}: a key is there in two spellings, among {sorted(meant)}")
        return new

    return [respell(item) if isinstance(item, dict) else item for item in items]


@cache
def _keys(kind: type[Struct]) -> dict[str, str]:
    return {folded(key): key for key in kind.__struct_encode_fields__}


def _trimmed(item: Any) -> Any:
    """Numbers may come as strings, but not with spaces around them."""
    if not isinstance(item, dict):
        return item
    return {key: value.strip() if isinstance(value, str) else value for key, value in item.items()}
