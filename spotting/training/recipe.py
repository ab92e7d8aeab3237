"""Everything that decides a run, except its data."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, json

from spotting.augment.looks import Augment
from spotting.engine.fit import TrainSettings
from spotting.engine.optim import OptimSettings
from spotting.loading.regions import Views
from spotting.loading.windows import Windows
from spotting.models import ModelSettings
from spotting.sampling.clips import ClipSettings
from spotting.sampling.picking import PickSettings
from spotting.sampling.regions import RegionSettings
from spotting.sampling.selection import OnError
from spotting.scoring.evaluation import ScoreSettings
from spotting.scoring.prediction import Decision
from spotting.settings import Amount, Count, Positive, Rate, Settings
from spotting.sources.settings import SourceSettings
from spotting.tasks.label import LabelSettings
from spotting.tasks.spot import SpotSettings
from spotting.training.record import flatten
from spotting.training.tracking import WandbSettings

# What may differ when a run goes on: where it runs, not what it learns.
MACHINE = (
    *("device", "devices", "resume", "trust", "logger", "train.checkpoint_minutes"),
    *("dataset.root", "joint.root"),
    *("source.decoder", "source.workers", "source.pipelines", "source.resident_gib"),
)
# Options that may name a file. A run's config keeps them as absolute paths.
FILES = (
    *("dataset.root", "joint.root", "start_from", "model.pretrained", "task.teacher.file"),
    *("samples.only.train", "samples.only.val", "samples.only.test"),
)


def with_files(
    options: Mapping[str, Any], change: Callable[[Path], object], prefix: str = ""
) -> dict[str, Any]:
    changed = dict(options)
    for key, value in options.items():
        if isinstance(value, Mapping):
            changed[key] = with_files(value, change, f"{prefix}{key}.")
        elif isinstance(value, str) and f"{prefix}{key}" in FILES:
            changed[key] = str(change(Path(value).expanduser()))
    return changed


def is_about_the_machine(key: str) -> bool:
    return key in MACHINE or key.partition(".")[0] in MACHINE


def learned_settings(options: dict[str, Any]) -> dict[str, Any]:
    """By dotted name, the options that a run must keep."""
    return {key: value for key, value in flatten(options) if not is_about_the_machine(key)}


class Recipe(Settings, frozen=True, kw_only=True):
    """What all kinds of run have."""

    seed: Annotated[int, Meta(ge=0, lt=1 << 62)]
    device: str
    model: ModelSettings
    start_from: str | None
    freeze: tuple[str, ...]
    augment: Augment
    train: TrainSettings
    optim: OptimSettings
    source: SourceSettings
    logger: WandbSettings | None = None

    def what_is_learned(self) -> dict[str, Any]:
        return learned_settings(json.decode(json.encode(self)))


class SpotTrainSettings(TrainSettings, frozen=True):
    epoch_frames: Positive
    val_share: Amount
    map_epochs: Count | None


class SpotRecipe(Recipe, frozen=True, kw_only=True):
    kind: Literal["spot"]
    train: SpotTrainSettings
    clips: ClipSettings
    task: SpotSettings
    score: ScoreSettings
    windows: Windows
    events: Decision


class Ids(Settings, frozen=True):
    """For each split, a list of them or a file with one a line."""

    train: list[str | int] | str | None
    val: list[str | int] | str | None
    test: list[str | int] | str | None


class SampleSettings(Settings, frozen=True):
    shots: Positive | None
    repeat: Rate
    balanced: bool
    only: Ids
    on_error: OnError
    every: Rate | None = None
    spans: bool = True

    def __post_init__(self) -> None:
        if not (self.every or self.spans):
            raise ValueError("Without `spans`, expected windows `every` so many seconds")


class ClipRecipe(Recipe, frozen=True, kw_only=True):
    kind: Literal["classify", "anticipate"]
    samples: SampleSettings
    regions: RegionSettings
    clips: PickSettings
    task: LabelSettings
    windows: Views

    def __post_init__(self) -> None:
        by_step = self.task.step_weight or self.task.future_weight or self.samples.every
        if self.kind == "classify" and by_step:
            raise ValueError("Only anticipation has a `step_weight`, `future_weight` or `every`")
        if (
            self.kind == "anticipate"
            and self.model.shift != "none"
            and not self.clips.subclips.frames
        ):
            raise ValueError("model.shift would show each step the next: set clips.subclips.frames")
        if self.model.displacement or self.model.stagger:
            raise ValueError("Only spotting has a model.displacement or model.stagger")
