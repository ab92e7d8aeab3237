"""Reading predictions, ours or a peer's: E2E-Spot's form, OSL JSON, and SoccerNet's results."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct, field

from spotting.annotations.fields import FrameNumber, Milliseconds, relative_path
from spotting.annotations.games import game_files, game_name, holds_games
from spotting.errors import SpottingError
from spotting.files import read_json
from spotting.sampling.record import TimelineRecord
from spotting.scoring.listing import SIDES, Listing
from spotting.settings import Positive, Share, convert
from spotting.video.opening import VIDEO_SUFFIXES

RESULTS = "results_spotting.json"


class _Event(Struct, gc=False):
    label: str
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
    events: list[_Event]
    fps: float | None = None
    sampling: TimelineRecord | None = None


class _Input(Struct):
    path: str
    fps: float | None = None


class _Sample(Struct):
    inputs: Annotated[list[_Input], Meta(min_length=1)]
    events: list[_Event] = field(default_factory=list)


class _Osl(Struct):
    data: list[_Sample]


class _Result(Struct, gc=False):
    label: str
    position: Milliseconds
    half: Positive
    # The official scorer takes any number: it ignores negative ones.
    score: Annotated[float, Meta(ge=-1e30, le=1e30)] = field(name="confidence")
    team: str | None = None


class _Game(Struct):
    predictions: list[_Result]
    game: str = field(name="UrlLocal", default="")


def read_predictions(path: Path) -> list[Listing]:
    """A file, a folder that holds `predictions.json`, or a SoccerNet zip or folder."""
    if (path / "predictions.json").is_file():
        path /= "predictions.json"
    if holds_games(path):
        games = list(game_files(path, RESULTS))
        if not games:
            raise SpottingError(f"{path} holds neither predictions.json nor any {RESULTS}")
        return [half for game, file, data in games for half in _halves(game, data, file)]
    data = read_json(path)
    if isinstance(data, dict) and "predictions" in data:
        return list(_halves("", data, path))
    if isinstance(data, dict):
        samples = convert(data, _Osl, path).data
        videos = [_Video(_stem(s.inputs[0].path), s.events, s.inputs[0].fps) for s in samples]
    else:
        videos = convert(data, list[_Video], path)
    return [_listing(video, path) for video in videos]


def _listing(video: _Video, file: Path) -> Listing:
    name, events = str(relative_path(str(video.video))), video.events
    frames, times = [event.frame for event in events], [event.position for event in events]
    timeline = video.sampling.timeline() if video.sampling else None
    if None in frames and (timeline or None in times):
        raise SpottingError(f"{file}: not every event of {name!r} has a `frame`")
    stated = video.fps if video.fps and video.fps > 0 else None
    return Listing(
        name,
        *_columns(events),
        frames=None if None in frames else np.array(frames, np.int64),
        milliseconds=None if None in times else np.array(times, np.int64),
        rate=timeline.rate if timeline else stated,
        timeline=timeline,
    )


def _halves(game: str, data: Any, file: Path) -> Iterator[Listing]:
    content = convert(data, _Game, file)
    game = game or game_name(content.game, file)
    for half in sorted({1, 2, *(result.half for result in content.predictions)}):
        results = [result for result in content.predictions if result.half == half]
        times = np.array([result.position for result in results], np.int64)
        yield Listing(f"{game}/{half}", *_columns(results), milliseconds=times)


def _columns(events: Sequence[_Event | _Result]) -> tuple[tuple[str, ...], Any, Any, Any]:
    """The classes that occur, and each event's label, score and side."""
    numbers: dict[str, int] = {}
    labels = [numbers.setdefault(event.label, len(numbers)) for event in events]
    sides = [SIDES.index(event.team) if event.team in SIDES else -1 for event in events]
    scores = np.array([event.score for event in events], np.float64)
    return tuple(numbers), np.array(labels, np.int64), scores, np.array(sides, np.int64)


def _stem(path: str) -> str:
    """A path may come without its ending, and a name may hold dots."""
    return path.rpartition(".")[0] if path.lower().endswith(VIDEO_SUFFIXES) else path
