"""What it takes to say, later, exactly what a run was."""

import hashlib
import platform
from collections.abc import Iterator, Mapping
from importlib.metadata import distributions
from typing import Any

from spotting.errors import SpottingError, some
from spotting.sampling.tracks import Track


def describe(command: list[str], seed: int, digests: Mapping[str, str]) -> dict[str, Any]:
    packages = {package.name: package.version for package in distributions() if package.name}
    return {
        "command": command,
        "seed": seed,
        "data": hashed(repr(sorted(digests.items()))),
        "python": platform.python_version(),
        "packages": dict(sorted(packages.items())),
    }


def require_same(what: str, then: Mapping[str, Any], now: Mapping[str, Any]) -> None:
    if changed := differences(then, now):
        raise SpottingError(f"The run cannot go on, because its {what} changed: {some(changed)}")


def differences(then: Mapping[str, Any], now: Mapping[str, Any]) -> list[str]:
    old, new = dict(flatten(then)), dict(flatten(now))
    return [key for key in old | new if old.get(key) != new.get(key)]


def flatten(nested: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in nested.items():
        if isinstance(value, Mapping):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def track_digest(track: Track) -> str:
    path, timeline = track.footage.path, track.timeline
    arrays = timeline.clock.ticks, timeline.picks, track.positions, track.labels
    size = path.stat().st_size if path.is_file() else 0
    return hashed(f"{size} {tuple(track.size)}", *(array.tobytes() for array in arrays))


def hashed(text: str, *more: bytes) -> str:
    return hashlib.blake2b(b"".join([text.encode(), *more]), digest_size=8).hexdigest()
