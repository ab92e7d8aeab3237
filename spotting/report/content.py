"""Everything that a report shows, as the plain data that `web/data.js` reads."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from spotting.report.page import Page
from spotting.report.playback import Source, sources_of
from spotting.report.results import Result
from spotting.report.stills import order_stills, take_stills
from spotting.report.verdicts import Judgement, Mistake, Verdict
from spotting.sampling.timeline import Timeline
from spotting.video import Clock, Footage

log = logging.getLogger(__name__)

Data = dict[str, Any]

AROUND = np.array([-2, 0, 2])  # the sampled frames that picture a mistake


def fill_page(
    page: Page,
    title: str,
    results: Sequence[Result],
    footage: Mapping[int, Footage],
    judgement: Judgement | None,
    threshold: float,
) -> None:
    """Write the report. `footage` goes by the numbers of `results`, and may have gaps."""
    sources = sources_of(footage, [result.timeline for result in results], page.path, page.room)
    _report_sources(list(sources.values()))
    pictured = _pictured(judgement, results)
    stills = take_stills(
        {
            n: order_stills(results[n], v, pictured[n], threshold, len(footage), bool(sources[n]))
            for n, v in footage.items()
        }
    )

    verdicts = judgement.verdicts if judgement else {}
    videos = [
        {
            "name": result.name,
            "found": _detections(result),
            "truth": _truth(result, verdicts[n]) if n in verdicts else None,
            "aspect": footage[n].aspect if n in footage else None,
            "stills": [[frame, page.attach(jpeg)] for frame, jpeg in stills.get(n, {}).items()],
            "detail": page.attach_json(_detail(page, result, sources.get(n, []))),
        }
        for n, result in enumerate(results)
    ]
    page.write(
        {
            "title": title,
            "classes": results[0].listing.classes,
            "threshold": threshold,
            "videos": videos,
            "scoring": judgement and _scoring(judgement, results),
        }
    )


def _detections(result: Result) -> Data:
    listing = result.listing
    return {
        "frames": listing.frames,
        "positions": listing.positions(),
        "labels": listing.labels,
        "scores": listing.scores,
        "notes": _notes(result.notes),
    }


def _truth(result: Result, verdict: Verdict) -> Data:
    return {
        "frames": verdict.entry.event_frames(result.timeline.clock),
        "positions": verdict.truth.positions,
        "labels": verdict.truth.labels,
        "notes": _notes([event.notes for event in verdict.entry.events or ()]),
        "hits": verdict.hits,
    }


def _notes(notes: Sequence[Mapping[str, str]]) -> dict[int, str]:
    return {row: ", ".join(note.values()) for row, note in enumerate(notes) if note}


def _detail(page: Page, result: Result, sources: Sequence[Source]) -> Data:
    """What is needed only while this video is open."""
    timeline, classes = result.timeline, result.listing.classes
    flat = np.zeros(len(timeline.frames), np.uint8)
    curves = b"".join(result.curves.get(name, flat).tobytes() for name in classes)
    return {
        "clock": _clock(timeline.clock),
        "start": timeline.start,
        "stop": timeline.stop,
        "rate": timeline.rate,
        "sampled": np.diff(timeline.frames, prepend=0),
        "curves": page.attach_zipped(curves),
        "sources": [_source(page, source) for source in sources],
    }


def _source(page: Page, source: Source) -> Data:
    media = source.media
    return {
        **({"link": media} if isinstance(media, str) else {"clip": page.attach(media)}),
        "clock": _clock(source.clock),
        "first": source.first,
        "reordersInMkv": source.reorders_in_mkv,
    }


def _clock(clock: Clock) -> Data:
    steps = np.diff(clock.ticks, prepend=0)  # which compress to almost nothing
    return {"steps": steps, "tick": clock.tick.as_integer_ratio(), "timed": clock.timed}


def _scoring(judgement: Judgement, results: Sequence[Result]) -> Data:
    def listed(worst: Mapping[int, list[Mistake]]) -> dict[int, list[Data]]:
        return {
            tolerance: [
                {"video": m.video, "row": m.row, "frames": _around(m, results[m.video].timeline)}
                for m in mistakes
            ]
            for tolerance, mistakes in worst.items()
        }

    figures, classes = judgement.figures, judgement.classes
    return {
        "tolerances": list(judgement.misses),
        "figures": [
            {"name": key, "mean": mean, "classes": list(map(figures.per_class[key].get, classes))}
            for key, mean in figures.means.items()
        ],
        "unpredicted": [judgement.unpredicted[name] for name in classes],
        "falseAlarms": listed(judgement.false_alarms),
        "misses": listed(judgement.misses),
    }


def _pictured(judgement: Judgement | None, results: Sequence[Result]) -> dict[int, set[int]]:
    """For each video, the frames that show its mistakes."""
    frames = defaultdict(set)
    if judgement:
        for mistake in chain(*judgement.false_alarms.values(), *judgement.misses.values()):
            frames[mistake.video].update(_around(mistake, results[mistake.video].timeline))
    return frames


def _around(mistake: Mistake, timeline: Timeline) -> list[int]:
    return timeline.frames.take(mistake.position + AROUND, mode="clip").tolist()


def _report_sources(sources: Sequence[Sequence[Source]]) -> None:
    inside = sum(any(isinstance(source.media, bytes) for source in own) for own in sources)
    bare = sum(not own for own in sources)
    counts = {"inside the page": inside, "linked": len(sources) - inside - bare, "as stills": bare}
    if sources:
        log.info("Videos: " + ", ".join(f"{n} {how}" for how, n in counts.items() if n))
