"""Runs of consecutive frames, without labels."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from spotting.sampling.clips import Clip
from spotting.sampling.tracks import Track


class Sequences(Sequence[Clip]):
    """Every whole run of `length` frames that starts at a multiple of `hop`. None is held."""

    def __init__(self, tracks: Sequence[Track], length: int, hop: int) -> None:
        self._tracks, self._length, self._hop = tracks, length, hop
        counts = [len(range(0, len(track) - length + 1, hop)) for track in tracks]
        self._firsts = np.cumsum([0, *counts])

    def __len__(self) -> int:
        return int(self._firsts[-1])

    def __getitem__(self, number: Any) -> Any:
        video = int(self._firsts.searchsorted(number, side="right")) - 1
        start = int(number - self._firsts[video]) * self._hop
        return Clip(self._tracks[video], start, self._length)
