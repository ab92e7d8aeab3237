"""Another model's outputs, for a student to imitate."""

import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from spotting.annotations.vocabulary import IGNORE
from spotting.errors import SpottingError, some
from spotting.sampling.regions import Region
from spotting.sampling.scenes import SLACK
from spotting.settings import Amount, Rate, Settings


class TeacherSettings(Settings, frozen=True):
    file: str | None
    array: str
    holds: Literal["logits", "probabilities", "features"]
    key: Literal["id", "history"]
    weight: Amount
    temperature: Rate


class Teacher:
    """An `.npz` file of `ids` and outputs [ids, ..., width]. Axes between are several teachers."""

    def __init__(self, settings: TeacherSettings) -> None:
        self.settings, self.path = settings, Path(settings.file or "").expanduser()
        try:
            with np.load(self.path) as file:
                ids, self.outputs = _array(file, "ids"), _array(file, settings.array)
                self._classes = _classes(file, settings.array)
        except (OSError, ValueError, TypeError, EOFError, zipfile.BadZipFile) as error:
            raise SpottingError(f"Cannot read the teacher {self.path}: {error}") from None
        numeric = self.outputs.dtype.kind in "fiu" and np.isfinite(self.outputs).all()
        if ids.ndim != 1 or self.outputs.ndim < 2 or len(ids) != len(self.outputs) or not numeric:
            raise SpottingError(f"{self.path} must hold a row of finite numbers for each id")
        if settings.holds == "probabilities" and (self.outputs < 0).any():
            raise SpottingError(f"{self.path} has negative outputs: set task.teacher.holds=logits")
        self._rows = {str(name): row for row, name in enumerate(ids)}
        self.width: int = self.outputs.shape[-1]

    def order_as(self, classes: Sequence[str]) -> None:
        """Only a file that names its classes can be put in order."""
        theirs = {name: number for number, name in enumerate(self._classes)}
        if theirs and (odd := theirs.keys() ^ set(classes)):
            raise SpottingError(
                f"{self.path} and this run differ in the classes {some(sorted(odd))}"
            )
        if theirs and self._classes != list(classes):
            self.outputs = self.outputs[..., [theirs[name] for name in classes]]

    def of(self, region: Region) -> NDArray | None:
        """As the file has them, or None if it has none for this region."""
        row = self._rows.get(region.id if self.settings.key == "id" else history(region))
        return None if row is None else self.outputs[row]

    def target(self, region: Region) -> NDArray | None:
        """The mean of the teachers' features, or of their softened probabilities."""
        if (outputs := self.of(region)) is None:
            return None
        outputs = outputs.reshape(-1, self.width).astype(np.float64)
        if self.settings.holds != "features":
            logs = outputs if self.settings.holds == "logits" else np.log(outputs.clip(1e-30))
            outputs = np.exp((logs - logs.max(1, keepdims=True)) / self.settings.temperature)
            outputs /= outputs.sum(1, keepdims=True)
        return outputs.mean(0)


def history(region: Region) -> str:
    """The main classes of what began before its cut-off, without repeats in a row: `3 0 7`."""
    scene = region.scene
    order = scene.spans[:, 0].argsort(kind="stable")
    labels = scene.labels[order[scene.spans[order, 0] < region.end - SLACK], 0]
    labels = labels[labels != IGNORE]
    return " ".join(map(str, labels[np.diff(labels, prepend=IGNORE) != 0]))


def _classes(file: Mapping[str, NDArray], array: str) -> list[str]:
    """As our own `scores.npz` names them, with the main head first."""
    keys = [key for key in file if key.startswith("classes/")]
    if array != "outputs":
        keys = [key for key in keys if key == array.replace("outputs/", "classes/", 1)]
    return file[keys[0]].astype(str).tolist() if keys else []


def _array(file: Mapping[str, NDArray], name: str) -> NDArray:
    if name not in file:
        raise ValueError(f"it has no array {name!r}, only {some(file)}")
    return file[name]
