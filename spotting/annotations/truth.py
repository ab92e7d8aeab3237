"""The labels that predictions are scored against, in whatever format they come."""

import logging
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from spotting.annotations.catalog import Catalog, Entry
from spotting.annotations.csv import EVENTS, SHARES, read_csv, split_table
from spotting.annotations.events import SPLITS, is_table, read_events
from spotting.annotations.fields import Part
from spotting.annotations.games import game_files, holds_games
from spotting.annotations.loose import media_folders, parse_any
from spotting.annotations.soccernet import official_games, official_splits, parse_game
from spotting.errors import SpottingError, some
from spotting.files import read_json

log = logging.getLogger(__name__)


def read_truth(
    path: Path,
    *,
    head: str | None = None,
    edition: str | None = None,
    split: str | None = None,
    reader: Mapping[str, Any] | None = None,
    unset: Collection[str] = (),
) -> Catalog:
    """An annotation file, or a SoccerNet zip or folder: all of it, or the videos of `split`.

    `reader` has the options with which a data set splits a table by lot, and `unset` the splits
    that it does without.
    """
    if is_table(path):
        return _table(path, split, reader or {}, unset)
    if not holds_games(path):
        if split:
            raise SpottingError(f"split={split} picks from a table, zip or folder, not from {path}")
        data = read_json(path)
        if isinstance(data, dict) and "annotations" in data:
            return parse_game(data, path, both_halves=True)
        return parse_any(data, path, head=head)

    pattern = f"Labels-{edition or '*'}.json"
    files = [found for found in game_files(path, pattern) if _edition(found[1])]
    if not files:
        raise SpottingError(f"{path} holds no {pattern}. Other labels are given as a file.")
    if len(editions := sorted({_edition(file) for _, file, _ in files})) > 1:
        raise SpottingError(f"{path} holds labels of {some(editions)}: choose with dataset=NAME")
    games: dict[str, tuple[Entry, ...]] = {}
    for game, file, data in files:
        entries = parse_game(data, file, game, both_halves=True).entries
        if games.setdefault(entries[0].name.rpartition("/")[0], entries) is not entries:
            raise SpottingError(f"{file} is the second file of labels for its game")
    chosen = _choose(list(games), editions[0], split, path)
    return Catalog((), tuple(entry for game in chosen for entry in games[game]))


def _table(
    file: Path, split: str | None, reader: Mapping[str, Any], unset: Collection[str]
) -> Catalog:
    """A split of a data set's table is the one that training took, given the tables beside it."""
    if split and split not in SPLITS:
        raise SpottingError(f"split={split} is none of train, val and test")
    if not split or SPLITS.get(file.name.partition(".")[0].lower()) == SPLITS[split]:
        return read_events(file, media_folders(file)).catalog
    name = SPLITS[split]
    names = [each for each in ("train", "val", "test") if each == name or each not in unset]
    shares, seed = reader.get("shares", SHARES), reader.get("seed", 0)
    if file.name != Path(reader.get("events", EVENTS)).name:
        return split_table(read_events(file, media_folders(file)), names, shares, seed)[name]
    tables = {each: [Part(f"{each}.csv")] for each in names}
    found = read_csv(file.parent, tables, events=file.name, shares=shares, seed=seed)
    return Catalog.merge(found[name])


def _edition(file: Path) -> str:
    """Nothing for the labels of other tasks, which lie in the same folders."""
    name = file.stem.removeprefix("Labels-")
    return name if name in official_splits() else ""


def _choose(games: list[str], edition: str, split: str | None, path: Path) -> list[str]:
    if not split:
        splits = official_splits()[edition]
        if len(touched := [name for name in splits if set(splits[name]) & set(games)]) > 1:
            raise SpottingError(f"{path} holds games of {some(touched)}: choose with split=NAME")
        return games
    wanted = official_games(edition, {"val": "valid"}.get(split, split))
    present = [game for game in wanted if game in games]
    if not present:
        raise SpottingError(f"{path} holds no game of the {split} split, such as {wanted[0]!r}")
    if len(present) < len(wanted):
        log.warning(f"Only {len(present)} of the {len(wanted)} {split} games are in {path}")
    return present
