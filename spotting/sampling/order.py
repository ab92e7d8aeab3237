"""Clips that are dealt out from a list, each in its turn."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from random import Random
from typing import Generic, TypeVar

import numpy as np

from spotting.sampling.clips import Key, generator
from spotting.video.clock import Integers

Item = TypeVar("Item")
C = TypeVar("C")


@dataclass(frozen=True)
class Order:
    """A new permutation of `count` items for each epoch, and for each further lap of one.

    `lost` more items cannot be read. They keep their turns, which go to one that can, by lot.
    """

    count: int
    lost: int = 0
    shuffled: bool = True
    classes: Sequence[Sequence[int]] = ()  # the items of each, if all are to be equally likely
    carried: int = 0  # samples in an epoch, if an order that is not shuffled goes on in the next

    def __len__(self) -> int:
        return self.count + self.lost

    def item(self, key: Key, random: Random) -> int:
        if self.classes:
            return random.choice(random.choice(self.classes))
        lap, turn = divmod(key.epoch * self.carried + key.number, len(self))
        if self.shuffled:
            turn = int(_permutation(len(self), key.seed, key.epoch, lap, key.purpose)[turn])
        return turn if turn < self.count else random.randrange(self.count)


@dataclass(frozen=True)
class OrderedClips(Generic[Item, C]):
    items: Sequence[Item]
    order: Order
    clip_of: Callable[[Item, Random], C]

    def deal(self, key: Key) -> tuple[C, Random]:
        """A clip, and the generator of its look. Seeding NumPy's takes longer than a frame may."""
        random = Random("{} {} {} {}".format(*key))
        return self.clip_of(self.items[self.order.item(key, random)], random), random


def by_class(labels: Sequence[int]) -> list[list[int]]:
    """The items of each label. Having none counts as one."""
    groups: dict[int, list[int]] = {}
    for item, label in enumerate(labels):
        groups.setdefault(label, []).append(item)
    return list(groups.values())


@lru_cache(8)
def _permutation(count: int, seed: int, epoch: int, lap: int, purpose: str) -> Integers:
    return generator(seed, epoch, lap, f"{purpose} order").permutation(np.arange(count))
