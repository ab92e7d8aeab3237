"""Preparing weights once for many batches."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])

_results: ContextVar[dict[Any, Any] | None] = ContextVar("results", default=None)


@contextmanager
def fixed_weights() -> Iterator[None]:
    """A promise that no weight changes meanwhile. Without it, Python cannot keep a GPU busy."""
    token = _results.set({})
    try:
        yield
    finally:
        _results.reset(token)


def from_weights(function: F) -> F:
    """Marks a function of weights alone, whose results hold for as long as they are fixed."""

    @wraps(function)
    def remembering(*arguments: Any) -> Any:
        if (results := _results.get()) is None:
            return function(*arguments)
        if (key := (function, *arguments)) not in results:
            results[key] = function(*arguments)
        return results[key]

    return cast(F, remembering)
