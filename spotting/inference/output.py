"""An output folder, which grows from run to run and loses nothing.

A video is finished once its file of scores is there, which also records their `Origin`. The tables
are made from those files. Whatever a run would replace by something else moves to `earlier/`.
"""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple, TypeVar
from zipfile import BadZipFile

import msgspec
import numpy as np
from filelock import FileLock, Timeout

from spotting.annotations import Entry
from spotting.checkpoint import Card
from spotting.errors import SpottingError
from spotting.export.clips import CLIP_NAME, clip_folder
from spotting.export.predictions import (
    PREDICTIONS,
    TABLES,
    scores_file,
    write_scores,
    write_tables,
)
from spotting.export.subtitles import HEADER, cues, subtitle_file
from spotting.files import atomic, fingerprint, write_json
from spotting.inference.origin import Origin
from spotting.scoring.prediction import Decision, Head, Prediction

log = logging.getLogger(__name__)

DECISION, WRITTEN = "decision.json", ".written.json"

T = TypeVar("T")


class _Finished(NamedTuple):
    origin: Origin
    prediction: Prediction


class _Listed(msgspec.Struct):
    video: str


class Output:
    """The results in `folder` that came from the weights and settings called `model`."""

    def __init__(self, folder: Path, card: Card, model: str) -> None:
        self.folder, self._card, self._model = folder, card, model
        files = sorted((folder / "scores").rglob("*.npz"))
        self._finished = {each.origin.video: each for each in map(self._read, files) if each}
        self._listed = _listed(folder / PREDICTIONS)

    def __getitem__(self, name: str) -> Prediction:
        return self._finished[name].prediction

    def __contains__(self, name: str) -> bool:
        return name in self._finished

    def admit(self, origins: Sequence[Origin]) -> list[str]:
        """Make room for these videos, and return the name under which each goes here."""
        names, taken = [], {origin.video for origin in origins}
        for origin in origins:
            names.append(self._name_for(origin, taken))
            taken.add(names[-1])
        places = {each.origin.place: each for each in self._finished.values()}
        outdated, carried = set(self._listed) - set(self._finished), []
        for origin in map(_renamed, origins, names):
            own = self._finished.get(origin.video)
            twin = own if own and own.origin.place == origin.place else places.get(origin.place)
            same = [x for x in (own, twin) if x and x.origin.gives_same_scores(origin)]
            if twin and twin.origin.video not in taken:  # or the tables would list it twice
                outdated.add(twin.origin.video)
            if not (same and same[0] is own) and scores_file(self.folder, origin.video).exists():
                outdated.add(origin.video)
            if same and same[0].origin != origin:
                found = replace(same[0].prediction, name=origin.video, path=Path(origin.path))
                carried.append((origin, found))
        self._set_aside(outdated)
        write_json(self.folder / DECISION, self._card.decision)
        for origin, found in carried:
            self.add(origin, found)
        return names

    def add(self, origin: Origin, prediction: Prediction) -> None:
        write_scores(self.folder, prediction, origin=np.array(msgspec.json.encode(origin)))
        self._finished[origin.video] = _Finished(origin, prediction)

    def write_tables(self, names: Sequence[str]) -> None:
        """Of every finished video: those of other runs, and then `names`."""
        own = dict.fromkeys(names)
        others = (name for name in [*self._listed, *self._finished] if name not in own)
        if order := [name for name in dict.fromkeys(others) | own if name in self]:
            write_tables(self.folder, [self[name] for name in order])
            write_json(self.folder / WRITTEN, self._fingerprints())

    def write_subtitles(self, name: str) -> None:
        file, text = subtitle_file(self.folder, name), (HEADER + cues(self[name].events)).encode()
        if file.exists() and file.read_bytes() != text:  # the user has edited it
            self._move([file])
        with atomic(file) as stream:
            stream.write(text)

    def _name_for(self, origin: Origin, taken: set[str]) -> str:
        """Its own, unless another file has that."""
        name = origin.video
        for number in count(2):
            holder = self._finished.get(name)
            if holder and holder.origin.place[0] == origin.place[0]:
                break
            if holder and holder.origin.has_moved_to(origin):
                break
            if not holder and (name == origin.video or name not in taken):
                break
            name = f"{origin.video} ({number})"
        return name

    def _set_aside(self, outdated: set[str]) -> None:
        """The scores of `outdated` videos, and all that no longer follows from scores."""
        folder = self.folder
        is_same = _read_json(folder / DECISION, Decision) == self._card.decision
        written = _read_json(folder / WRITTEN, dict[str, str]) or {}
        if is_same and not outdated and self._fingerprints().items() <= written.items():
            return
        paths = [folder / name for name in (*TABLES, DECISION, WRITTEN)]
        for name in outdated if is_same else outdated | set(self._finished):
            clips = clip_folder(folder, name).glob("*.mp4")
            paths += [subtitle_file(folder, name), *filter(is_clip, clips)]
        paths += [scores_file(folder, name) for name in outdated]
        self._move([path for path in paths if path.exists()])
        for name in outdated:
            self._finished.pop(name, None)

    def _move(self, paths: Sequence[Path]) -> None:
        for path in paths:
            moved = self._earlier / path.relative_to(self.folder)
            moved.parent.mkdir(parents=True, exist_ok=True)
            path.rename(moved)

    @cached_property
    def _earlier(self) -> Path:
        homes = (self.folder / "earlier" / str(number) for number in count(1))
        home = next(home for home in homes if not home.exists())
        log.info(f"What this run replaces moves to {home}")
        return home

    def _fingerprints(self) -> dict[str, str]:
        """They differ from those in `WRITTEN` once the user has edited a table."""
        return {name: fingerprint(f) for name in TABLES if (f := self.folder / name).exists()}

    def _read(self, file: Path) -> _Finished | None:
        card = self._card
        try:
            with np.load(file) as arrays:
                origin = msgspec.json.decode(arrays["origin"].item(), type=Origin)
                if origin.model != self._model or file != scores_file(self.folder, origin.video):
                    return None
                heads = {h: Head(labels, arrays[f"{h}_scores"]) for h, labels in card.heads.items()}
                scores = arrays["scores"]
        except (OSError, ValueError, KeyError, EOFError, BadZipFile, msgspec.DecodeError):
            return None
        timeline, path = origin.sampling.timeline(), Path(origin.path)
        found = Prediction(origin.video, card.classes, timeline, card.decision, scores, heads, path)
        return _Finished(origin, found)


