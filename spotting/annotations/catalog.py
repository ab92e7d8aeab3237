"""Videos, classes and events, whatever format they came in."""

import logging
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from pathlib import Path
from typing import Self

from spotting.annotations.faults import fault
from spotting.errors import SpottingError, some
from spotting.video import Clock

log = logging.getLogger(__name__)

SAME_RATE = 0.002  # 29.97 is often written as 30


@dataclass(frozen=True, slots=True)
class Event:
    label: str
    at: Fraction | int  # exact seconds, or a frame number where the format counts frames
    notes: Mapping[str, str] = field(default_factory=dict)  # its labels under further heads
    until: Fraction | int | None = None  # where it ends if it is a span, counted as `at` is


@dataclass(frozen=True, slots=True)
class Entry:
    """A video, or a stretch of one, with its events."""

    name: str
    path: Path
    events: tuple[Event, ...] | None = None  # None where nobody has labelled it
    interval: tuple[Fraction, Fraction] | None = None  # seconds, half-open
    # What the annotations say of the frames that their frame numbers count.
    rate: float | None = None
    length: int | None = None
    origin: Fraction | None = None  # where it began, if a user has narrowed its interval

    def event_frames(self, clock: Clock) -> list[int]:
        """The frame of the video on which each event lies, which may be past its end."""
        if not self.events:
            return []
        moments = [event.at for event in self.events]
        if not (clock.timed or isinstance(moments[0], int)):
            raise SpottingError(
                f"The labels of {self.name!r} are in seconds, but its frames have no rate: "
                f"write it into {self.path / 'fps.txt'}"
            )
        if isinstance(moments[0], int) and (rate := self._other_numbering(clock)):
            moments = [frame / rate for frame in moments]
        return [at if isinstance(at, int) else clock.frame_at(at) for at in moments]

    def _other_numbering(self, clock: Clock) -> Fraction | None:
        """The rate of the frames that were labelled, if they are not the video's own."""
        surplus = abs(self.length - len(clock)) if self.length else math.inf
        if surplus <= 2:
            return None
        is_near = surplus <= len(clock) // 1000 + 2
        if self.rate and clock.timed:
            rate = Fraction(self.rate).limit_denominator(10_000)
            misfit = abs(self.length - rate * clock.duration) if self.length else 0
            if self.length and misfit <= 2:  # only the count tells 30 from 29.97 that was rounded
                return rate
            if misfit < 0.05 * rate * clock.duration:
                return None if is_near or abs(rate / clock.rate - 1) < SAME_RATE else rate
        if self.length and not is_near:
            raise SpottingError(
                f"The labels of {self.name!r} count {self.length} frames, but {self.path} has "
                f"{len(clock)}, and the frame rates do not explain it"
            )
        return None


@dataclass(frozen=True)
class Catalog:
    classes: tuple[str, ...]
    entries: tuple[Entry, ...]

    def __post_init__(self) -> None:
        for kind, names in (("class", self.classes), ("video", [e.name for e in self.entries])):
            if twice := [name for name, count in Counter(names).items() if count > 1]:
                raise SpottingError(f"A {kind} is listed twice: {some(twice)}")

    @classmethod
    def of(cls, origin: object, classes: Iterable[str], entries: Iterable[Entry]) -> Self:
        """What `origin` lists, where a name that comes twice is a fault of its own."""
        listed, named = Counter(classes), dict[str, Entry]()
        if twice := [name for name, count in listed.items() if count > 1]:
            fault(SpottingError(f"{origin}: a class is listed twice: {some(twice)}"))
        for entry in entries:
            if entry.name in named:
                fault(SpottingError(f"{origin}: a video is listed twice: {entry.name!r}"))
            named.setdefault(entry.name, entry)
        return cls(tuple(listed), tuple(named.values()))

    @classmethod
    def merge(cls, parts: Sequence[Self]) -> Self:
        """Several files as one split. The first sets the order of the classes."""
        entries = [entry for part in parts for entry in part.entries]
        return cls.of("In the joined files", common_classes(parts), entries)

    def with_classes(self, classes: Sequence[str]) -> Self:
        """Number the classes as listed, and leave out the events of any other, saying so."""
        known = set(classes)
        if unknown := {name: n for name, n in self.counts().items() if name not in known}:
            total = sum(unknown.values())
            log.warning(f"Leaving out {total} events of classes not in the list: {some(unknown)}")
        entries = tuple(
            replace(entry, events=tuple(event for event in entry.events if event.label in known))
            if entry.events and unknown
            else entry
            for entry in self.entries
        )
        return type(self)(tuple(classes), entries)

    def labelled(self) -> Self:
        return replace(self, entries=tuple(e for e in self.entries if e.events is not None))

    def counts(self) -> Counter[str]:
        return Counter(event.label for entry in self.entries for event in entry.events or ())

    def summary(self) -> str:
        return f"{len(self.entries)} videos, {self.counts().total()} events"


def occurring_labels(catalogs: Iterable[Catalog]) -> set[str]:
    return {label for catalog in catalogs for label in catalog.counts()}


def common_classes(catalogs: Sequence[Catalog]) -> tuple[str, ...]:
    """The one set of classes on which all catalogs that list any agree."""
    first, *others = [catalog.classes for catalog in catalogs if catalog.classes] or [()]
    for other in others:
        if odd := set(first) ^ set(other):
            cause = f"The annotation files list different classes: not all have {some(sorted(odd))}"
            fault(SpottingError(f"{cause}. Set dataset.classes to the ones that you want."))
    return first
