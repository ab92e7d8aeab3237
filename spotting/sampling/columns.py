"""What a spotter's outputs stand for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from spotting.video.clock import Integers


@dataclass(frozen=True)
class Columns:
    """Groups side by side, each with a softmax of its own: background and the classes, the same
    for a second data set if there is one, and then the labels of each further head.
    """

    classes: tuple[str, ...]
    joint: tuple[str, ...] = ()
    heads: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    mirror: Mapping[str, str] = field(default_factory=dict)  # pairs of names that a flip swaps

    @property
    def class_sizes(self) -> list[int]:
        return [1 + len(names) for names in (self.classes, self.joint) if names]

    @property
    def sizes(self) -> list[int]:
        return [*self.class_sizes, *map(len, self.heads.values())]

    def __len__(self) -> int:
        return sum(self.sizes)

    def mirrored(self) -> Integers:
        """For each column, the one that stands for its mirror image."""
        groups = [(None, *names) for names in (self.classes, self.joint) if names]
        order: list[int] = []
        for names in [*groups, *self.heads.values()]:
            order += [len(order) + place for place in self._twins(names)]
        return np.array(order, np.int64)

    def _twins(self, names: Sequence[str | None]) -> list[int]:
        places = list(range(len(names)))
        for pair in self.mirror.items():
            if set(pair) <= set(names):
                one, other = map(names.index, pair)
                places[one], places[other] = other, one
        return places
