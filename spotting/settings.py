"""The base of every group of options, and checked conversion from plain data."""

from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta

from spotting.errors import SpottingError

Count = Annotated[int, Meta(ge=0)]
Positive = Annotated[int, Meta(gt=0)]
Amount = Annotated[float, Meta(ge=0)]
Rate = Annotated[float, Meta(gt=0, le=100_000)]
Share = Annotated[float, Meta(ge=0, le=1)]

T = TypeVar("T")


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Options that are checked by type and range. Their defaults are in `conf/`."""


def convert(data: Any, kind: type[T], origin: object) -> T:
    """Build `kind` from lists and dicts, or say where in `origin` they do not fit."""
    try:
        return msgspec.convert(data, kind, strict=False)
    except msgspec.ValidationError as error:
        raise SpottingError(f"{origin}: {str(error).replace('`$.', '`')}") from None
