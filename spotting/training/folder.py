"""The folder of a run."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
from filelock import FileLock, Timeout

from spotting.errors import SpottingError
from spotting.files import atomic

Row = dict[str, Any]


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

    @contextmanager
    def claim(self, *, resuming: bool) -> Iterator[None]:
        """Keep other runs out, and keep a new run from overwriting an old one."""
        self.path.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.path / ".lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise SpottingError(f"Another run is using {self.path}") from None
        try:
            if not resuming and (self.best.exists() or self.last.exists()):
                raise SpottingError(
                    f"{self.path} already holds a run. Choose another hydra.run.dir, "
                    f"or go on with it: resume={self.path}"
                )
            yield
        finally:
            lock.release()

    def write_history(self, rows: list[Row]) -> None:
        with atomic(self.path / "metrics.jsonl") as file:
            file.write(msgspec.json.Encoder().encode_lines(rows))
