"""Splitting videos by lot, so that no split goes without a class that it could have.

Each video's lot depends on the seed and its name alone. So the order of rows plays no part, and
most videos stay where they are when others are added.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from spotting.annotations.catalog import Entry

TRAIN = "train"
TRIES = 20  # videos on each side of an exchange


def draw_splits(videos: Sequence[Entry], shares: Mapping[str, float], seed: int) -> dict[str, str]:
    """The split of each video. `shares` are those held out, and the rest is for training."""
    ordered = sorted(videos, key=lambda v: hashlib.sha256(f"{seed} {v.name!a}".encode()).digest())
    draw = _Draw(ordered, _quotas(len(videos), shares))
    while sum(draw.mend(split) for split in draw.quotas):
        pass
    return {video.name: split for video, split in zip(ordered, draw.homes, strict=True)}


def _quotas(count: int, shares: Mapping[str, float]) -> dict[str, int]:
    """At least one video each, for as long as training keeps one."""
    quotas = {TRAIN: count}
    for split, share in shares.items():
        if share and (taken := min(quotas[TRAIN] - 1, max(1, round(share * count)))) > 0:
            quotas[split], quotas[TRAIN] = taken, quotas[TRAIN] - taken
    return quotas


class _Draw:
    """Videos dealt out in order, and then exchanged wherever that lessens a want."""

    def __init__(self, videos: Sequence[Entry], quotas: dict[str, int]) -> None:
        self.quotas = quotas
        self.events = [Counter(event.label for event in video.events or ()) for video in videos]
        # Training lies between the others, so that a growing split takes from it and not from them.
        first, *others = [split for split in quotas if split != TRAIN] or [TRAIN]
        order = dict.fromkeys([first, TRAIN, *others])
        self.homes = [split for split in order for _ in range(quotas[split])]
        self.sizes, self.totals = Counter(self.homes), Counter[str]()
        self.held = {split: Counter[str]() for split in quotas}
        self.holders: dict[str, list[int]] = defaultdict(list)
        for video, (split, events) in enumerate(zip(self.homes, self.events, strict=True)):
            self.held[split].update(events)
            self.totals[split] += events.total()
            for label in events:
                self.holders[label].append(video)
        self.by_events = sorted(range(len(videos)), key=lambda video: self.events[video].total())

    def mend(self, split: str) -> bool:
        """Try to fetch what `split` lacks, and say whether anything came of it."""
        before = self._wants()
        spare = list(islice((v for v in self.by_events if self.homes[v] == split), TRIES))
        for label, holders in sorted(self.holders.items()):
            if label not in self.held[split] and (split == TRAIN or len(holders) > 1):
                self._fetch(split, iter(holders), spare)
        if self._shortfall(split):
            self._fetch(split, reversed(self.by_events), spare)
        return self._wants() < before

    def _wants(self) -> tuple[int, ...]:
        """What is amiss, the gravest first."""
        lacking = {split: len(self.holders) - len(held) for split, held in self.held.items()}
        empty = sum(not held for held in self.held.values())
        return lacking[TRAIN], empty, sum(lacking.values()), sum(map(self._shortfall, self.quotas))

    def _shortfall(self, split: str) -> int:
        """The events by which a split has less than half its share of them."""
        due = self.totals.total() * self.quotas[split] // max(1, 2 * len(self.homes))
        return max(0, due - self.totals[split])

    def _fetch(self, split: str, wanted: Iterator[int], spare: list[int]) -> None:
        """An exchange keeps the sizes, so it is tried before a gift."""
        donors = list(islice((video for video in wanted if self.homes[video] != split), TRIES))
        spare = [video for video in spare if self.homes[video] == split]
        exchanges = [{a: split, b: self.homes[a]} for a in donors for b in spare]
        before = self._wants()
        for moves in (*exchanges, *({donor: split} for donor in donors)):
            back = {video: self._move(video, home) for video, home in moves.items()}
            fair = all(due / 2 <= self.sizes[name] <= due * 2 for name, due in self.quotas.items())
            if fair and self._wants() < before:
                return
            for video, home in back.items():
                self._move(video, home)

    def _move(self, video: int, split: str) -> str:
        """Returns where it was."""
        old, self.homes[video] = self.homes[video], split
        for name, sign in ((old, -1), (split, 1)):
            self.sizes[name] += sign
            for label, count in self.events[video].items():
                self.totals[name] += sign * count
                self.held[name][label] += sign * count
                if not self.held[name][label]:
                    del self.held[name][label]
        return old
