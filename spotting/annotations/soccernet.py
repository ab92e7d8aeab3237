"""SoccerNet's own folders: `<league>/<season>/<game>/`, with labels and a video for each half."""

import logging
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct, field

from spotting.annotations.catalog import Catalog, Entry, Event
from spotting.annotations.classes import keyword, tidy
from spotting.annotations.faults import fault, skipping_faults
from spotting.annotations.fields import Milliseconds, parse_game_time, seconds_of
from spotting.annotations.games import game_name
from spotting.annotations.records import record, records
from spotting.errors import SpottingError, some
from spotting.files import read_json

log = logging.getLogger(__name__)

SPLITS = Path(__file__).with_name("soccernet_splits.json")
RESOLUTIONS = ("224p", "720p")


class _Annotation(Struct, gc=False):
    label: str
    game_time: str = field(name="gameTime")
    position: Milliseconds | None = None
    team: str = "not applicable"
    visibility: str = "visible"


class _Labels(Struct):
    annotations: list[Any]
    game: str = field(name="UrlLocal", default="")


@cache
def official_splits() -> dict[str, dict[str, list[str]]]:
    """The games of each edition and split."""
    return {name: splits for name, splits in read_json(SPLITS).items() if name != "credit"}


def official_games(edition: str, split: str) -> list[str]:
    splits = official_splits()[edition]
    if split not in splits:
        raise SpottingError(f"SoccerNet has no split {split!r}, only {some(splits)}")
    return list(splits[split])


def read_soccernet(
    root: Path,
    split: str,
    *,
    edition: Literal["v2", "ball"],
    resolutions: Sequence[str] = RESOLUTIONS,
) -> Catalog:
    """Read the games of an official split. Each half is a video, named `<game>/<half>`."""
    games = official_games(edition, split)
    present = [game for game in games if (root / game).is_dir()]
    if not present:
        raise SpottingError(f"{root} holds no game of the {split} split, such as {games[0]!r}")
    if len(present) < len(games):
        log.warning(
            f"Only {len(present)} of the {len(games)} games of the {split} split are in {root}: "
            "scores will not compare with published ones"
        )
    entries: list[Entry] = []
    for game in present:
        file = root / game / f"Labels-{edition}.json"
        withheld = split == "challenge" and not file.exists()
        with skipping_faults():
            labels = None if withheld else record(read_json(file), _Labels, file)
            entries.extend(_halves(game, file, labels, resolutions))
    return Catalog((), tuple(entries))


def parse_game(data: Any, file: Path, game: str = "", *, both_halves: bool = False) -> Catalog:
    """One game's label file. To be scored, a half needs neither events nor a video."""
    labels = record(data, _Labels, file)
    game = game or game_name(labels.game, file)
    return Catalog((), tuple(_halves(game, file, labels, RESOLUTIONS, both_halves)))


def _halves(
    game: str, file: Path, labels: _Labels | None, resolutions: Sequence[str], both: bool = False
) -> Iterator[Entry]:
    events = _events(labels, file) if labels else {}
    for half in sorted({1, 2, *events}):
        names = [f"{half}_{resolution}.mkv" for resolution in resolutions]
        if half == 1:  # the later ball sets keep the whole match in one file
            names += [f"{resolution}.mp4" for resolution in resolutions]
        found = [path for name in names if (path := file.with_name(name)).exists()]
        if both or found or half == 1 or half in events:
            path = found[0] if found else file.with_name(names[0])
            yield Entry(f"{game}/{half}", path, tuple(events.get(half, ())) if labels else None)


def _events(labels: _Labels, file: Path) -> dict[int, list[Event]]:
    """Those of each half."""
    events: dict[int, list[Event]] = {}
    place = f"{file}, annotation"
    for number, listed in records(labels.annotations, _Annotation, place):
        try:
            half, seconds = parse_game_time(listed.game_time, f"{place} {number}")
            if not half:
                raise SpottingError(
                    f"{place} {number}: gameTime {listed.game_time!r} names no half"
                )
        except SpottingError as error:
            fault(error)
            continue
        at = seconds if listed.position is None else seconds_of(listed.position)
        notes = {"team": keyword(listed.team), "visibility": keyword(listed.visibility)}
        events.setdefault(half, []).append(Event(tidy(listed.label), at, notes))
    return events
