"""`spotting export`"""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta
from omegaconf import DictConfig

from spotting.cli.dataset import Dataset
from spotting.cli.options import ORIGIN, plain
from spotting.errors import SpottingError, some
from spotting.export.e2e import write_e2e, write_e2e_events, write_e2e_scores
from spotting.export.osl import write_osl_predictions
from spotting.export.predictions import CANDIDATES, PREDICTIONS
from spotting.export.soccernet import write_submission
from spotting.sampling.tracks import open_tracks
from spotting.scoring.files import read_predictions
from spotting.scoring.listing import Listing
from spotting.scoring.suppression import WINDOWS, Rule
from spotting.settings import Count, Settings, convert

log = logging.getLogger(__name__)


class Job(Settings, frozen=True):
    format: Literal["e2e", "osl", "soccernet", "onnx"]
    output: str
    predictions: str | None
    checkpoint: str | None
    trust: bool
    nms: Rule
    window: Count | None
    head: str
    split: Annotated[str, Meta(pattern=r"^[\w-]+$")]
    dataset: Dataset | None = None


def execute(config: DictConfig) -> None:
    job = convert(plain(config), Job, ORIGIN)
    if job.format == "onnx":
        _export_model(job, Path(job.output))
    elif job.checkpoint:
        raise SpottingError("A checkpoint is exported with format=onnx")
    elif job.predictions:
        _export_predictions(job, Path(job.predictions), Path(job.output))
    elif job.format != "e2e":
        raise SpottingError(f"format={job.format} is for predictions: give predictions=...")
    elif job.dataset:
        _export_annotations(job.dataset, Path(job.output))
    else:
        raise SpottingError("Please give predictions=..., or dataset=... for its annotations")


def _export_model(job: Job, output: Path) -> None:
    # Imported this late, because the other formats need no torch.
    from spotting.export.onnx import write_onnx
    from spotting.spotter import load

    if not job.checkpoint:
        raise SpottingError("format=onnx is for a model: give checkpoint=...")
    file = _file(output, "model.onnx", ".onnx")
    write_onnx(file, spotter := load(job.checkpoint, device="cpu", trust=job.trust))
    log.info(f"{file}: scores windows of {spotter.card.clip_length} frames")


def _export_annotations(dataset: Dataset, output: Path) -> None:
    catalogs = dataset.read(dataset.splits)
    files = {name: output / f"{name}.json" for name in catalogs}
    _keep([*files.values(), output / "class.txt"])
    tracks = {
        name: open_tracks(c, dataset.sampling, dataset.framing) for name, c in catalogs.items()
    }
    for name, catalog in catalogs.items():
        write_e2e(files[name], catalog, tracks[name])
        log.info(f"{files[name]}: {catalog.summary()}")


def _export_predictions(job: Job, source: Path, output: Path) -> None:
    if job.format == "soccernet":
        files = [_file(output, "submission.zip", ".zip")]
        write_submission(files[0], listings := _read(job, source))
    elif job.format == "osl":
        files = [_file(output, "predictions.osl.json", ".json", ".json.gz")]
        write_osl_predictions(files[0], listings := _read(job, source), job.head)
    else:
        if job.split == "val" and (source / "val" / PREDICTIONS).is_file():
            source /= "val"  # of a run
        stem, candidates = f"pred-{job.split}.0", source / CANDIDATES
        files = [_file(output, f"{stem}.recall.json.gz", ".json", ".json.gz")]
        # E2E-Spot's files come before suppression, which its scorer applies.
        listings = _read(job, candidates if candidates.is_file() else source)
        if files[0] != output and (source / "scores").is_dir():
            files += [output / f"{stem}.json", output / f"{stem}.score.json.gz"]
            _keep(files)
            write_e2e_scores(files[1], files[2], listings, source)
        write_e2e_events(files[0], listings)
    events = sum(len(listing.labels) for listing in listings)
    log.info(f"{some(files)}: {len(listings)} videos, {events} events")


def _read(job: Job, source: Path) -> list[Listing]:
    if not (listings := read_predictions(source)):
        raise SpottingError(f"{source} holds no video")
    window = WINDOWS[job.nms] if job.window is None else job.window
    grid = job.dataset.grid if job.dataset else None
    return [listing.suppressed(job.nms, window, grid) for listing in listings]


def _file(output: Path, name: str, *endings: str) -> Path:
    """`output` itself if it ends as the format does, and else `name` in that folder."""
    file = output if output.name.lower().endswith(endings) else output / name
    _keep([file])
    return file


def _keep(files: Iterable[Path]) -> None:
    if taken := [file for file in files if file.exists() or file.is_symlink()]:
        raise SpottingError(f"Exporting would overwrite {some(taken)}: choose another output")
