"""The one exception that stands for a fault in the user's input."""

from collections.abc import Iterable


class SpottingError(Exception):
    """A wrong path, option or file. The message names it, and is all that a command prints."""


def some(names: Iterable[object], most: int = 5) -> str:
    """The first few of `names`, for a message."""
    quoted = [repr(str(name)) for name in names]
    rest = len(quoted) - most
    return ", ".join(quoted[:most]) + (f" and {rest} more" if rest > 0 else "")
