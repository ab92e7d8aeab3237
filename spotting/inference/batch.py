"""Many videos into one output folder, past those that are broken or finished."""

import logging
import os
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import msgspec

from spotting.annotations import Catalog
from spotting.ensemble import Ensemble, Views
from spotting.errors import SpottingError, some
from spotting.export.clips import write_clips
from spotting.inference.origin import Origin, model_key
from spotting.inference.output import Output, claim, is_clip, is_earlier_clip
from spotting.scoring.prediction import Prediction
from spotting.sources.settings import DecodeSettings
from spotting.sources.videos import Videos
from spotting.video import Footage

log = logging.getLogger(__name__)


class Extras(NamedTuple):
    subtitles: bool
    clip_seconds: float | None  # None for no clips


class Batch:
    def __init__(self, ensemble: Ensemble, folder: Path, extras: Extras) -> None:
        self._ensemble, self._folder, self._extras = ensemble, folder, extras
        self._failures: dict[str, Exception] = {}
        self._total = 0

    def run(self, catalog: Catalog, decoding: DecodeSettings) -> list[Prediction]:
        """The predictions of the videos that could be read. `check` then tells of the others."""
        videos = self._open(self._without_clips(catalog))
        if not videos:
            self.check()
        for views in videos:
            self._ensemble.check(views)
        model = model_key(self._ensemble)
        with claim(self._folder):
            output = Output(self._folder, self._ensemble.lead.card, model)
            origins = [Origin.of(views[0], model) for views in videos]
            names = output.admit(origins)
            named = {
                name: (msgspec.structs.replace(origin, video=name), _renamed(views, name))
                for name, origin, views in zip(names, origins, videos, strict=True)
            }
            try:
                self._predict({n: v for n, v in named.items() if n not in output}, output, decoding)
            finally:
                output.write_tables(names)
            finished = [name for name in names if name in output]
            for name in finished:
                self._write_extras(output, name, named[name][1][0].footage)
            return [output[name] for name in finished]

    def check(self) -> None:
        if self._failures and self._total == 1:
            raise SpottingError(*self._failures.values())
        if self._failures:
            raise SpottingError(
                f"{len(self._failures)} of {self._total} videos failed: {some(self._failures)}. "
                f"The first: {next(iter(self._failures.values()))}"
            )

    def _without_clips(self, catalog: Catalog) -> Catalog:
        """This output folder, or another, may lie within the input folder."""
        folder = self._folder.resolve()
        entries = tuple(
            entry
            for entry in catalog.entries
            if not (is_clip(entry.path) and entry.path.resolve().is_relative_to(folder))
            and not is_earlier_clip(entry)
        )
        if not entries:
            raise SpottingError("The input holds no video, other than clips of an output")
        self._total = len(entries)
        return replace(catalog, entries=entries)

    def _open(self, catalog: Catalog) -> list[Views]:
        """All at once, or else by halves: a video that has been scanned opens from the cache."""
        entries = catalog.entries
        try:
            for entry in entries:
                _check_spelling(entry.path)
            return self._ensemble.open(catalog)
        except (SpottingError, OSError) as error:
            if len(entries) == 1:
                missing = SpottingError(f"There is no video at {entries[0].path}")
                self._fail(entries[0].name, error if os.path.exists(entries[0].path) else missing)  # noqa: PTH110
                return []
        halves = entries[: len(entries) // 2], entries[len(entries) // 2 :]
        return [views for half in halves for views in self._open(replace(catalog, entries=half))]

    def _predict(
        self, videos: dict[str, tuple[Origin, Views]], output: Output, decoding: DecodeSettings
    ) -> None:
        if skipped := self._total - len(self._failures) - len(videos):
            log.info(f"Skipping {skipped} of {self._total} videos, which are finished")
        if not videos:
            return
        with Videos(self._ensemble.lead.device, decoding) as source:
            self._ensemble.predict(
                [views for _, views in videos.values()],
                source,
                lambda prediction: output.add(videos[prediction.name][0], prediction),
                self._fail,
            )

    def _write_extras(self, output: Output, name: str, footage: Footage) -> None:
        subtitles, clip_seconds = self._extras
        if not footage.clock.timed and (subtitles or clip_seconds):
            log.warning(f"Subtitles and clips need the frame rate, in {footage.path / 'fps.txt'}")
            return
        try:
            if subtitles:
                output.write_subtitles(name)
            if clip_seconds:
                write_clips(self._folder, output[name], footage, clip_seconds)
        except (SpottingError, OSError) as error:
            self._fail(name, error)

    def _fail(self, name: str, error: Exception) -> None:
        if name not in self._failures and self._total > 1:
            log.warning(f"Going on without {name!r}: {error}")
        # Without its traceback, which would keep decoded frames in memory.
        self._failures.setdefault(name, SpottingError(str(error)))


def _renamed(views: Views, name: str) -> Views:
    if name != views[0].name:
        log.info(f"{views[0].footage.path} is listed as {name!r}: another video has its name")
    return tuple(replace(track, name=name) for track in views)


def _check_spelling(path: Path) -> None:
    """JSON could not hold such a name, and all results would go unwritten with it."""
    try:
        str(path.absolute()).encode()
    except UnicodeEncodeError:
        raise SpottingError(f"The name of {str(path)!r} is not UTF-8: rename it") from None
