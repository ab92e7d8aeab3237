"""The classes of a data set: how often each occurs, and which look like slips."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from difflib import get_close_matches

from tabulate import tabulate

from spotting.annotations import Catalog
from spotting.annotations.classes import folded
from spotting.checking.problems import Problem, counted
from spotting.errors import some

ALIKE = 0.8
MOST_COMPARED = 1000  # classes, since each is held against all the others


def count_table(splits: Mapping[str, Catalog], classes: Sequence[str]) -> str:
    counts = [catalog.counts() for catalog in splits.values()]
    rows = [(name, [count[name] for count in counts]) for name in classes]
    rows.append(("(events)", [sum(count[name] for name in classes) for count in counts]))
    rows.append(("(videos)", [len(catalog.entries) for catalog in splits.values()]))
    cells = [[name, *map(str, numbers), str(sum(numbers))] for name, numbers in rows]
    sides = ["left", *["right"] * (len(splits) + 1)]
    return tabulate(cells, ["class", *splits, "all"], disable_numparse=True, colalign=sides)


def name_problems(splits: Mapping[str, Catalog], listed: Collection[str]) -> Iterator[Problem]:
    """`listed` are the classes that are declared; none, if they just occur."""
    counts, homes = Counter[str](), defaultdict(list)
    for entry in (entry for catalog in splits.values() for entry in catalog.entries):
        counts.update(labels := Counter(event.label for event in entry.events or ()))
        for label in labels:
            homes[label].append(entry.name)
    known = {folded(name): name for name in listed}
    for label, count in counts.most_common():
        if label in listed:
            continue
        text = f"{label!r} ({counted(count, 'event')}, in {some(homes[label], 2)})"
        key = folded(label)
        near = get_close_matches(key, known, 5, ALIKE) if len(counts) <= MOST_COMPARED else []
        if listed:
            hint = f": is it {known[near[0]]!r}?" if near else ""
            yield Problem("unknown classes", f"{text} is not in the list{hint}")
            continue
        if key in known:
            yield Problem("one class in two spellings", f"{text} and {known[key]!r}")
        elif slips := [name for name in near if _is_slip(name, key)]:
            yield Problem("similar class names", f"{text} and {known[slips[0]]!r}", False)
        known.setdefault(key, label)


def _is_slip(one: str, other: str) -> bool:
    """`phase 1` and `phase 2` are meant to differ, and so are `left turn` and `right turn`."""
    same_numbers = re.findall(r"\d+", one) == re.findall(r"\d+", other)
    letters = Counter(one)
    letters.subtract(other)
    return same_numbers and sum(map(abs, letters.values())) <= 2


def coverage_problems(
    splits: Mapping[str, Catalog], classes: Sequence[str], wanted: Collection[str]
) -> Iterator[Problem]:
    """What a model cannot learn, or cannot be measured on."""
    for name in wanted:
        catalog = splits.get(name, Catalog((), ()))
        counts, labelled = catalog.counts(), catalog.labelled().entries
        absent = [label for label in classes if not counts[label]]
        if len(absent) == len(classes) and (name == "train" or labelled or not catalog.entries):
            yield Problem("splits without events", name, name == "train")
        elif absent and labelled:
            yield Problem("classes that a split lacks", f"{name}: {some(absent, 20)}", False)
        if labelled and (bare := [e.name for e in catalog.entries if e.events is None]):
            text = f"{name}: {some(bare)} will be neither trained on nor scored"
            yield Problem("videos without labels", text, False)
