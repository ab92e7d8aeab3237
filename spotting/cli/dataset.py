"""A data set's config, turned into catalogs."""

import inspect
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from hydra.utils import get_method

from spotting.annotations import Catalog, Entry
from spotting.annotations.catalog import common_classes, occurring_labels
from spotting.annotations.classes import speller
from spotting.annotations.faults import fault
from spotting.annotations.fields import Part
from spotting.errors import SpottingError, some
from spotting.sampling.framing import Framing
from spotting.sampling.timeline import Sampling
from spotting.settings import Positive, Rate, Settings, convert


class Dataset(Settings, frozen=True):
    name: str
    root: str
    help: str
    reader: dict[str, Any]
    splits: dict[str, str | list[str | Part] | None]
    classes: tuple[str | int, ...] | None
    stride: Positive | None
    rate: Rate | None
    height: Positive | None
    width: Positive | None
    crop: Positive | None
    grid: Positive | None

    @property
    def sampling(self) -> Sampling:
        return Sampling(self.stride or 1, (self.rate,) if self.rate and not self.stride else ())

    @property
    def framing(self) -> Framing:
        if self.width and not self.height:
            raise SpottingError("dataset.width needs dataset.height too")
        return Framing(self.height, self.width, self.crop)

    @property
    def folder(self) -> Path:
        return Path(self.root).expanduser().absolute()

    def read(self, names: Iterable[str]) -> dict[str, Catalog]:
        """The splits of these names that are set, all with one list of classes."""
        names = [name for name in names if self.splits.get(name)]
        splits = self.parts(names)
        classes = self.classes_of(splits)
        return {
            name: Catalog.merge([part.with_classes(classes) for part in splits[name]])
            for name in names
            if splits[name]
        }

    def parts(self, names: Iterable[str]) -> dict[str, list[Catalog]]:
        """Each file of these splits as it stands. A reader that takes `splits` gives them all."""
        reader, options = self._reader()
        listed = {name: _listed(files) for name, files in self.splits.items() if files}
        if "splits" in inspect.signature(reader).parameters:
            with self._advising():
                return reader(self.folder, listed, **options)
            return {name: [] for name in listed}
        splits: dict[str, list[Catalog]] = {name: [] for name in names if name in listed}
        for name, catalogs in splits.items():
            for part in listed[name]:
                own = {"videos": [part.videos]} if part.videos else {}
                with self._advising(name):
                    catalogs.append(reader(self.folder, part.file, **options | own))
            if len(catalogs) == len(listed[name]) > 1:
                splits[name] = _told_apart(catalogs, listed[name])
        return splits

    def classes_of(self, splits: Mapping[str, list[Catalog]]) -> tuple[str, ...]:
        catalogs = [part for parts in splits.values() for part in parts]
        return self.chosen_classes(catalogs) or shared_classes(catalogs)

    def chosen_classes(self, catalogs: Sequence[Catalog]) -> tuple[str, ...]:
        """`classes`, spelled as the labels spell them."""
        if not self.classes:
            return ()
        return tuple(map(speller(sorted(occurring_labels(catalogs))), self.classes))

    @contextmanager
    def _advising(self, split: str = "train") -> Iterator[None]:
        try:
            yield
        except SpottingError as error:
            if not (self.folder.is_dir() and any(self.folder.iterdir())):
                raise SpottingError(
                    f"There is no data for dataset={self.name} in {self.folder}\n"
                    f"{self.help.strip()}\n"
                    f"Then pass dataset.root=DIR, or put it in $SPOTTING_DATA/{self.name}."
                ) from None
            advice = "" if split == "train" else f"\n(dataset.splits.{split} names that split.)"
            fault(SpottingError(f"{error}{advice}"))

    def _reader(self) -> tuple[Any, dict[str, Any]]:
        options = dict(self.reader)
        try:
            reader = get_method(options.pop("_target_", ""))
        except (ImportError, ValueError):
            raise SpottingError(f"dataset.reader names no function: {self.reader}") from None
        known = inspect.signature(reader).parameters
        for key, value in options.items():
            if key not in known:
                raise SpottingError(
                    f"dataset.reader has no option {key!r}, only {some(list(known)[2:])}"
                )
            if (kind := known[key].annotation) is not inspect.Parameter.empty:
                options[key] = convert(value, kind, f"dataset.reader.{key}")
        return reader, options


def _listed(files: str | list[str | Part]) -> list[Part]:
    listed = [files] if isinstance(files, str) else files
    return [Part(part) if isinstance(part, str) else part for part in listed]


def shared_classes(catalogs: list[Catalog]) -> tuple[str, ...]:
    """The classes that the files list, or else those that occur, in alphabetical order."""
    return common_classes(catalogs) or tuple(sorted(occurring_labels(catalogs)))


def _told_apart(catalogs: list[Catalog], parts: list[Part]) -> list[Catalog]:
    """Namesakes in the folders of several parts go by those folders too."""
    paths = defaultdict(set)
    for entry in (entry for catalog in catalogs for entry in catalog.entries):
        paths[entry.name].add(entry.path)

    def renamed(entry: Entry, part: Part) -> Entry:
        is_shared = part.videos and len(paths[entry.name]) > 1
        return replace(entry, name=f"{part.videos}/{entry.name}") if is_shared else entry

    return [
        replace(catalog, entries=tuple(renamed(entry, part) for entry in catalog.entries))
        for catalog, part in zip(catalogs, parts, strict=True)
    ]
