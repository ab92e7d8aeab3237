"""`spotting import`"""

import logging
from pathlib import Path

from omegaconf import DictConfig

from spotting.annotations.classes import read_classes
from spotting.cli.options import ORIGIN, plain
from spotting.errors import SpottingError
from spotting.importing.conversion import import_run
from spotting.importing.facts import TELLING, Custom
from spotting.importing.files import Peer
from spotting.settings import Count, Positive, Rate, Settings, convert

log = logging.getLogger(__name__)


class Job(Settings, frozen=True):
    run: str
    classes: str | None
    output: str
    stride: Positive | None
    rate: Rate | None
    offset: int | None
    clip_length: Positive | None
    height: Positive | None
    width: Count | None
    crop: Count | None
    projects: dict[Peer, Custom]


def execute(config: DictConfig) -> None:
    job = convert(plain(config), Job, ORIGIN)
    run, output = Path(job.run), Path(job.output)
    if output.exists():
        raise SpottingError(f"output={output} exists already: choose a new file")
    classes = read_classes(Path(job.classes)) if job.classes else None
    given = {name: getattr(job, name) for name in (*TELLING, "rate")}
    checkpoint = import_run(run, classes, given, job.projects)
    checkpoint.save(output)

    card = checkpoint.card
    head = card.model.head["_target_"].rpartition(".")[2]
    numbered = ", ".join(f"{number} {name}" for number, name in enumerate(card.classes, 1))
    log.info(f"Classes: {numbered}")
    log.info(
        f"{output} holds {card.model.backbone} with shift {card.model.shift} and a {head} head, "
        f"at stride {card.sampling.stride} and offset {card.offset}"
    )
