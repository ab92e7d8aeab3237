"""Predictions as OpenSportsLab's JSON, in its newer form."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from spotting.export.soccernet import game_time
from spotting.files import write_json
from spotting.scoring.listing import SIDES, Listing, origin_of


def write_osl_predictions(file: Path, listings: Sequence[Listing], head: str) -> None:
    content = {
        "version": "2.0",
        "task": "localization",
        "metadata": {"type": "predictions"},
        "data": [_sample(listing, head) for listing in listings],
    }
    write_json(file, content, indent=2)


def _sample(listing: Listing, head: str) -> dict[str, Any]:
    """`fps` and `frame` count sampled frames, and an interval's times count from its start."""
    listing, times = listing.in_time()
    if timeline := listing.timeline:
        times = times - origin_of(timeline)
    steps = None if listing.frames is None else listing.steps()
    events = [
        {
            "head": head,
            "label": listing.classes[listing.labels[row]],
            **({} if steps is None else {"frame": int(steps[row])}),
            "position_ms": int(times[row]),
            "gameTime": game_time(int(times[row])),
            "confidence": float(listing.scores[row]),
            **({"team": SIDES[listing.sides[row]]} if listing.sides[row] >= 0 else {}),
        }
        for row in range(len(times))
    ]
    video: dict[str, Any] = {"type": "video", "path": listing.name}
    video |= {"fps": listing.rate} if listing.rate else {}
    return {"inputs": [video], **listing.source(), "events": events}
