"""The classes of each head of a classifier, and how they relate."""

from collections.abc import Collection, Mapping, Sequence
from typing import Self

from spotting.annotations.catalog import Catalog
from spotting.annotations.classes import speller, spellings
from spotting.annotations.spans import Span, SpanCatalog, heads_of
from spotting.errors import SpottingError, some
from spotting.settings import Settings

IGNORE = -1  # the number of a label that is not known
MOST_NUMBERED = 100_000


class Vocabulary(Settings, frozen=True):
    heads: dict[str, tuple[str, ...]]  # the first is the main one
    learned: int  # so many of them have a classifier; the others are sums over the main one
    parts: dict[str, tuple[int, ...]]  # for each class of the main head, its class under another
    subsets: dict[str, dict[str, tuple[int, ...]]]  # by name and head

    @classmethod
    def of(
        cls,
        catalogs: Sequence[Catalog],
        spans: Sequence[Span],
        learned: Sequence[str] | None = None,
        classes: Sequence[str] | None = None,
    ) -> Self:
        """`learned` chooses among the heads, and `classes` among those of the first."""
        known = list(dict.fromkeys(head for catalog in catalogs for head in heads_of(catalog)))
        if unknown := [head for head in learned or () if head not in known]:
            raise SpottingError(f"task.heads: there is no {some(unknown)}, only {some(known, 20)}")
        heads = {head: _classes(head, catalogs, spans) for head in known}
        chosen = list(dict.fromkeys(learned or [head for head in known if heads[head]]))
        if not (chosen and all(heads[head] for head in chosen)):
            raise SpottingError(f"No clip or segment has a label under {some(chosen or known)}")
        main = chosen[0]
        heads[main] = _among(heads[main], classes) if classes else heads[main]
        spanned = [catalog for catalog in catalogs if isinstance(catalog, SpanCatalog)]
        meanings = {name: of for c in spanned if c.head == main for name, of in c.parts.items()}
        parts = _parts(heads[main], meanings, heads)
        kept = {head: heads[head] for head in (*chosen, *parts)}
        named = {name: subset for c in spanned for name, subset in c.subsets.items()}
        subsets = {name: _subset(subset, kept, parts) for name, subset in named.items()}
        return cls(kept, len(chosen), parts, subsets)

    @property
    def main(self) -> str:
        return next(iter(self.heads))

    @property
    def sizes(self) -> list[int]:
        """Of the heads that are learned."""
        return [len(classes) for classes in self.heads.values()][: self.learned]

    def numbers(self, spans: Sequence[Span]) -> list[tuple[int, ...]]:
        """Each span's class under each head."""
        heads = [(head, speller(names), _places(names)) for head, names in self.heads.items()]
        return [
            tuple(own.get(spell(span.labels.get(head, "")), IGNORE) for head, spell, own in heads)
            for span in spans
        ]

    def unknown(self, spans: Sequence[Span]) -> list[str]:
        """The main label of each span for which that is none of the classes."""
        pairs = zip(
            (span.labels.get(self.main) for span in spans), self.numbers(spans), strict=True
        )
        return [label for label, numbers in pairs if label and numbers[0] == IGNORE]


def _among(known: Sequence[str], wanted: Sequence[str]) -> tuple[str, ...]:
    """Asking for a class that is not there, while leaving out one that is, looks like a slip."""
    chosen = tuple(map(speller(known), wanted))
    if (absent := sorted(set(chosen) - set(known))) and (
        others := sorted(set(known) - set(chosen))
    ):
        raise SpottingError(f"dataset.classes: there is no {some(absent)}, but {some(others)}")
    return chosen


def _places(classes: Sequence[str]) -> dict[str, int]:
    return {name: number for number, name in enumerate(classes)}


def _classes(head: str, catalogs: Sequence[Catalog], spans: Sequence[Span]) -> tuple[str, ...]:
    """As listed, or else sorted. A label that is a number is the class of that number."""
    if listed := [name for catalog in catalogs for name in heads_of(catalog).get(head, ())]:
        return tuple(dict.fromkeys(listed))
    found = {span.labels[head] for span in spans if head in span.labels}
    if found and all(name.isdecimal() and name == str(int(name[:9])) for name in found):
        numbers = sorted(map(int, found))
        return tuple(map(str, range(numbers[-1] + 1) if numbers[-1] < MOST_NUMBERED else numbers))
    for alike in spellings(sorted(found)).values():
        if len(alike) > 1:
            raise SpottingError(f"{head!r} has one class in several spellings: {some(alike)}")
    return tuple(sorted(found))


def _parts(
    classes: Sequence[str],
    meanings: Mapping[str, Mapping[str, str]],
    heads: Mapping[str, Sequence[str]],
) -> dict[str, tuple[int, ...]]:
    places = {head: _places(heads[head]) for head in next(iter(meanings.values()), ())}
    return {
        head: tuple(own.get(meanings.get(name, {}).get(head, ""), IGNORE) for name in classes)
        for head, own in places.items()
    }


def _subset(
    names: Mapping[str, Collection[str]],
    heads: Mapping[str, Sequence[str]],
    parts: Mapping[str, Sequence[int]],
) -> dict[str, tuple[int, ...]]:
    """An action is in it if its verb or its noun is."""
    members = {
        head: {number for number, name in enumerate(heads[head]) if name in names[head]}
        for head in names
        if head in heads
    }
    for head in parts.keys() & members.keys():
        having = (number for number, part in enumerate(parts[head]) if part in members[head])
        members.setdefault(next(iter(heads)), set()).update(having)
    return {head: tuple(sorted(numbers)) for head, numbers in members.items()}
