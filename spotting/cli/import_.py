"""`spotting import`"""

import logging
from pathlib import Path

from omegaconf import DictConfig

from spotting.cli.options import ORIGIN, plain
from spotting.errors import SpottingError
from spotting.importing.conversion import import_run
from spotting.importing.facts import TELLING, Custom
from spotting.importing.files import Peer
from spotting.settings import Count, Positive, Settings, convert

log = logging.getLogger(__name__)


class Job(Settings, frozen=True):
    run: str
    classes: str | None
    output: str
    stride: Positive | None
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
    classes = _read_classes(Path(job.classes)) if job.classes else None
    given = {name: getattr(job, name) for name in TELLING}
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


def _read_classes(file: Path) -> tuple[str, ...]:
    try:
        lines = file.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        raise SpottingError(f"Cannot read classes={file} as UTF-8 text: {error}") from None
    return tuple(line.strip() for line in lines if line.strip())
