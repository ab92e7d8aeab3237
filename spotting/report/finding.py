"""Finding the video that each prediction was made on."""

import logging
import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

from spotting.annotations import Entry
from spotting.annotations.fields import find_media, relative_path
from spotting.errors import SpottingError, some
from spotting.report.results import Result
from spotting.video import Clock, Footage, open_video, open_videos
from spotting.video.opening import VIDEO_SUFFIXES

log = logging.getLogger(__name__)


def find_footage(
    results: Sequence[Result], entries: Mapping[int, Entry], folder: Path | None
) -> dict[int, Footage]:
    """By the number of each result: in `folder`, or where it was, or where the truth has it."""
    stated = [
        [path for path in (result.path, n in entries and str(entries[n].path)) if path]
        for n, result in enumerate(results)
    ]
    moved = _moved(results, stated, folder) if folder else [[] for _ in results]
    guesses = (
        [*new, *filter(_is_local_media, old)] for new, old in zip(moved, stated, strict=True)
    )
    places = [list(map(Path, filter(os.path.exists, dict.fromkeys(own)))) for own in guesses]
    likely = [paths[0] for paths in places if paths]
    with suppress(SpottingError, OSError):  # indexes them in parallel; faults are named below
        open_videos(likely, [None] * len(likely))
    opened = (_first_fit(paths, r.timeline.clock) for paths, r in zip(places, results, strict=True))
    footage = {number: found for number, found in enumerate(opened) if found}
    if lost := [result.name for number, result in enumerate(results) if number not in footage]:
        log.warning(f"Found no video for {some(lost)}. Name their folder with videos=DIR.")
    return footage


def _moved(results: Sequence[Result], stated: Sequence[list[str]], folder: Path) -> list[list[str]]:
    """Each ending of a video's name and paths, below `folder`, unless another video ends so too."""
    endings = [
        [ending for text in (result.name, *paths) for ending in _endings(text)]
        for result, paths in zip(results, stated, strict=True)
    ]
    owners = defaultdict(set)
    for result, paths, own in zip(results, stated, endings, strict=True):
        for ending in own:
            owners[ending].add(paths[0] if paths else result.name)
    return [
        [str(find_media([folder], ending)) for ending in own if len(owners[ending]) == 1]
        for own in endings
    ]


def _endings(text: str) -> list[PurePosixPath]:
    """From the longest down. None leads out of the folder that it is joined to."""
    parts = relative_path(text).parts
    leaves = [n for n, part in enumerate(parts) if part == ".." or part.endswith(("/", ":"))]
    return [PurePosixPath(*parts[n:]) for n in range(max(leaves, default=-1) + 1, len(parts))]


def _is_local_media(path: str) -> bool:
    """On Windows, merely looking for `//host/share` calls that host. FFmpeg shows even text."""
    if path.replace("\\", "/").startswith("//"):
        return False
    return path.lower().endswith(VIDEO_SUFFIXES) or os.path.isdir(path)  # noqa: PTH112


def _first_fit(paths: Sequence[Path], clock: Clock) -> Footage | None:
    """A copy at another size or in another format will do, if it has the same frames."""
    for path in paths:
        try:
            footage = open_video(path, rate=float(clock.rate) if clock.timed else None)
        except (SpottingError, OSError) as error:
            log.warning(str(error))
            continue
        same_rate = not clock.timed or abs(footage.clock.rate / clock.rate - 1) < 0.01
        if len(footage) == len(clock) and same_rate:
            return footage
        log.warning(
            f"Leaving out {path}: it has {_described(footage.clock)}, and the predictions were "
            f"made on {_described(clock)}"
        )
    return None


def _described(clock: Clock) -> str:
    return f"{len(clock)} frames" + (f" at {float(clock.rate):.2f} fps" if clock.timed else "")
