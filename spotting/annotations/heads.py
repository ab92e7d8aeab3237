"""The heads of an OSL file: one gives the events, and the others give their notes."""

import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

from spotting.annotations.catalog import Event
from spotting.annotations.classes import speller
from spotting.errors import SpottingError, some

log = logging.getLogger(__name__)


class Heads:
    def __init__(
        self,
        file: Path,
        declared: Mapping[str, Sequence[str]],
        used: Collection[str],
        chosen: str | None,
    ) -> None:
        self.file, self.declared = file, declared
        self.spell = speller(list(declared))
        self.spellers = {head: speller(labels) for head, labels in declared.items()}
        self.chosen = self._choose(sorted({self.spell(head) for head in used}), chosen)
        self.undeclared, self.conflicts = Counter[str](), Counter[str]()

    def _choose(self, used: list[str], chosen: str | None) -> str | None:
        heads = [name for name in self.declared if name in used] or list(self.declared) or used
        if chosen is None and len(heads) > 1:
            raise SpottingError(
                f"{self.file} has several heads: {some(heads)}. "
                "Choose one with dataset.reader.head, or with head where there is no data set."
            )
        if chosen and (known := self.declared or used) and chosen not in known:
            raise SpottingError(f"{self.file} has no head {chosen!r}, only {some(known)}")
        return chosen or next(iter(heads), None)

    def events(self, listed: Iterable[tuple[str | None, Event]]) -> tuple[Event, ...]:
        """The chosen head's events, each with what other heads say of the same moment."""
        ours, others = [], defaultdict[Fraction | int, list[tuple[str, str]]](list)
        for stated, event in listed:
            head = self.spell(stated) if stated else self._head_of(event.label)
            if head in self.spellers and (label := self.spellers[head](event.label)) != event.label:
                event = replace(event, label=label)
            if head is None or head == self.chosen:
                ours.append(event)
            else:
                others[event.at].append((head, event.label))
                if self.declared and head not in self.declared:
                    self.undeclared[head] += 1
        return tuple(self._noted(e, others.get(e.at, ())) for e in ours) if others else tuple(ours)

    def report(self) -> None:
        if self.undeclared:
            log.warning(
                f"{self.file}: {self.undeclared.total()} events are not read as {self.chosen!r}, "
                f"because they name heads that `labels` lacks: {some(self.undeclared)}"
            )
        if self.conflicts:
            log.warning(
                f"{self.file}: {self.conflicts.total()} events get no label under "
                f"{some(self.conflicts)}, which has several at their position"
            )

    def _head_of(self, label: str) -> str | None:
        """For an event that names none."""
        heads = [head for head, labels in self.declared.items() if label in labels]
        return heads[0] if heads and self.chosen not in heads else self.chosen

    def _noted(self, event: Event, others: Sequence[tuple[str, str]]) -> Event:
        labels = Counter(head for head, _ in set(others))
        self.conflicts.update(head for head, count in labels.items() if count > 1)
        notes = {head: label for head, label in others if labels[head] == 1}
        return replace(event, notes={**event.notes, **notes}) if notes else event
