"""Predictions held against the truth, by the matching that `spotting score` uses."""

import heapq
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from spotting.annotations import Catalog, Entry
from spotting.report.results import Result
from spotting.scoring.detections import Truth
from spotting.scoring.evaluation import ScoreSettings
from spotting.scoring.figures import Figures, measure
from spotting.scoring.frames import match
from spotting.scoring.pairing import Pair, pair_with_truth
from spotting.video.clock import Integers

MOST_MISTAKES = 6  # of each kind, at each tolerance


class Verdict(NamedTuple):
    """Detections are matched from the best down, so no threshold changes who hits what."""

    entry: Entry
    truth: Truth
    hits: dict[int, Integers]  # by tolerance: the true event that each detection hits, or -1


class Mistake(NamedTuple):
    badness: tuple[float, ...]
    video: int
    row: int  # among its video's detections, or true events
    position: int


class Judgement(NamedTuple):
    figures: Figures
    classes: tuple[str, ...]  # those of the truth
    verdicts: dict[int, Verdict]  # by the number of each labelled video
    unpredicted: Counter[str]  # the true events of videos without predictions, by class
    # The worst, by tolerance. Every threshold leaves a head of each list.
    false_alarms: dict[int, list[Mistake]]
    misses: dict[int, list[Mistake]]


def judge(
    results: Sequence[Result], truth: Catalog, settings: ScoreSettings, origin: object
) -> Judgement:
    pairs = pair_with_truth([result.listing for result in results], truth, origin)
    entries = {pair.listing.name: pair.entry for pair in pairs if pair.listing.timeline}
    tolerances = sorted(set(settings.tolerances))
    verdicts = {
        number: _verdict(Pair(entries[result.name], result.listing), tolerances)
        for number, result in enumerate(results)
        if result.name in entries
    }
    absent = tuple(pair.entry for pair in pairs if not pair.listing.timeline)
    return Judgement(
        measure(settings, pairs),
        truth.classes,
        verdicts,
        Catalog((), absent).counts(),
        {n: _worst(_false_alarms(results, verdicts, n, len(truth.classes))) for n in tolerances},
        {n: _worst(_misses(results, verdicts, n)) for n in tolerances},
    )


def _verdict(pair: Pair, tolerances: Sequence[int]) -> Verdict:
    truth, found = pair.in_frames()
    return Verdict(
        pair.entry, truth, {radius: match(truth, found, radius) for radius in tolerances}
    )


def _worst(mistakes: Iterator[Mistake]) -> list[Mistake]:
    return heapq.nlargest(MOST_MISTAKES, mistakes, key=lambda mistake: mistake.badness)


def _false_alarms(
    results: Sequence[Result], verdicts: Mapping[int, Verdict], tolerance: int, classes: int
) -> Iterator[Mistake]:
    """The higher the score, the worse."""
    for number, verdict in verdicts.items():
        listing = results[number].listing
        rows = np.flatnonzero((verdict.hits[tolerance] < 0) & (listing.labels < classes))
        positions = listing.positions()
        for row in rows[(-listing.scores[rows]).argsort()[:MOST_MISTAKES]].tolist():
            yield Mistake((listing.scores[row],), number, row, int(positions[row]))


def _misses(
    results: Sequence[Result], verdicts: Mapping[int, Verdict], tolerance: int
) -> Iterator[Mistake]:
    """The weaker the detection that hits it, the worse. Of equals, the lower the curve there."""
    for number, (_, truth, hits) in verdicts.items():
        result, hit = results[number], hits[tolerance]
        scores = np.zeros(len(truth.labels))
        scores[hit[hit >= 0]] = result.listing.scores[hit >= 0]
        for row, (position, label) in enumerate(np.transpose(truth).tolist()):
            curve = result.curves.get(result.listing.classes[label], ())
            level = int(curve[position]) if 0 <= position < len(curve) else 0
            yield Mistake((-scores[row], -level), number, row, position)
