"""Weights & Biases. No other module imports it, and it is imported only when asked for."""

import logging
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, Literal

from spotting.errors import SpottingError
from spotting.settings import Settings

log = logging.getLogger(__name__)

EXAMPLES = 500
PATIENCE = 30  # seconds for which to wait on the network at the start


class WandbSettings(Settings, frozen=True):
    project: str
    entity: str | None
    group: str | None
    tags: tuple[str, ...]
    mode: Literal["online", "offline"]


class Tracker:
    """Without a W&B run, it does nothing."""

    def __init__(self, run: Any = None) -> None:
        self._run = run

    def epoch(self, row: dict[str, Any]) -> None:
        if self._run:
            self._run.log(row)

    def test(self, metrics: dict[str, Any], examples: Iterator[Sequence[str]]) -> None:
        """`examples` are a header, and then rows."""
        if not self._run:
            return
        from wandb import Table

        self._run.summary.update({f"test_{k}": v for k, v in metrics.get("test", {}).items()})
        header, *shown = map(list, islice(examples, 1 + EXAMPLES))
        tables = {"examples": Table(list(header), shown)}
        if columns := metrics.get("per_class"):
            names = dict.fromkeys(name for column in columns.values() for name in column)
            rows = [[name, *(column.get(name) for column in columns.values())] for name in names]
            tables["per_class"] = Table(["class", *columns], rows)
        self._run.log(tables)


@contextmanager
def track(
    settings: WandbSettings | None, folder: Path, config: dict[str, Any]
) -> Iterator[Tracker]:
    """The client sends from a process of its own, and keeps trying while the network is away."""
    if settings is None:
        yield Tracker()
        return
    run = _start(settings, folder, config)
    run.define_metric("*", step_metric="epoch")
    status = 1
    try:
        yield Tracker(run)
        status = 0
    finally:
        run.finish(exit_code=status)


def _start(settings: WandbSettings, folder: Path, config: dict[str, Any]) -> Any:
    import wandb

    if not (saved := folder / "wandb_id").exists():
        saved.write_text(uuid.uuid4().hex[:12])
    options: dict[str, Any] = {
        "id": saved.read_text(),
        "dir": folder,
        "name": "/".join(folder.parts[-2:]),
        "config": config,
        "project": settings.project,
        "entity": settings.entity,
        "group": settings.group,
        "tags": settings.tags,
        "settings": wandb.Settings(init_timeout=PATIENCE, console="off"),
    }
    if settings.mode == "online":
        try:
            return wandb.init(mode="online", resume="allow", **options)
        except wandb.errors.UsageError as error:
            raise SpottingError(f"Weights & Biases: {error} Or pass logger.mode=offline.") from None
        except wandb.Error as error:
            log.warning(f"Logging offline, for `wandb sync` to send later, because of: {error}")
    return wandb.init(mode="offline", **options)
