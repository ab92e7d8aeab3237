"""Scoring a prediction file, ours or a peer's, against a catalog."""

import logging
from fractions import Fraction
from pathlib import Path
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from spotting.annotations import Catalog, Entry
from spotting.annotations.fields import FrameNumber, relative_path
from spotting.errors import SpottingError, some
from spotting.files import read_json
from spotting.sampling.record import TimelineRecord
from spotting.sampling.tracks import place_events
from spotting.scoring.detections import Detections, Truth
from spotting.settings import convert
from spotting.video.clock import Clock

log = logging.getLogger(__name__)


class _Event(Struct):
    label: str
    frame: FrameNumber
    score: Annotated[float, Meta(ge=0, le=1)]


class _Video(Struct):
    video: str | int
    events: list[_Event]
    fps: float | None = None
    sampling: TimelineRecord | None = None


def pair_with_truth(file: Path, truth: Catalog) -> list[tuple[Truth, Detections]]:
    """The truth and the detections of every labelled video. One without any counts as missed."""
    videos = convert(read_json(file), list[_Video], file)
    predicted = {str(relative_path(str(video.video))): video for video in videos}
    if len(predicted) < len(videos):
        raise SpottingError(f"{file} lists a video twice")
    entries = {entry.name: entry for entry in truth.labelled().entries}
    if predicted and not predicted.keys() & entries.keys():
        raise SpottingError(
            f"No video of {file} is in the truth: it has {some(predicted, 2)}, "
            f"and the truth has {some(entries, 2)}"
        )
    if extra := [name for name in predicted if name not in entries]:
        log.warning(f"Leaving out predictions for videos that have no truth: {some(extra)}")
    if missed := [name for name in entries if name not in predicted]:
        log.warning(f"Counting as missed the videos that have no predictions: {some(missed)}")
    if odd := {event.label for video in videos for event in video.events} - set(truth.classes):
        log.warning(f"Leaving out predictions of classes that the truth lacks: {some(sorted(odd))}")

    pairs = [
        _pair(entries[name], video, truth.classes, file)
        for name, video in predicted.items()
        if name in entries
    ]
    for name in missed:
        labels = np.array([truth.classes.index(e.label) for e in entries[name].events or ()], int)
        pairs.append((Truth(np.zeros_like(labels), labels), Detections.none()))
    return pairs


def _pair(
    entry: Entry, video: _Video, classes: tuple[str, ...], file: Path
) -> tuple[Truth, Detections]:
    numbers = {name: number for number, name in enumerate(classes)}
    events = [event for event in video.events if event.label in numbers]
    frames = np.array([event.frame for event in events], np.int64)
    if video.sampling:
        timeline = video.sampling.timeline()
        truth, positions = Truth(*place_events(entry, timeline, classes)), timeline.nearest(frames)
    else:
        labels = np.array([numbers[event.label] for event in entry.events or ()], np.int64)
        truth, positions = (
            Truth(np.array(_peer_frames(entry, video, file), np.int64), labels),
            frames,
        )
    labels = np.array([numbers[event.label] for event in events], np.int64)
    return truth, Detections(positions, labels, np.array([event.score for event in events]))


def _peer_frames(entry: Entry, video: _Video, file: Path) -> list[int]:
    """The true events in the frames that a peer's file counts, which go at its `fps`."""
    rate = video.fps if video.fps and video.fps > 0 else None
    if not rate and any(isinstance(event.at, Fraction) for event in entry.events or ()):
        raise SpottingError(f"{file} gives no fps for {entry.name!r}, whose truth is in seconds")
    length = entry.length or 1
    if rate and entry.rate:
        length = max(1, round(length * rate / entry.rate))
    return entry.event_frames(Clock.steady(length, rate))
