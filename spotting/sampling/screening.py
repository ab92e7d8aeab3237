"""Finding the videos that cannot be read, before any is drawn. Only workers decode here."""

import os
from collections.abc import Sequence
from contextlib import suppress
from itertools import repeat
from pathlib import Path

import numpy as np
from tqdm import tqdm

from spotting.annotations import Entry
from spotting.errors import SpottingError
from spotting.files import cache_folder
from spotting.video import Size, Video, open_video
from spotting.video.workers import worker_pool


def unreadable(entries: Sequence[Entry]) -> dict[Path, str]:
    """The cause for each file that fails. One that decodes to its end is not tried again."""
    paths = list(dict.fromkeys(entry.path for entry in entries))
    found = worker_pool().map(_fault, map(Path.absolute, paths), repeat(cache_folder().absolute()))
    causes = tqdm(found, "Trying videos", len(paths), leave=False, delay=1, disable=None)
    return {path: cause for path, cause in zip(paths, causes, strict=True) if cause}


def _fault(path: Path, cache: Path) -> str | None:
    os.environ["SPOTTING_CACHE"] = str(cache)  # a worker outlives the job that started it
    try:
        footage = open_video(path)
        frames = np.arange(len(footage))
        if not isinstance(footage, Video):
            sum(1 for _ in footage.pictures(frames))
        elif not (mark := cache / "index" / f"{footage.key}.sound").exists():
            sum(1 for _ in footage.pictures(frames, Size(16, 16)))
            with suppress(OSError):
                mark.touch()
    except (SpottingError, OSError, ValueError) as error:
        return str(error)
    return None
