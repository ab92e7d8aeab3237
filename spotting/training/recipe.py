"""Everything that decides a run, except its data."""

from typing import Annotated, Any

from msgspec import Meta, json

from spotting.augment.looks import Augment
from spotting.engine.fit import TrainSettings
from spotting.engine.optim import OptimSettings
from spotting.loading.windows import Windows
from spotting.models import ModelSettings
from spotting.sampling.clips import ClipSettings
from spotting.scoring.evaluation import ScoreSettings
from spotting.scoring.prediction import Decision
from spotting.settings import Settings
from spotting.sources.settings import SourceSettings
from spotting.tasks.spot import SpotSettings
from spotting.training.record import flatten
from spotting.training.tracking import WandbSettings

# What may differ when a run goes on: where it runs, not what it learns.
MACHINE = (
    *(
        "device",
        "devices",
        "resume",
        "logger",
        "dataset.root",
        "joint.root",
    ),
    "train.checkpoint_minutes",
    *("source.decoder", "source.workers", "source.pipelines", "source.resident_gib"),
)


def is_about_the_machine(key: str) -> bool:
    return key in MACHINE or key.partition(".")[0] in MACHINE


def learned_settings(options: dict[str, Any]) -> dict[str, Any]:
    """By dotted name, the options that a run must keep."""
    return {key: value for key, value in flatten(options) if not is_about_the_machine(key)}


class Recipe(Settings, frozen=True):
    seed: Annotated[int, Meta(ge=0, lt=1 << 62)]
    device: str
    model: ModelSettings
    start_from: str | None
    freeze: tuple[str, ...]
    clips: ClipSettings
    augment: Augment
    task: SpotSettings
    score: ScoreSettings
    train: TrainSettings
    optim: OptimSettings
    windows: Windows
    events: Decision
    source: SourceSettings
    logger: WandbSettings | None = None

    def what_is_learned(self) -> dict[str, Any]:
        return learned_settings(json.decode(json.encode(self)))
