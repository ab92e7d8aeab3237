"""An output folder, which grows from run to run and loses nothing.

A video is finished once its file of scores is there, which also records their `Origin`. The tables
are made from those files. Whatever a run would replace by something else moves to `earlier/`.
"""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import NamedTuple, TypeVar
from zipfile import BadZipFile

import msgspec
import numpy as np
from filelock import FileLock, Timeout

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
from spotting.export.subtitles import subtitle_file
from spotting.files import write_json
from spotting.inference.origin import Origin
from spotting.scoring.prediction import Decision, Head, Prediction

log = logging.getLogger(__name__)

DECISION = "decision.json"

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
        outdated = set(self._listed) - set(self._finished)
        for origin in origins:
            name = self._name_for(origin, taken)
            taken.add(name)
            names.append(name)
            earlier = self._finished.get(name)
            if earlier and earlier.origin.gives_same_scores(_renamed(origin, name)):
                if earlier.origin.path != origin.path:
                    moved = replace(earlier.prediction, path=Path(origin.path))
                    self.add(_renamed(origin, name), moved)
            elif earlier or scores_file(self.folder, name).exists():
                self._finished.pop(name, None)
                outdated.add(name)
        self._set_aside(outdated)
        write_json(self.folder / DECISION, self._card.decision)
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

    def _name_for(self, origin: Origin, taken: set[str]) -> str:
        """Its own, unless another file has that."""
        name = origin.video
        for number in count(2):
            holder = self._finished.get(name)
            if holder and (holder.origin.path == origin.path or _has_moved(holder.origin, origin)):
                break
            if not holder and (name == origin.video or name not in taken):
                break
            name = f"{origin.video} ({number})"
        return name

    def _set_aside(self, outdated: set[str]) -> None:
        """The scores of `outdated` videos, and all that no longer follows from scores."""
        folder = self.folder
        is_same = _read_json(folder / DECISION, Decision) == self._card.decision
        if is_same and not outdated:
            return
        paths = [folder / name for name in (*TABLES, DECISION)]
        for name in outdated if is_same else outdated | set(self._finished):
            clips = clip_folder(folder, name).glob("*.mp4")
            paths += [subtitle_file(folder, name), *filter(is_clip, clips)]
        paths += [scores_file(folder, name) for name in outdated]
        if paths := [path for path in paths if path.exists()]:
            homes = (folder / "earlier" / str(number) for number in count(1))
            home = next(home for home in homes if not home.exists())
            for path in paths:
                (moved := home / path.relative_to(folder)).parent.mkdir(parents=True, exist_ok=True)
                path.rename(moved)
            log.info(f"Results from other settings or footage have moved to {home}")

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
    if (folder / "last.pt").exists():
        raise SpottingError(f"output={folder} is a run, whose test predictions would be lost")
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


def is_clip(path: Path) -> bool:
    return bool(CLIP_NAME.fullmatch(path.name))


def _renamed(origin: Origin, name: str) -> Origin:
    return msgspec.structs.replace(origin, video=name)


def _has_moved(earlier: Origin, now: Origin) -> bool:
    return earlier.content == now.content and not Path(earlier.path).exists()


def _listed(file: Path) -> list[str]:
    return [each.video for each in _read_json(file, list[_Listed]) or ()]


def _read_json(file: Path, kind: type[T]) -> T | None:
    try:
        return msgspec.json.decode(file.read_bytes(), type=kind)
    except (OSError, msgspec.DecodeError):
        return None
