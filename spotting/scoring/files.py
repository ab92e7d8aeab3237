"""Reading predictions, ours or a peer's: E2E-Spot's form, OSL JSON, and SoccerNet's results."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct, field

from spotting.annotations.classes import keyword, tidy
from spotting.annotations.fields import (
    FrameNumber,
    Milliseconds,
    relative_path,
    stated_rate,
    video_stem,
)
from spotting.annotations.games import game_files, game_name, holds_games
from spotting.annotations.records import record, records
from spotting.errors import SpottingError
from spotting.files import read_json
from spotting.limits import MOST_FRAMES
from spotting.sampling.record import TimelineRecord
from spotting.sampling.timeline import Timeline
from spotting.scoring.listing import Listing, origin_of, sides_of
from spotting.settings import Share

RESULTS = "results_spotting.json"


class _Event(Struct, gc=False):
    label: str | int
    frame: FrameNumber | None = None
    score: Share | None = None
    team: str | None = None
    # OSL's names.
    confidence: Share | None = None
    position: Milliseconds | None = None
    position_ms: Milliseconds | None = None

    def __post_init__(self) -> None:
        self.score = self.confidence if self.score is None else self.score
        self.position = self.position if self.position_ms is None else self.position_ms
        if self.score is None:
            raise ValueError("Expected a `score` or a `confidence`")


class _Video(Struct):
    video: str | int
    events: list[Any]
    fps: float | None = None
    sampling: TimelineRecord | None = None  # in our own files, which count the source's frames
    sampled_from: TimelineRecord | None = None  # in our exports, which count steps


class _Input(Struct):
    path: str
    fps: float | None = None


class _Sample(Struct):
    inputs: Annotated[list[_Input], Meta(min_length=1)]
    events: list[Any] = field(default_factory=list)
    sampled_from: TimelineRecord | None = None


class _Osl(Struct):
    data: list[Any]


class _Result(Struct, gc=False):
    label: str
    position: Milliseconds
    half: Annotated[int, Meta(gt=0, lt=1000)]
    # The official scorer takes any number: it ignores negative ones.
    score: Annotated[float, Meta(ge=-1e30, le=1e30)] = field(name="confidence")
    team: str | None = None


class _Game(Struct):
    predictions: list[Any]
    game: str = field(name="UrlLocal", default="")


def read_predictions(path: Path) -> list[Listing]:
    """A file, a folder that holds `predictions.json`, or a SoccerNet zip or folder."""
    if (path / "predictions.json").is_file():
        path /= "predictions.json"
    if path.suffix.lower() == ".csv":
        raise SpottingError(
            f"{path} lists only the likeliest events: give the folder that it is in"
        )
    if holds_games(path):
        games = game_files(path, RESULTS)
        if not (halves := [h for game, file, data in games for h in _halves(game, data, file)]):
            raise SpottingError(f"{path} holds neither predictions.json nor any {RESULTS}")
        return halves
    data = read_json(path)
    if isinstance(data, dict) and "predictions" in data:
        return list(_halves("", data, path))
    if isinstance(data, dict):
        samples = records(record(data, _Osl, path).data, _Sample, f"{path}, video")
        videos = [
            _Video(video_stem(s.inputs[0].path), s.events, s.inputs[0].fps, None, s.sampled_from)
            for _, s in samples
        ]
    else:
        videos = [video for _, video in records(data, _Video, f"{path}, video")]
    if sum(_frames(r) for v in videos if (r := v.sampling or v.sampled_from)) > MOST_FRAMES:
        raise SpottingError(f"The videos of {path} have over {MOST_FRAMES:,} frames, the limit")
    return [_listing(video, path) for video in videos]


def _frames(sampling: TimelineRecord) -> float:
    """How many a few numbers stand for: those of the video, or those picked from it by time."""
    ticks = sum(each * count for each, count in sampling.durations)
    numerator, denominator = sampling.tick or (1, 1)
    if max(ticks, numerator, denominator, sampling.stride) >= 2**62:
        return math.inf
    picked = ticks * numerator / denominator * (sampling.by_time or 0)
    return max(picked, sum(count for _, count in sampling.durations))


def _listing(video: _Video, file: Path) -> Listing:
    name = str(relative_path(str(video.video)))
    events = [e for _, e in records(video.events, _Event, f"{file}, video {name!r}, event")]
    frames, times = [event.frame for event in events], [event.position for event in events]
    timeline = video.sampling.timeline() if video.sampling else None
    if None in frames and (timeline or None in times):
        raise SpottingError(f"{file}: not every event of {name!r} has a `frame`")
    listing = Listing(
        name,
        *_columns(events),
        frames=None if None in frames else np.array(frames, np.int64),
        milliseconds=None if None in times else np.array(times, np.int64),
        rate=timeline.rate if timeline else stated_rate(video.fps),
        timeline=timeline,
    )
    if video.sampled_from and not timeline:
        return _in_source(listing, video.sampled_from.timeline())
    return listing


def _in_source(exported: Listing, timeline: Timeline) -> Listing:
    """As it was before the export, unless another tool has since added events that do not fit."""
    if exported.frames is None:
        return exported
    steps, times = exported.frames - timeline.first_step, exported.milliseconds
    if ((steps < 0) | (steps >= len(timeline.picks))).any():
        return exported
    times = times + origin_of(timeline) if times is not None and timeline.clock.timed else None
    return replace(exported, frames=timeline.picks[steps], milliseconds=times, timeline=timeline)


def _halves(game: str, data: Any, file: Path) -> Iterator[Listing]:
    content = record(data, _Game, file)
    listed = [r for _, r in records(content.predictions, _Result, f"{file}, prediction")]
    game = game or game_name(content.game, file)
    for half in sorted({1, 2, *(result.half for result in listed)}):
        results = [result for result in listed if result.half == half]
        times = np.array([result.position for result in results], np.int64)
        yield Listing(f"{game}/{half}", *_columns(results), milliseconds=times)


def _columns(events: Sequence[_Event | _Result]) -> tuple[tuple[str, ...], Any, Any, Any]:
    """The classes that occur, and each event's label, score and side."""
    numbers: dict[str, int] = {}
    written = dict.fromkeys(event.label for event in events)
    number_of = {label: numbers.setdefault(tidy(label), len(numbers)) for label in written}
    labels = [number_of[event.label] for event in events]
    sides = sides_of(event.team and keyword(event.team) for event in events)
    scores = np.array([event.score for event in events], np.float64)
    return tuple(numbers), np.array(labels, np.int64), scores, sides
