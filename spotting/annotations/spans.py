"""Catalogs whose events last: labelled clips, and actions from a start to an end."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import pairwise
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from spotting.annotations.catalog import Catalog, Entry, Event
from spotting.annotations.fields import find_media, video_stem
from spotting.annotations.times import LATEST
from spotting.errors import SpottingError, some

UNKNOWN = ""  # the label of a span that has none under a head
ID, TEXT = "id", "narration"  # notes that are not labels
WHOLE = Event(UNKNOWN, Fraction(0), until=Fraction(LATEST))


@dataclass(frozen=True)
class SpanCatalog(Catalog):
    """An event's label belongs to `head`, and its notes to the further `heads`.

    A time below 0 counts back from the end of the video. An empty list of classes stands for
    whichever occur.
    """

    head: str = "label"
    heads: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # What each class means under further heads, such as an action's verb and noun.
    parts: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    # Named sets of classes, by head, on which recall is also reported.
    subsets: Mapping[str, Mapping[str, Collection[str]]] = field(default_factory=dict)


class Span(NamedTuple):
    id: str
    entry: Entry
    event: Event
    labels: Mapping[str, str]  # by head; only those that are known


def heads_of(catalog: Catalog) -> dict[str, tuple[str, ...]]:
    """The classes that it lists for each head, the main one first."""
    if isinstance(catalog, SpanCatalog):
        return {catalog.head: catalog.classes, **catalog.heads}
    return {SpanCatalog.head: catalog.classes}


def under_head(catalog: Catalog, heads: Collection[str]) -> Catalog:
    """A table's `label` is an `action` beside a verb and a noun. This takes the name in `heads`."""
    if not isinstance(catalog, SpanCatalog) or catalog.head in heads:
        return catalog
    other = {"label": "action", "action": "label"}.get(catalog.head, "")
    return replace(catalog, head=other) if other in heads else catalog


def spans_of(catalogs: Sequence[Catalog]) -> list[Span]:
    """An unlabelled video is one span. Events without an end last until the next one."""
    spans = [span for catalog in catalogs for span in _spans(catalog)]
    if twice := [name for name, count in Counter(span.id for span in spans).items() if count > 1]:
        raise SpottingError(f"Several clips or segments have the id {some(twice)}")
    return spans


def by_video(
    events: Iterable[tuple[PurePosixPath, Event]],
    folders: Sequence[Path],
    below: Callable[[str], Iterable[str]] = lambda name: (),
) -> tuple[Entry, ...]:
    """An entry for each video, whose ending is in its name only to tell two files apart.

    `below` gives the subfolders in which a video of some name may also lie.
    """
    written: dict[PurePosixPath, Path] = {}
    videos: dict[Path, tuple[str, list[Event]]] = {}
    for name, event in events:
        if name not in written:
            deeper = [folder / sub for folder in folders for sub in below(name.name)]
            written[name] = find_media([*folders, *deeper], name)
        videos.setdefault(written[name], (str(name), []))[1].append(event)
    uses = Counter(video_stem(name) for name, _ in videos.values())
    return tuple(
        Entry(stem if uses[stem := video_stem(name)] == 1 else name, path, tuple(own))
        for path, (name, own) in videos.items()
    )


def _spans(catalog: Catalog) -> Iterator[Span]:
    main, *further = heads_of(catalog)
    for entry in catalog.entries:
        events = [WHOLE] if entry.events is None else _lasting(entry.events)
        for number, event in enumerate(events):
            labels = {main: event.label} | {head: event.notes.get(head, "") for head in further}
            name = event.notes.get(ID) or entry.name + f"#{number}" * (len(events) > 1)
            yield Span(name, entry, event, {head: said for head, said in labels.items() if said})


def _lasting(events: Sequence[Event]) -> list[Event]:
    if any(event.until is not None for event in events):
        return [event for event in events if event.until is not None]
    moments = sorted({event.at for event in events})
    following = dict(pairwise(moments))
    ended = (event for event in events if event.at in following)
    return [replace(e, until=following[e.at]) for e in sorted(ended, key=lambda event: event.at)]
