"""From paths to footage."""

from collections.abc import Sequence
from itertools import repeat
from os import PathLike
from pathlib import Path

from tqdm import tqdm

from spotting.errors import SpottingError
from spotting.files import cache_folder, edition_of
from spotting.video.file import Video
from spotting.video.folder import FrameFolder
from spotting.video.footage import Footage
from spotting.video.index import cache_index, cached_index
from spotting.video.survey import survey
from spotting.video.workers import cores, worker_pool

VIDEO_SUFFIXES = (
    *(".mp4", ".mkv", ".mov", ".avi", ".webm", ".m4v"),
    *(".ts", ".mts", ".m2ts", ".mpg", ".mpeg", ".wmv", ".flv"),
    *(".mxf", ".ogv", ".dv", ".3gp", ".vob"),
)


def open_video(path: str | PathLike[str], *, rate: float | None = None) -> Footage:
    """Open a video file, or a folder of frames that were taken at `rate` frames per second."""
    return open_videos([Path(path).expanduser()], [rate])[0]


def open_videos(paths: Sequence[Path], rates: Sequence[float | None]) -> list[Footage]:
    """Open many at once. Files that the cache has not seen are scanned in parallel."""
    for path in paths:
        if not (path.is_file() or path.is_dir()):
            raise SpottingError(f"There is no video at {path}")
    editions = {path: edition_of(path) for path in paths if path.is_file()}
    files = {
        path: Video.from_index(path.absolute(), edition, index)
        for path, edition in editions.items()
        if (index := cached_index(edition, cache_folder()))
    }
    new = [path for path in editions if path not in files]
    scan, workers = (worker_pool().map, 1) if len(new) > 2 else (map, cores())
    jobs = [path.absolute() for path in new], [editions[path] for path in new]
    scanned = scan(_scan, *jobs, repeat(cache_folder().absolute()), repeat(workers))
    progress = tqdm(scanned, "Indexing videos", len(new), leave=False, delay=1, disable=None)
    files.update(zip(new, progress, strict=True))
    return [
        files[path] if path in files else FrameFolder.open(path, rate)
        for path, rate in zip(paths, rates, strict=True)
    ]


def _scan(path: Path, edition: str, cache: Path, workers: int) -> Video:
    index = survey(path, workers)
    if edition_of(path) != edition:
        raise SpottingError(f"{path} changed while it was read. Is it still being written?")
    cache_index(index, edition, cache)
    return Video.from_index(path, edition, index)
