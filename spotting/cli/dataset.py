"""A data set's config, turned into catalogs."""

import inspect
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from hydra.utils import get_method

from spotting.annotations import Catalog
from spotting.annotations.catalog import common_classes
from spotting.errors import SpottingError, some
from spotting.sampling.framing import Framing
from spotting.sampling.timeline import Sampling
from spotting.settings import Positive, Rate, Settings, convert


class Part(Settings, frozen=True):
    """One file of a split that has its own folder of videos."""

    file: str
    videos: str


class Dataset(Settings, frozen=True):
    name: str
    root: str
    help: str
    reader: dict[str, Any]
    splits: dict[str, str | list[str | Part] | None]
    classes: tuple[str, ...] | None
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

    def read(self, names: Iterable[str]) -> dict[str, Catalog]:
        """The splits of these names that are set, all with one list of classes."""
        splits = {name: self._parts(name) for name in names if self.splits.get(name)}
        classes = self.classes or shared_classes(
            [part for parts in splits.values() for part in parts]
        )
        return {
            name: Catalog.merge([part.with_classes(classes) for part in parts])
            for name, parts in splits.items()
        }

    def _parts(self, name: str) -> list[Catalog]:
        listed, root = self.splits[name], Path(self.root).expanduser().absolute()
        reader, options = self._reader()
        try:
            return [
                reader(root, part, **options)
                if isinstance(part, str)
                else reader(root, part.file, **options | {"videos": [part.videos]})
                for part in ([listed] if isinstance(listed, str) else listed or [])
            ]
        except SpottingError as error:
            if root.is_dir() and any(root.iterdir()):
                advice = "" if name == "train" else f"\n(dataset.splits.{name} names that split.)"
                raise SpottingError(f"{error}{advice}") from None
            raise SpottingError(
                f"There is no data for dataset={self.name} in {root}\n{self.help.strip()}\n"
                f"Then pass dataset.root=DIR, or put it in $SPOTTING_DATA/{self.name}."
            ) from None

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


def shared_classes(catalogs: list[Catalog]) -> tuple[str, ...]:
    """The classes that the files list, or else those that occur, in alphabetical order."""
    occurring = {label for catalog in catalogs for label in catalog.counts()}
    return common_classes(catalogs) or tuple(sorted(occurring))
