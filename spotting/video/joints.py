"""Stream copies that were joined at an open group of pictures.

Such a group counts on from the one before it. After a foreign one, the decoder drops pictures or
puts them out of order, and the packets no longer say what is shown.
"""

from itertools import islice
from pathlib import Path

import numpy as np

from spotting.errors import SpottingError
from spotting.video.clock import Integers
from spotting.video.container import open_stream
from spotting.video.packets import decoded, needed_packets
from spotting.video.scan import Key
from spotting.video.timing import MOST_REORDERED

MOST_TRIED = 8  # in a video of variable rate, every keyframe may look like a joint


def has_bad_joint(path: Path, shown: Integers, keys: list[Key]) -> bool:
    """Decodes across the keyframes just before which the pace of `shown` is broken."""
    if len(shown) < 2:
        return False
    steps, starts = np.diff(shown), np.array([key.stamp for key in keys])
    is_odd = np.abs(steps - np.median(steps)) > np.median(steps) / 2
    places = shown.searchsorted(starts).tolist()
    doubtful = (at for at in places if is_odd[max(0, at - MOST_REORDERED) : at].any())
    return not all(
        _come_in_order(path, starts, shown[max(0, at - MOST_REORDERED) : at + MOST_REORDERED])
        for at in islice(doubtful, MOST_TRIED)
    )


def _come_in_order(path: Path, starts: Integers, stamps: Integers) -> bool:
    keys, wanted = starts[starts <= stamps[0]].tolist(), stamps.tolist()
    try:
        with open_stream(path) as (container, stream):
            frames = decoded(path, stream, needed_packets(path, container, stream, keys, wanted))
            return [frame.pts for frame in frames if frame.pts in wanted] == wanted
    except SpottingError:  # if it is damage, decoding the whole will say so
        return False
