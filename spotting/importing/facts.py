"""What the weights do not tell: taken from the user, else the run's config, else habit."""

import logging
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from msgspec import Meta

from spotting.errors import SpottingError, some
from spotting.importing.records import Record
from spotting.scoring.suppression import Rule
from spotting.settings import Count, Positive, Rate, Settings, convert

log = logging.getLogger(__name__)

# A wrong guess at one of these changes what the model sees, or the frame that it names.
TELLING = ("stride", "offset", "clip_length", "height", "width", "crop")


class Facts(Settings, frozen=True):
    stride: Positive
    rate: Rate | None  # after the stride, where the videos' own is known
    offset: int
    clip_length: Positive
    height: Positive
    width: Count  # 0 keeps the shape
    crop: Count  # 0 for none
    mean: tuple[float, float, float]
    std: tuple[float, float, float]
    overlap: Annotated[float, Meta(ge=0, lt=1)]
    flip: bool
    nms: Rule
    window: Count
    order: Literal["alphabetical", "official"] | None  # in which the project numbers the classes


class Custom(Settings, frozen=True):
    """A project's usual facts, and how they differ on the data sets that its configs name."""

    usual: dict[str, Any]
    datasets: dict[str, dict[str, Any]]


def settle(given: Mapping[str, Any], record: Record, custom: Custom) -> Facts:
    """Whatever matters and is only assumed is said aloud."""
    known = _set(record.facts) | _set(given)
    expected = custom.usual | custom.datasets.get(record.dataset or "", {}) | _set(record.facts)
    facts = expected | known
    if "stride" not in facts:
        raise SpottingError(
            "The run does not record which frames it was trained on. Pass stride=1 for every "
            "frame, or stride=12 for SoccerNet at 2 frames a second."
        )
    if record.used_dali and "offset" not in known:
        raise SpottingError(
            f"{record.file} trains through DALI, and does not record the version of opensportslib. "
            "Pass offset=1 for 0.3.3 or 0.3.4, whose weights fire one step early, or offset=0."
        )
    if facts["stride"] != expected.get("stride"):
        facts["rate"] = given.get("rate")
    if facts["stride"] > 1 and not facts["rate"]:
        log.warning(
            "Without rate=, the frames that it saw in a second, the model takes this stride on "
            "video of any frame rate. SoccerNet at stride 12 has rate=2.08."
        )
    if assumed := [f"{name}={facts[name]}" for name in TELLING if name not in known]:
        log.warning(
            f"The run does not record these, so its project's usual values are assumed: "
            f"{' '.join(assumed)}. Pass any that differ."
        )
    return convert(facts, Facts, record.file or "Wrong option")


def settle_classes(
    given: tuple[str, ...] | None, record: Record, facts: Facts, count: int
) -> tuple[str, ...]:
    """The names of a classifier's `count` classes, in its order."""
    classes = record.classes if given is None else given
    if classes is None:
        raise SpottingError("The run does not record its classes. Pass classes=FILE, one a line.")
    if len(classes) != count:
        raise SpottingError(f"The model has {count} classes, but {len(classes)} are named")
    if len(set(classes)) < count:
        raise SpottingError(f"A class is named twice among {some(classes, count)}")
    if record.classes and classes != record.classes:
        raise SpottingError(
            f"{record.file} lists the classes as {some(record.classes, count)}. Leave out "
            "classes=, or put the file in that order."
        )
    is_sorted = list(classes) == sorted(classes)
    if not record.classes and facts.order and is_sorted != (facts.order == "alphabetical"):
        log.warning(
            f"This project usually numbers classes in {facts.order} order, and the file does not. "
            "Check it: with another order than in training, events get the wrong names."
        )
    return classes


def _set(facts: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in facts.items() if value is not None}