@contextmanager
def claim(folder: Path) -> Iterator[None]:
    """The folder for this process alone."""
    refuse_run(folder)
    is_ours = _listed(folder / PREDICTIONS) or (folder / DECISION).exists()
    if not is_ours and (taken := [name for name in TABLES if (folder / name).exists()]):
        raise SpottingError(f"{folder / taken[0]} would be overwritten: choose another output")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock").acquire(timeout=0)
    except Timeout:
        raise SpottingError(f"Another process is writing to output={folder}") from None
    with lock:
        yield


def refuse_run(folder: Path) -> None:
    def is_run(path: Path) -> bool:
        return (path / "last.pt").exists() or (path / "metrics.jsonl").exists()

    if is_run(folder):
        raise SpottingError(f"output={folder} is a run, whose test predictions would be lost")
    if folder.name == "val" and is_run(folder.parent):
        raise SpottingError(f"output={folder} holds the validation predictions of a run")


def is_earlier_clip(entry: Entry) -> bool:
    """Whether it was found by searching a folder within which an output lies."""
    searched = islice(entry.path.parents, entry.name.count("/"))
    homes = (folder.parent for folder in searched if folder.name == "clips")
    return is_clip(entry.path) and any((home / DECISION).exists() for home in homes)


def is_clip(path: Path) -> bool:
    return bool(CLIP_NAME.fullmatch(path.name))


def _renamed(origin: Origin, name: str) -> Origin:
    return msgspec.structs.replace(origin, video=name)


def _listed(file: Path) -> list[str]:
    return [each.video for each in _read_json(file, list[_Listed]) or ()]


def _read_json(file: Path, kind: type[T]) -> T | None:
    try:
        return msgspec.json.decode(file.read_bytes(), type=kind)
    except (OSError, msgspec.DecodeError):
        return None
