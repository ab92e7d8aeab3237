"""A video's events as WebVTT subtitles."""

import html
from collections.abc import Iterable
from pathlib import Path

from spotting.export.predictions import clock_time, inside
from spotting.scoring.prediction import Spot

HEADER = "WEBVTT\n\n"
SHOWN_SECONDS = 1.5


def subtitle_file(folder: Path, name: str) -> Path:
    return folder / "subtitles" / f"{inside(name)}.vtt"


def cues(events: Iterable[Spot]) -> str:
    return "".join(map(_cue, events))


def _cue(event: Spot) -> str:
    start, end = (clock_time(event.seconds + wait).zfill(12) for wait in (0, SHOWN_SECONDS))
    words = f"{', '.join([event.label, *event.notes.values()])} ({event.score:.2f})"
    # A line break would end the cue, and `<`, `&` and `-->` are markup.
    line = "".join(letter if letter.isprintable() else " " for letter in words)
    return f"{start} --> {end}\n{html.escape(line, quote=False)}\n\n"
