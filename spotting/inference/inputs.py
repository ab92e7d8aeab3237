"""From what a user names as input to a catalog of videos, each with a name of its own."""

import glob
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

from spotting.annotations import Catalog, Entry, read_any, read_files
from spotting.annotations.times import LATEST, parse_time
from spotting.errors import SpottingError
from spotting.video.opening import VIDEO_SUFFIXES

Time = float | str  # seconds, or a clock time such as 1:23.4


def read_inputs(
    inputs: Sequence[str], *, videos: Path | None = None, head: str | None = None
) -> Catalog:
    """Each is a video, a folder, a split file or, if nothing has that name, a glob."""
    entries: dict[object, Entry] = {}
    for path in map(Path, inputs):
        for entry in _entries(path, videos, head):
            entries.setdefault((entry.path.absolute(), entry.interval), replace(entry, events=None))
    return Catalog((), _told_apart(list(entries.values())))


def _entries(path: Path, videos: Path | None, head: str | None) -> Sequence[Entry]:
    if not os.path.lexists(path):
        if glob.has_magic(str(path)):
            if not (found := tuple(_matches(path))):
                raise SpottingError(f"No video has the name or matches the pattern {path}")
            return found
        if path.suffix.lower() in VIDEO_SUFFIXES:  # it fails by itself, as a broken one does
            return [Entry(path.stem, path)]
    return read_any(path, videos=videos, head=head).entries


def within(catalog: Catalog, start: Time | None, end: Time | None) -> Catalog:
    """The part of each video from `start` until `end`."""
    if start is None and end is None:
        return catalog
    first, last = _seconds("start", start or 0), _seconds("end", LATEST if end is None else end)
    if first >= last:
        raise SpottingError(f"end={end} must come after start={start or 0}")
    entries = []
    for entry in catalog.entries:
        own = entry.interval or (Fraction(0), last)
        if (interval := (max(first, own[0]), min(last, own[1])))[0] < interval[1]:
            entries.append(replace(entry, interval=interval, origin=own[0]))
    if not entries:
        raise SpottingError("No annotated interval of the input lies between start and end")
    return replace(catalog, entries=tuple(entries))


def _seconds(option: str, time: Time) -> Fraction:
    try:
        return parse_time(str(time))
    except ValueError as error:
        raise SpottingError(f"{option}: {error}") from None


def _matches(pattern: Path) -> Iterator[Entry]:
    """Named from the deepest folder of the pattern that exists, whose name is taken as it is."""
    root = next(folder for folder in pattern.parents if os.path.isdir(folder))  # noqa: PTH112
    rest = str(pattern.relative_to(root))
    # Brackets are far more often part of a name than a set of characters.
    for form in (rest.replace("[", "[[]"), rest):
        if names := sorted(glob.glob(form, root_dir=root, recursive=True)):  # noqa: PTH207
            break
    for name in map(Path, names):
        if (root / name).is_dir():
            with suppress(SpottingError):  # it holds no video
                for entry in read_files(root / name).entries:
                    below = name.parent if entry.path == root / name else name
                    yield replace(entry, name=(below / entry.name).as_posix())
        elif name.suffix.lower() in VIDEO_SUFFIXES or name.suffix == pattern.suffix != "":
            yield Entry(name.with_suffix("").as_posix(), root / name)


def _told_apart(entries: list[Entry]) -> tuple[Entry, ...]:
    """Namesakes are named by their paths, from the folder where those part."""
    namesakes = defaultdict(list)
    for number, entry in enumerate(entries):
        namesakes[entry.name].append(number)
    for numbers in (group for group in namesakes.values() if len(group) > 1):
        paths = [entries[number].path.absolute() for number in numbers]
        common = os.path.commonpath([path.parent for path in paths])
        names = [path.relative_to(common) for path in paths]
        stems = [name.with_suffix("") for name in names]
        chosen = stems if len(set(stems)) == len(stems) else names
        for number, name in zip(numbers, chosen, strict=True):
            entries[number] = replace(entries[number], name=name.as_posix())
    return tuple(entries)
