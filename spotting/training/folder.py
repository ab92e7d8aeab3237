"""The folder of a run."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
from filelock import FileLock, Timeout

from spotting.checkpoint import Checkpoint
from spotting.errors import SpottingError
from spotting.export.labels import FILES
from spotting.export.predictions import TABLES
from spotting.files import atomic, remove_partial_files

Row = dict[str, Any]

WRITTEN = "config.yaml", "run.json", "curves.png", "scores", "val", "train", *TABLES, *FILES


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def config(self) -> Path:
        return self.path / "config.yaml"

    @property
    def best(self) -> Path:
        return self.path / "best.pt"

    @property
    def last(self) -> Path:
        return self.path / "last.pt"

    @property
    def metrics(self) -> Path:
        return self.path / "metrics.json"

    @property
    def history(self) -> Path:
        return self.path / "metrics.jsonl"

    @property
    def record(self) -> Path:
        return self.path / "run.json"

    @property
    def has_begun(self) -> bool:
        return self.last.exists() or self.best.exists() or self.has_results

    @property
    def has_results(self) -> bool:
        """They are written after `last.pt`, and stay where a user deletes the checkpoints."""
        return self.history.exists() or self.metrics.exists()

    def check_free(self) -> None:
        """A new run may share a folder with other files, but not take their place."""
        if self.record.is_file() and b'"spotting"' in self.record.read_bytes():
            return  # a run that was stopped before it saved
        if taken := [name for name in WRITTEN if (self.path / name).exists()]:
            raise SpottingError(
                f"The run would overwrite {self.path / taken[0]}: choose another hydra.run.dir"
            )

    @contextmanager
    def claim(self) -> Iterator[None]:
        """Keep other runs out, and clear away what a killed one left half written."""
        self.path.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.path / ".lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise SpottingError(f"Another run is using {self.path}") from None
        try:
            below = (self.path.glob(f"{name}/**/") for name in ("val", "scores"))
            for folder in chain([self.path], *below):
                remove_partial_files(folder)
            yield
        finally:
            lock.release()

    def save(self, checkpoint: Checkpoint, path: Path) -> None:
        try:
            checkpoint.save(path)
        except (OSError, RuntimeError) as error:  # torch turns some of the first into the second
            cause = getattr(error.__context__ or error, "strerror", None) or error
            raise SpottingError(
                f"Cannot write {path}: {cause}. The checkpoints from before are intact, "
                f"so make room and go on with resume={self.path}"
            ) from None

    def write_history(self, rows: list[Row]) -> None:
        with atomic(self.history) as file:
            file.write(msgspec.json.Encoder().encode_lines(rows))
