"""Faults that end a run at once, but that a check lists and reads past."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from spotting.errors import SpottingError

_listed: ContextVar[list[str] | None] = ContextVar("faults", default=None)


def fault(error: SpottingError) -> None:
    """Raise `error`, unless faults are being listed. The caller then leaves out what is wrong."""
    if (listed := _listed.get()) is None:
        raise error from None
    listed.append(str(error))


@contextmanager
def skipping_faults() -> Iterator[None]:
    try:
        yield
    except SpottingError as error:
        fault(error)


@contextmanager
def listing_faults() -> Iterator[list[str]]:
    token = _listed.set(listed := list[str]())
    try:
        yield listed
    finally:
        _listed.reset(token)
