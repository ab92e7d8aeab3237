"""What a folder of predictions holds for each video."""

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from spotting.errors import SpottingError, some
from spotting.export.predictions import read_scores
from spotting.files import read_json
from spotting.sampling.timeline import Timeline
from spotting.scoring.files import read_predictions
from spotting.scoring.listing import Listing
from spotting.settings import convert

log = logging.getLogger(__name__)

Curves = Mapping[str, NDArray[np.uint8]]  # a class's score on each sampled frame, out of 255

USUAL_THRESHOLD = 0.5
MOST_FRAMES = 10**7  # of one video: the browser holds a time for each


class _Video(Struct):
    """What scoring has no use for."""

    events: list[dict[str, Any]]
    path: str | None = None


@dataclass(frozen=True, eq=False)
class Result:
    listing: Listing
    timeline: Timeline
    curves: Curves
    notes: list[dict[str, str]]  # for each event, further keys such as `team`
    path: str | None  # where the file says that the video was

    @property
    def name(self) -> str:
        return self.listing.name


def read_results(folder: Path, known: Sequence[str]) -> list[Result]:
    """Every listing counts in one list of classes: those `known`, and then the model's others."""
    file = folder / "predictions.json"
    if not file.is_file():
        raise SpottingError(f"{folder} is not a folder that training or inference wrote: no {file}")
    listings = read_predictions(file)
    timelines = [listing.timeline for listing in listings if listing.timeline]
    if not listings or len(timelines) < len(listings):
        raise SpottingError(f"{file} lists no videos with the `sampling` that inference records")
    if max(len(timeline.clock) for timeline in timelines) > MOST_FRAMES:
        raise SpottingError(f"{file} has a video of over {MOST_FRAMES:,} frames, a report's limit")
    videos = convert(read_json(file), list[_Video], file)
    curves = [_curves(folder, x.name, t) for x, t in zip(listings, timelines, strict=True)]
    if bare := [x.name for x, found in zip(listings, curves, strict=True) if not found]:
        log.warning(f"Drawing no curves where {folder / 'scores'} has none that fit: {some(bare)}")
    groups = known, *curves, *(listing.classes for listing in listings)
    classes = tuple(dict.fromkeys(name for group in groups for name in group))
    return [
        Result(listing.with_classes(classes), timeline, found, _notes(video), video.path)
        for listing, timeline, found, video in zip(listings, timelines, curves, videos, strict=True)
    ]


def threshold_used(folder: Path, results: Sequence[Result]) -> float:
    """A round number that lets through as many events as `events.csv` lists."""
    try:
        table = (folder / "events.csv").read_text(encoding="utf-8", errors="replace")
    except OSError:
        return USUAL_THRESHOLD
    # Whatever a spreadsheet has made of it, an event's row has a class and a number.
    rows = filter(re.compile(r"\d").search, table.replace('""', '"').splitlines())
    listed = sum(any(name in row for name in results[0].listing.classes) for row in rows)
    scores = np.sort(np.concatenate([[0, 1], *(r.listing.scores for r in results)]))[::-1]
    if listed >= len(scores) - 1:
        return USUAL_THRESHOLD
    passed, failed = scores[listed : listed + 2].tolist()
    tries = USUAL_THRESHOLD, *(round((passed + failed) / 2, digits) for digits in range(2, 9))
    return next((value for value in tries if failed < value <= passed), passed)


def _curves(folder: Path, name: str, timeline: Timeline) -> Curves:
    try:
        classes, scores = read_scores(folder, name)
    except SpottingError:
        return {}
    if scores.shape != (len(timeline.frames), 1 + len(classes)):
        return {}
    levels = np.rint(np.nan_to_num(scores[:, 1:]).clip(0, 1) * 255).astype(np.uint8)
    return dict(zip(classes, levels.T, strict=True))


def _notes(video: _Video) -> list[dict[str, str]]:
    return [
        {key: value for key, value in event.items() if key != "label" and isinstance(value, str)}
        for event in video.events
    ]
