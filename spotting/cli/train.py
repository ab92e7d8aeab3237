"""`spotting train`"""

import logging
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import yaml
from hydra import compose, initialize_config_dir
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from spotting.cli.console import log_to_console, log_to_file
from spotting.cli.dataset import Dataset
from spotting.cli.main import CONF
from spotting.cli.options import ORIGIN, plain
from spotting.devices import choose_device
from spotting.engine.team import launch, own_rank, world_size
from spotting.errors import SpottingError, some
from spotting.files import atomic
from spotting.settings import Positive, convert
from spotting.training.folder import RunFolder
from spotting.training.recipe import Recipe
from spotting.training.run import train
from spotting.training.splits import Splits

log = logging.getLogger(__name__)

# What may differ when a run goes on: where it runs, not what it learns.
MACHINE_KEYS = ("device", "devices", "dataset.root", "source.workers", "source.pipelines")


class Job(Recipe, frozen=True):
    dataset: Dataset
    devices: Positive
    resume: str | None


def execute(config: DictConfig) -> float | None:
    """Returns the best validation mAP, which is what a sweeper should optimise."""
    log_to_console(quiet=own_rank() > 0)
    folder = RunFolder(Path(HydraConfig.get().runtime.output_dir))
    try:
        options = plain(config)
        if options["resume"]:
            options = _resumed(options, folder)
        job = convert(options, Job, ORIGIN)
        if world_size() == 1:
            choose_device(job.device, job.devices - 1)
        catalogs = job.dataset.read(("train", "val", "test"))
        splits = Splits.open(catalogs, job.dataset.sampling, job.dataset.framing)
    except SpottingError:
        with suppress(OSError):
            folder.path.rmdir()  # Hydra made it, and it is empty
        raise

    with ExitStack() as stack:
        if own_rank() == 0:
            stack.enter_context(folder.claim(resuming=bool(job.resume)))
            options["dataset"]["root"] = str(Path(job.dataset.root).expanduser().absolute())
            with atomic(folder.config) as file:
                yaml.safe_dump(options | {"resume": None}, file, encoding="utf-8", sort_keys=False)
        metrics = launch(job.devices, _train_rank, job, splits, folder)
    log.info(f"The run is in {folder.path}")
    return metrics["val"].get("mAP")


def compose_job(*overrides: str) -> Job:
    """The settings that a command line would give, without running it."""
    with initialize_config_dir(str(CONF), version_base="1.3"):
        return convert(plain(compose("train", list(overrides))), Job, ORIGIN)


def _train_rank(job: Job, splits: Splits, folder: RunFolder) -> dict[str, Any]:
    log_to_console(quiet=own_rank() > 0)
    with log_to_file(folder.path / "train.log"):
        return train(job, splits, folder)


def _resumed(given: dict[str, Any], folder: RunFolder) -> dict[str, Any]:
    """The run's own config, with the machine's settings as they are given now."""
    if not folder.config.is_file():
        raise SpottingError(f"resume={given['resume']} is not a run: it has no config.yaml")
    options = yaml.safe_load(folder.config.read_bytes()) | {"resume": given["resume"]}
    changed = {line.partition("=")[0].lstrip("+~") for line in HydraConfig.get().overrides.task}
    if fixed := changed - {"resume", *MACHINE_KEYS}:
        raise SpottingError(
            f"A run goes on with its own settings, so leave out {some(sorted(fixed))}"
        )
    for key in changed:
        group, _, name = key.rpartition(".")
        (options[group] if group else options)[name] = (given[group] if group else given)[name]
    return options
