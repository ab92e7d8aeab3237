"""The options of each kind of run, and the course that they open."""

from pathlib import Path
from typing import Any

from hydra import compose, initialize_config_dir
from hydra.core.global_hydra import GlobalHydra
from msgspec.structs import replace

from spotting.annotations import Catalog
from spotting.annotations.classes import tidy
from spotting.annotations.loose_spans import Reading
from spotting.cli.arguments import prepare
from spotting.cli.dataset import Dataset
from spotting.cli.main import CONF
from spotting.cli.options import ORIGIN, plain
from spotting.errors import SpottingError
from spotting.sampling.framing import Framing
from spotting.sampling.selection import OnError, Opener
from spotting.sampling.timeline import Sampling
from spotting.settings import Positive, Rate, convert
from spotting.training.clip_splits import NAMES, ClipSplits
from spotting.training.label import LabelCourse
from spotting.training.recipe import ClipRecipe, SpotRecipe
from spotting.training.splits import Splits
from spotting.training.spot import SpotCourse


class SpotJob(SpotRecipe, frozen=True, kw_only=True):
    dataset: Dataset
    joint: Dataset | None
    devices: Positive
    resume: str | None
    trust: bool

    def course(self) -> SpotCourse:
        splits = Splits.open(self.dataset.read(NAMES), self.dataset.sampling, self.dataset.framing)
        if joint := self.joint:
            listed = joint.read(["train"]).get("train", Catalog((), ()))
            splits = splits.joined(listed, joint.sampling, joint.framing)
        return SpotCourse(self, splits)


class ClipDataset(Dataset, frozen=True, kw_only=True):
    side: Positive | None
    features: str | None
    feature_rate: Rate | None
    grid: Positive | None = None  # a data set of events has one

    @property
    def framing(self) -> Framing:
        if self.side and (self.height or self.width):
            raise SpottingError("Set dataset.side, or else its height and width, to null")
        return replace(super().framing, side=self.side)

    def opener(self, on_error: OnError) -> Opener:
        if not self.features:
            return Opener(self.sampling, self.framing, None, on_error)
        rows = Sampling(1, (self.feature_rate,) if self.feature_rate else ())
        return Opener(rows, self.framing, self.folder / Path(self.features).expanduser(), on_error)


class ClipJob(ClipRecipe, frozen=True, kw_only=True):
    dataset: ClipDataset
    devices: Positive
    resume: str | None
    trust: bool

    def course(self) -> LabelCourse:
        catalogs, opener = self.dataset.parts(NAMES), self.dataset.opener(self.samples.on_error)
        classes = [tidy(name) for name in self.dataset.classes or ()]
        is_ours = self.dataset.reader["_target_"].startswith("spotting.")
        reading = convert(self.dataset.reader if is_ours else {}, Reading, "dataset.reader")
        return LabelCourse(self, ClipSplits.open(catalogs, self, opener, classes), reading)


Job = SpotJob | ClipJob


def job_of(options: dict[str, Any]) -> Job:
    if options["kind"] != "spot":
        return convert(options, ClipJob, ORIGIN)
    if "side" in options["dataset"]:
        raise SpottingError(
            f"dataset={options['dataset']['name']} holds clips or segments, not events: "
            "add experiment=fewshot, frames or anticipation"
        )
    return convert(options, SpotJob, ORIGIN)


def compose_job(*overrides: str) -> Any:
    """The settings that a command line would give, without running it."""
    shared = GlobalHydra.instance()
    callers, shared.hydra = shared.hydra, None  # a script of one's own may use Hydra too
    try:
        with initialize_config_dir(str(CONF), version_base="1.3"):
            return job_of(plain(compose("train", prepare(overrides, CONF))))
    finally:
        GlobalHydra.instance().hydra = callers
