"""Everything that decides a run, except its data."""

from typing import Annotated

from msgspec import Meta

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


class Recipe(Settings, frozen=True):
    seed: Annotated[int, Meta(ge=0, lt=1 << 62)]
    device: str
    model: ModelSettings
    clips: ClipSettings
    augment: Augment
    task: SpotSettings
    score: ScoreSettings
    train: TrainSettings
    optim: OptimSettings
    windows: Windows
    events: Decision
    source: SourceSettings
