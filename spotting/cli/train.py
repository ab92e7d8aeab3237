"""`spotting train`"""

import gc
import logging
import math
import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

import torch
import yaml
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig

from spotting.cli.console import log_to_console, log_to_file
from spotting.cli.jobs import Job, job_of
from spotting.cli.launch import FAULTS
from spotting.cli.options import plain
from spotting.cli.sweep import STATUS, state_of, validation_score, write_status
from spotting.devices import choose_device
from spotting.engine.team import launch, own_rank, world_size
from spotting.errors import SpottingError, some
from spotting.files import atomic, read_yaml, write_json
from spotting.training.course import Course
from spotting.training.folder import RunFolder
from spotting.training.recipe import is_about_the_machine, learned_settings, with_files
from spotting.training.record import describe, differences
from spotting.training.run import train
from spotting.training.upgrade import upgraded
from spotting.trust import require_trust

log = logging.getLogger(__name__)


def execute(config: DictConfig) -> float | None:
    """Returns the best validation score, which is what a sweeper should optimise."""
    log_to_console(quiet=own_rank() > 0)
    folder = RunFolder(Path(HydraConfig.get().runtime.output_dir))
    try:
        return _run(config, folder)
    except Exception as error:
        if not _in_sweep():
            raise
        cause = error if isinstance(error, FAULTS) else traceback.format_exc()
        log.error(f"{folder.path} failed: {cause}")
        if not (folder.path / STATUS).exists():
            write_status(folder.path, "failed", list(HydraConfig.get().overrides.task), str(error))
        return -math.inf  # an exception would end the sweep
    finally:
        with suppress(OSError):
            folder.path.rmdir()  # Hydra made it; it stays if there is anything in it
        if _in_sweep():
            gc.collect()
            torch.cuda.empty_cache()


def _run(config: DictConfig, folder: RunFolder) -> float | None:
    options, leads = plain(config), own_rank() == 0
    if _in_sweep() and (logger := options.get("logger")):
        logger["group"] = logger["group"] or HydraConfig.get().sweep.dir
    if options["resume"]:
        options = _resumed(options, folder)
    elif leads:
        _check_room(options, folder)
    if leads and folder.has_results and not folder.last.exists():
        if _in_sweep() and folder.metrics.exists():
            return validation_score(folder.path)
        raise SpottingError(f"{folder.last} is gone, so this run cannot go on")
    # Outside a sweep, a job that cannot even start leaves nothing behind.
    prepared = None if _in_sweep() else _prepare(options)
    with _keeping_status(folder) if leads else nullcontext():
        job, course = prepared or _prepare(options)
        if _is_searched() and not course.tracks("val"):
            sys.exit("Error: A search compares validation scores, so it needs that split")
        if leads and not folder.has_begun:
            _write_record(options, course, folder)
        metrics = launch(job.devices, _train_rank, course, folder)
    log.info(f"The run is in {folder.path}")
    return metrics["val"].get(course.monitor)


def _check_room(options: dict[str, Any], folder: RunFolder) -> None:
    """Only the very same job may find a run there: a sweep or a scheduler starts it again."""
    if not folder.has_begun:
        return folder.check_free()
    if _in_sweep() or int(os.environ.get("SLURM_RESTART_COUNT", 0)):
        both = (with_files(each, Path.absolute) for each in (_saved_options(folder), options))
        if not (changed := differences(*map(learned_settings, both))):
            return None
        if _in_sweep():  # its table would take the old run for this job's
            sys.exit(f"Error: {folder.path} holds a run with other settings: {some(changed)}")
    raise SpottingError(
        f"{folder.path} already holds a run. Choose another hydra.run.dir, "
        f"or go on with it: resume={folder.path}"
    )


def _prepare(options: dict[str, Any]) -> tuple[Job, Course]:
    job = job_of(options)
    if world_size() == 1:
        choose_device(job.device, job.devices - 1)
    return job, job.course()


def _train_rank(course: Course, folder: RunFolder) -> dict[str, Any]:
    log_to_console(quiet=own_rank() > 0)
    with log_to_file(folder.path / "train.log"):
        return train(course, folder)


@contextmanager
def _keeping_status(folder: RunFolder) -> Iterator[None]:
    overrides = list(HydraConfig.get().overrides.task)
    with folder.claim():
        if folder.metrics.exists() and state_of(folder.path) == "finished":
            yield  # whatever happens now, it stays so
            return
        write_status(folder.path, "running", overrides)
        try:
            yield
        except BaseException as error:
            failed = isinstance(error, Exception)
            with suppress(OSError):  # the disk may be what failed
                state, cause = ("failed", str(error)) if failed else ("interrupted", None)
                write_status(folder.path, state, overrides, cause)
            if not failed:
                log.info(f"Stopped. Go on with resume={folder.path}")
            raise
        write_status(folder.path, "finished", overrides)


def _write_record(options: dict[str, Any], course: Course, folder: RunFolder) -> None:
    command = ["spotting", "train", *HydraConfig.get().overrides.task]
    record = describe(command, course.recipe.seed, course.digests())
    write_json(folder.record, record, indent=2)
    saved = with_files(options, Path.absolute) | {"resume": None, "trust": False}
    with atomic(folder.config) as file:
        yaml.safe_dump(saved, file, encoding="utf-8", sort_keys=False)


def _saved_options(folder: RunFolder) -> dict[str, Any]:
    if not (folder.config.is_file() and isinstance(saved := read_yaml(folder.config), dict)):
        raise SpottingError(f"{folder.path} is not a run: it has no readable config.yaml")
    return upgraded(saved)


def _resumed(given: dict[str, Any], folder: RunFolder) -> dict[str, Any]:
    """The run's own config, with the machine's settings as they are given now."""
    options = _saved_options(folder)
    if not given["trust"]:
        require_trust(folder.config, options)
    changed = {line.partition("=")[0].lstrip("+~") for line in HydraConfig.get().overrides.task}
    if fixed := [key for key in sorted(changed) if not is_about_the_machine(key)]:
        raise SpottingError(f"A run goes on with its own settings, so leave out {some(fixed)}")
    for key in sorted(changed):  # a group before its options
        group, _, name = key.rpartition(".")
        if not group:
            options[name] = given.get(name)
        elif options.get(group):
            options[group] = options[group] | {name: given[group][name]}
        else:
            raise SpottingError(f"This run has no {group}, so leave out {key}")
    return options


def _is_searched() -> bool:
    return _in_sweep() and "optuna" in HydraConfig.get().sweeper._target_


def _in_sweep() -> bool:
    return HydraConfig.get().mode == RunMode.MULTIRUN
