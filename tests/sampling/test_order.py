from collections import Counter

import pytest
import torch

from spotting.engine.team import Team
from spotting.sampling.clips import Key
from spotting.sampling.order import Order, OrderedClips, by_class


def dealt(order, numbers, epoch=0, seed=0):
    clips = OrderedClips(range(order.count), order, lambda item, random: (item, random.random()))
    return [clips.deal(Key(seed, epoch, number, "clip"))[0] for number in numbers]


def items(*arguments, **options):
    return [item for item, _ in dealt(*arguments, **options)]


@pytest.mark.parametrize("ranks", [1, 2, 3, 8])
def test_the_ranks_cover_an_epoch_between_them(ranks):
    teams = [Team(torch.device("cpu"), rank, ranks) for rank in range(ranks)]
    shares = [team.share(range(at, at + 24)) for at in range(0, 96, 24) for team in teams]
    assert sorted(item for share in shares for item in items(Order(96), share)) == list(range(96))


def test_jitter_follows_from_the_key_and_is_never_shared():
    first = dealt(Order(50), range(50))
    assert first == dealt(Order(50), range(49, -1, -1))[::-1]
    others = dealt(Order(50), range(50), epoch=1) + dealt(Order(50), range(50), seed=1)
    assert len({jitter for _, jitter in first + others}) == 150


def test_each_lap_is_another_permutation():
    laps = [items(Order(20), range(at, at + 20)) for at in (0, 20)]
    assert laps[0] != laps[1] and sorted(laps[0]) == sorted(laps[1]) == list(range(20))


def test_the_turns_of_what_is_lost_go_to_many_others():
    counts = Counter(items(Order(20, lost=10), range(30)))
    assert counts.keys() == set(range(20)) and max(counts.values()) < 5


def test_balancing_counts_no_label_as_a_class():
    labels = [0] * 90 + [1] * 8 + [-1] * 2
    drawn = Counter(labels[n] for n in items(Order(100, classes=by_class(labels)), range(3000)))
    assert drawn.keys() == {0, 1, -1} and all(900 < count < 1100 for count in drawn.values())
