"""Annotations as E2E-Spot's JSON."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from spotting.annotations import Catalog, Entry
from spotting.files import atomic, write_json
from spotting.sampling.tracks import Track


def write_e2e(file: Path, catalog: Catalog, tracks: Sequence[Track]) -> None:
    """Write a split, with `class.txt` beside it. Its frame numbers count the sampled frames."""
    videos = [_video(entry, track) for entry, track in zip(catalog.entries, tracks, strict=True)]
    write_json(file, videos, indent=2)
    with atomic(file.with_name("class.txt")) as classes:
        classes.write("".join(f"{name}\n" for name in catalog.classes).encode())


def _video(entry: Entry, track: Track) -> dict[str, Any]:
    timeline = track.timeline
    # Steps are evenly spaced in time, as `fps` promises, even where frames repeat.
    beyond = (track.positions - len(timeline.frames) + 1).clip(min=0)
    steps = timeline.picks.searchsorted(timeline.frames[track.positions - beyond]) + beyond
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
