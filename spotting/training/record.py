"""What it takes to say, later, exactly what a run was."""

import hashlib
import platform
from collections.abc import Iterable, Iterator, Mapping
from importlib.metadata import distributions
from typing import Any

from spotting.errors import SpottingError, some
from spotting.sampling.tracks import Track
from spotting.training.splits import Splits


def data_digests(splits: Splits, heads: Iterable[str]) -> dict[str, str]:
    """One for each video, over its frames and labels. Copying the files changes none."""
    named = {"train": splits.train, "val": splits.val, "test": splits.test, "joint": splits.joint}
    digests = {f"{split}/{t.name}": _digest(t) for split, tracks in named.items() for t in tracks}
    trained = [*splits.train, *splits.joint]
    for head in heads:
        notes = [event.notes.get(head) for track in trained for event in track.entry.events or ()]
        digests[f"{head} labels"] = _hashed(repr(notes))
    return digests | {
        "classes": _hashed(repr(splits.classes + splits.joint_classes)),
        "order of videos": _hashed(" ".join(track.name for track in trained)),
    }


def describe(command: list[str], seed: int, digests: Mapping[str, str]) -> dict[str, Any]:
    packages = {package.name: package.version for package in distributions() if package.name}
    return {
        "command": command,
        "seed": seed,
        "data": _hashed(repr(sorted(digests.items()))),
        "python": platform.python_version(),
        "packages": dict(sorted(packages.items())),
    }


def require_same(what: str, then: Mapping[str, Any], now: Mapping[str, Any]) -> None:
    old, new = dict(flatten(then)), dict(flatten(now))
    if changed := [key for key in old | new if old.get(key) != new.get(key)]:
        raise SpottingError(f"The run cannot go on, because its {what} changed: {some(changed)}")


def flatten(nested: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in nested.items():
        if isinstance(value, Mapping):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _digest(track: Track) -> str:
    path, timeline = track.footage.path, track.timeline
    arrays = timeline.clock.ticks, timeline.picks, track.positions, track.labels
    size = path.stat().st_size if path.is_file() else 0
    return _hashed(f"{size} {tuple(track.size)}", *(array.tobytes() for array in arrays))


def _hashed(text: str, *more: bytes) -> str:
    return hashlib.blake2b(b"".join([text.encode(), *more]), digest_size=8).hexdigest()
