"""`spotting export`"""

import logging
from pathlib import Path
from typing import Literal

from omegaconf import DictConfig

from spotting.cli.dataset import Dataset
from spotting.cli.options import ORIGIN, plain
from spotting.errors import SpottingError, some
from spotting.export.e2e import write_e2e
from spotting.sampling.tracks import open_tracks
from spotting.settings import Settings, convert

log = logging.getLogger(__name__)


class Job(Settings, frozen=True):
    format: Literal["e2e"]
    output: str
    dataset: Dataset


def execute(config: DictConfig) -> None:
    job = convert(plain(config), Job, ORIGIN)
    dataset, output = job.dataset, Path(job.output)
    catalogs = dataset.read(dataset.splits)
    files = {name: output / f"{name}.json" for name in catalogs}
    if taken := [file for file in (*files.values(), output / "class.txt") if file.exists()]:
        raise SpottingError(f"Exporting would overwrite {some(taken)}: choose another output")
    tracks = {
        name: open_tracks(c, dataset.sampling, dataset.framing) for name, c in catalogs.items()
    }
    for name, catalog in catalogs.items():
        write_e2e(files[name], catalog, tracks[name])
        log.info(f"{files[name]}: {catalog.summary()}")
