"""The events of a video, held against its frames."""

from collections import defaultdict
from collections.abc import Iterator

from spotting.annotations import Event
from spotting.checking.problems import Problem
from spotting.sampling.tracks import Track


def event_problems(track: Track) -> Iterator[Problem]:
    clock, frames = track.footage.clock, track.timeline.frames
    lasts = f", {float(clock.duration):.3f} s" if clock.timed else ""
    together = defaultdict(list)
    for event, position in zip(track.entry.events or (), track.positions.tolist(), strict=True):
        if position < len(frames):
            together[position].append(event)
        else:
            text = f"{track.name!r} has {len(clock)} frames{lasts}, and {described(event)}"
            yield Problem("events past the end", text)
    for events in together.values():
        if len(events) > 1:
            repeated = len({(event.label, event.at) for event in events}) < len(events)
            kind = "events listed twice" if repeated else "events that share a sampled frame"
            yield Problem(kind, f"{track.name!r}: {', '.join(map(described, events))}", False)


def described(event: Event) -> str:
    moment = f"frame {event.at}" if isinstance(event.at, int) else f"{float(event.at):.3f} s"
    return f"{event.label!r} at {moment}"
