"""The videos of a data set: which cannot be read, which repeat, and which are left over."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import combinations
from pathlib import Path

import numpy as np
from tqdm import tqdm

from spotting.annotations import Catalog, Entry, read_files
from spotting.checking.problems import Problem
from spotting.errors import SpottingError
from spotting.video import Footage, open_videos
from spotting.video.workers import worker_pool


def open_readable(
    entries: Sequence[Entry], *, every_frame: bool
) -> tuple[dict[Path, Footage], list[Problem]]:
    """The videos that open and decode, and what is wrong with the others."""
    distinct = {entry.path: entry for entry in entries}
    present = {path: entry for path, entry in distinct.items() if os.path.exists(path)}  # noqa: PTH110, as it never raises
    problems = [Problem("missing videos", str(path)) for path in distinct if path not in present]
    opened = dict(zip(present, _open_each(list(present.values())), strict=True))
    videos = {path: video for path, video in opened.items() if not isinstance(video, str)}
    run = worker_pool().map if len(videos) > 2 else map
    tried = run(_decoding_fault, videos.values(), [every_frame] * len(videos))
    progress = tqdm(tried, "Decoding", len(videos), leave=False, delay=1, disable=None)
    faults = opened | dict(zip(videos, progress, strict=True))
    problems += [Problem("unreadable videos", f) for f in faults.values() if isinstance(f, str)]
    return {path: video for path, video in videos.items() if not faults[path]}, problems


def _open_each(entries: Sequence[Entry]) -> Sequence[Footage | str]:
    """All at once, or else by halves: what has been scanned is in the cache the next time."""
    try:
        return open_videos([entry.path for entry in entries], [entry.rate for entry in entries])
    except (SpottingError, OSError) as error:
        if half := len(entries) // 2:
            return [*_open_each(entries[:half]), *_open_each(entries[half:])]
        return [str(error)]


def _decoding_fault(footage: Footage, every_frame: bool) -> str | None:
    frames = np.arange(len(footage))
    ends_and_middle = np.unique(frames[[0, len(frames) // 2, -1]])
    try:
        for _ in footage.pictures(frames if every_frame else ends_and_middle):
            pass
    except (SpottingError, OSError) as error:
        return str(error)
    return None


def leak_problems(splits: Mapping[str, Catalog]) -> Iterator[Problem]:
    """The same footage in two splits, under one name or as a copy."""
    contents = _contents({entry.path for catalog in splits.values() for entry in catalog.entries})
    uses = defaultdict(list)
    for split, catalog in splits.items():
        for entry in catalog.entries:
            uses[contents[entry.path]].append((split, entry))
    for used in uses.values():
        if len({split for split, _ in used}) == 1:
            continue
        for (one, first), (other, second) in combinations(used, 2):
            if one != other and _overlap(first, second):
                copy = "" if first.name == second.name else f" as {second.name!r}"
                yield Problem(
                    "videos in two splits", f"{first.name!r} is in {one}, and in {other}{copy}"
                )
                break


def _contents(paths: set[Path]) -> dict[Path, object]:
    """A key that copies share. Only files of one size are read."""
    sizes = defaultdict(list)
    for path in filter(os.path.isfile, paths):
        sizes[path.stat().st_size].append(path)
    keys: dict[Path, object] = {path: path for path in paths}
    keys |= {path: path.resolve() for path in filter(os.path.isdir, paths)}
    for size, alike in sizes.items():
        for path in alike if size and len(alike) > 1 else ():
            with suppress(OSError), path.open("rb") as file:  # if unreadable, it is listed as such
                keys[path] = hashlib.file_digest(file, "sha256").digest()
    return keys


def _overlap(first: Entry, second: Entry) -> bool:
    if not (first.interval and second.interval):
        return True
    return first.interval[0] < second.interval[1] and second.interval[0] < first.interval[1]


def leftover_problems(folder: Path, entries: Sequence[Entry]) -> Iterator[Problem]:
    try:
        present = read_files(folder).entries if folder.is_dir() else ()
    except SpottingError:
        return
    used = {entry.path for entry in entries}
    for entry in present:
        if entry.path not in used:
            yield Problem("videos that no split lists", str(entry.path), False)
