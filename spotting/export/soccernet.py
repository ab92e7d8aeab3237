"""Predictions as a submission to SoccerNet."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import msgspec

from spotting.annotations.games import half_of
from spotting.annotations.soccernet import official_splits
from spotting.errors import SpottingError, some
from spotting.files import atomic
from spotting.scoring.files import RESULTS
from spotting.scoring.listing import SIDES, Listing

log = logging.getLogger(__name__)


def write_submission(file: Path, listings: Sequence[Listing]) -> None:
    """Write a zip with a file for every game of the splits that the predictions belong to."""
    splits = [games for edition in official_splits().values() for games in edition.values()]
    official = {game for games in splits for game in games}
    games: dict[str, dict[int, Listing]] = {}
    for listing in listings:
        game, half = (listing.name, 1) if listing.name in official else _half(listing.name)
        if (other := games.setdefault(game, {}).setdefault(half, listing)) is not listing:
            raise SpottingError(f"{other.name!r} and {listing.name!r} are the same half")
    if unknown := [game for game in games if game not in official]:
        log.warning(f"These are not the <league>/<season>/<game> of any split: {some(unknown)}")
    # The official scorer fails on a game without a file.
    expected = [game for split in splits if games.keys() & split for game in split]
    if missed := [game for game in expected if game not in games]:
        log.warning(f"Games without predictions will count as missed: {some(missed, 2)}")
    with atomic(file) as stream, ZipFile(stream, "w", ZIP_DEFLATED) as archive:
        for game in sorted({*games, *missed}):
            halves = sorted(games.get(game, {}).items())
            results = [result for half, found in halves for result in _results(half, found)]
            content = {"UrlLocal": game, "predictions": results}
            archive.writestr(f"{game}/{RESULTS}", msgspec.json.encode(content))


def _half(name: str) -> tuple[str, int]:
    half = half_of(name)
    # Whoever unzips it must not be led out of their folder.
    if not half or {"", ".", ".."} & set(half[0].split("/")) or {":", "\0"} & set(half[0]):
        raise SpottingError(
            f"{name!r} is not a half of a game, such as '<league>/<season>/<game>/1'. "
            "Run inference on the folder that holds the leagues."
        )
    return half


def _results(half: int, listing: Listing) -> Iterator[dict[str, Any]]:
    listing, times = listing.in_time()
    columns = listing.labels, times, listing.scores, listing.sides
    for label, time, score, side in zip(*(column.tolist() for column in columns), strict=True):
        yield {
            "gameTime": f"{half} - {game_time(time)}",
            "label": listing.classes[label],
            "position": str(time),
            "half": str(half),
            "confidence": str(score),
        } | ({"team": SIDES[side]} if side >= 0 else {})


def game_time(milliseconds: int) -> str:
    minutes, seconds = divmod(milliseconds // 1000, 60)
    return f"{minutes:02}:{seconds:02}"
