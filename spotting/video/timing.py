"""From the timestamps that a file has to the times at which a player shows its pictures."""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise

import numpy as np

from spotting.video.clock import SHORTEST_LEAD, Integers

MOST_REORDERED = 16  # pictures, in any codec
LONGEST_PAUSE = 10  # seconds in a broadcast format, as FFmpeg has it


def breaks(stamps: Integers, tick: Fraction, *, is_broadcast: bool) -> Integers:
    """Where the clock was set anew, as in recordings that were joined."""
    steps = np.diff(stamps)
    if not len(steps):
        return steps
    period = float(np.median(np.abs(steps)))
    pause = longest_pause(period, tick, is_broadcast=is_broadcast)
    return np.flatnonzero((steps < -MOST_REORDERED * period) | (steps > pause)) + 1


def longest_pause(period: float, tick: Fraction, *, is_broadcast: bool) -> float:
    """The ticks by which a clock may leap ahead without having been set anew."""
    return max(MOST_REORDERED * period, float(LONGEST_PAUSE / tick)) if is_broadcast else math.inf


def mended(
    found: Sequence[int | None], tick: Fraction, period: Fraction, *, is_broadcast: bool
) -> tuple[list[int], Fraction]:
    """Times that never fall, and their tick, for pictures whose timestamps are missing, repeated
    or out of order. `period` is the ticks of a frame by the file's header.
    """
    places = np.array([n for n, stamp in enumerate(found) if stamp is not None], np.int64)
    stamps = np.array([stamp for stamp in found if stamp is not None], np.int64)
    by_header = list(range(len(found))), tick * period
    if not len(stamps) or not np.ptp(stamps):
        return by_header
    starts = breaks(stamps, tick, is_broadcast=is_broadcast)
    runs = [np.sort(run) for run in np.split(stamps, starts)]
    usual = float(np.median(np.abs(np.diff(np.concatenate(runs))) / np.diff(places)))
    for before, run in pairwise(runs):
        run += before[-1] + round(usual) - run[0]
    stamps = np.concatenate(runs)
    if len(stamps) == len(found):
        return stamps.tolist(), tick
    if np.ptp(stamps - places * float(period)) < 2 * period:
        return by_header
    numbers = np.arange(len(found))
    outside = numbers - numbers.clip(places[0], places[-1])
    filled = np.interp(numbers, places, stamps) + outside * usual
    return filled.round().astype(np.int64).tolist(), tick


def lead_of(sounds: Sequence[Fraction], first_picture: Fraction, *, is_broadcast: bool) -> Fraction:
    """The seconds for which sound plays before the first picture, which a player's clock counts.
    A broadcast may also carry other programmes, whose clocks are their own.
    """
    longest = LONGEST_PAUSE if is_broadcast else math.inf
    leads = (first_picture - start for start in sounds)
    return max((lead for lead in leads if SHORTEST_LEAD < lead < longest), default=Fraction(0))
