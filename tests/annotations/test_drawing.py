from collections import Counter
from pathlib import Path

import pytest

from spotting.annotations import Entry, Event
from spotting.annotations.drawing import draw_splits

SHARES = {"val": 0.15, "test": 0.15}


def videos(*labels):
    """One for each string, with an event for each of its letters."""
    return [
        Entry(f"v{number}", Path(), tuple(Event(label, 0) for label in own))
        for number, own in enumerate(labels)
    ]


def held(entries, seed):
    homes, counts = draw_splits(entries, SHARES, seed), {}
    for entry in entries:
        counts.setdefault(homes[entry.name], Counter()).update(e.label for e in entry.events)
    return counts


@pytest.mark.parametrize("seed", range(20))
def test_every_split_gets_every_class_that_it_can(seed):
    entries = videos(*["a"] * 20, *[""] * 20, "b", "b", "b", "ac", "c", "cd", "d", "e")
    counts = held(entries, seed)
    assert set(counts["train"]) == set("abcde")
    assert set(counts["val"]) & set(counts["test"]) == set("abc")


@pytest.mark.parametrize("seed", range(20))
def test_a_split_gets_half_its_share_of_the_events(seed):
    counts = held(videos(*["a"] * 35, *["a" * 100] * 5), seed)
    assert min(counts["val"].total(), counts["test"].total()) >= 100


@pytest.mark.parametrize(
    ("count", "sizes"), [(1, [1]), (2, [1, 1]), (3, [1, 1, 1]), (5, [1, 1, 3])]
)
def test_few_videos_go_as_far_as_they_can(count, sizes):
    found = Counter(draw_splits(videos(*["a"] * count), SHARES, 0).values())
    assert sorted(found.values()) == sizes and found["train"] == sizes[-1]


def test_order_plays_no_part_and_new_videos_move_few():
    entries = videos(*["ab", "a", "c"] * 110)
    before, after = draw_splits(entries[:300], SHARES, 0), draw_splits(entries, SHARES, 0)
    assert draw_splits(entries[::-1], SHARES, 0) == after
    assert sum(after[name] != split for name, split in before.items()) <= 10
