"""Annotations and predictions as E2E-Spot's JSON."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from spotting.annotations import Catalog, Entry
from spotting.errors import SpottingError
from spotting.export.predictions import read_scores
from spotting.files import atomic, write_json
from spotting.sampling.tracks import Track
from spotting.scoring.listing import SIDES, TEAM, Listing, steps_of


def write_e2e(file: Path, catalog: Catalog, tracks: Sequence[Track]) -> None:
    """Write a split, with `class.txt` beside it. Its frame numbers count the sampled frames."""
    videos = [_video(entry, track) for entry, track in zip(catalog.entries, tracks, strict=True)]
    write_json(file, videos, indent=2)
    with atomic(file.with_name("class.txt")) as classes:
        classes.write("".join(f"{name}\n" for name in catalog.classes).encode())


def write_e2e_events(file: Path, listings: Sequence[Listing]) -> None:
    videos = [_events(x, x.classes, x.steps(), x.labels, x.scores) for x in listings]
    for video, listing in zip(videos, listings, strict=True):
        for row in np.flatnonzero(listing.sides >= 0).tolist():
            video["events"][row][TEAM] = SIDES[listing.sides[row]]
    write_json(file, videos)


def write_e2e_scores(best: Path, every: Path, listings: Sequence[Listing], folder: Path) -> None:
    """From a prediction folder, write the `best` class of each frame, and `every` score."""
    videos, tables = [], {}
    for listing in listings:
        classes, scores = read_scores(folder, listing.name)
        if not (timeline := listing.timeline) or len(scores) != len(timeline.frames):
            raise SpottingError(f"The scores of {listing.name!r} in {folder} do not fit its events")
        skipped = np.eye(1, scores.shape[1], dtype=scores.dtype).repeat(timeline.first_step, 0)
        scores = np.vstack([skipped, scores[timeline.frames.searchsorted(timeline.picks)]])
        winners = scores.argmax(1)
        steps = np.flatnonzero(winners)
        videos.append(_events(listing, classes, steps, winners[steps] - 1, scores[steps].max(1)))
        # Encoded at once, because lists of floats for a whole split take gigabytes.
        tables[listing.name] = msgspec.Raw(msgspec.json.encode(scores.tolist()))
    write_json(best, videos)
    write_json(every, tables)


def _events(listing: Listing, classes: Sequence[str], *columns: NDArray[Any]) -> dict[str, Any]:
    rows = zip(*(column.tolist() for column in columns), strict=True)
    events = [{"frame": step, "label": classes[n], "score": score} for step, n, score in rows]
    return {"video": listing.name, "fps": listing.rate or -1, **listing.source(), "events": events}


def _video(entry: Entry, track: Track) -> dict[str, Any]:
    timeline = track.timeline
    # Steps are evenly spaced in time, as `fps` promises, even where frames repeat.
    steps = steps_of(track.positions, timeline)
    events = [
        {"frame": step, "label": event.label, "comment": "; ".join(event.notes.values())}
        for event, step in zip(entry.events or (), steps.tolist(), strict=True)
    ]
    return {
        "video": entry.name,
        "num_frames": len(track),
        "num_events": len(events),
        "fps": timeline.rate or -1,
        "width": track.size.width,
        "height": track.size.height,
        "events": sorted(events, key=lambda event: event["frame"]),
    }
