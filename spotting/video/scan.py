"""One pass over a file's packets, without decoding. A large file is read in parts, side by side."""

from collections.abc import Iterator
from itertools import chain, pairwise, repeat
from pathlib import Path
from typing import NamedTuple

import av
from av.container import InputContainer

from spotting.errors import SpottingError
from spotting.video.container import open_stream
from spotting.video.packets import is_idr
from spotting.video.workers import worker_pool

PART_BYTES = 1 << 24
# These store every timestamp, so a packet is the same whether it is reached by seeking or not.
SEEKABLE = ("mov", "matroska")


class Scan(NamedTuple):
    stamps: list[int | None]  # in the order of decoding
    keys: list[int]
    hidden: list[int | None]
    needs_recovery: bool
    reached_its_stop: bool = False


def scan_packets(path: Path, workers: int) -> Scan:
    if aims := _aims(path, min(workers, path.stat().st_size // PART_BYTES)):
        starts, stops = zip(*pairwise([None, *aims, None]), strict=True)
        *parts, last = worker_pool().map(_part, repeat(path), starts, stops)
        if all(part.reached_its_stop for part in parts):
            stamps, keys, hidden, recoveries, _ = zip(*parts, last, strict=True)
            return Scan([*chain(*stamps)], [*chain(*keys)], [*chain(*hidden)], any(recoveries))
    return _part(path, None, None)


def _aims(path: Path, parts: int) -> list[int]:
    """Timestamps that cut the file evenly, if its header is right. Nothing is lost if it is not."""
    if parts < 2:
        return []
    with open_stream(path) as (container, stream):
        if not (container.format.name.startswith(SEEKABLE) and container.duration):
            return []
        length = container.duration / av.time_base / float(stream.time_base or 1)
        return [(stream.start_time or 0) + int(length * n / parts) for n in range(1, parts)]


def _part(path: Path, start: int | None, stop: int | None) -> Scan:
    """From the packet on which a seek to `start` lands, until the one for `stop`."""
    end = None
    if stop is not None:
        with open_stream(path) as (container, stream):
            landing = next(_packets(container, stream, stop), None)
            end = landing and (landing.pos, landing.pts)
    stamps: list[int | None] = []
    keys, hidden, needs_recovery = [], [], False
    with open_stream(path) as (container, stream):
        is_h264 = stream.codec_context.codec.canonical_name == "h264"
        for packet in _packets(container, stream, start):
            if end and end == (packet.pos, packet.pts):
                return Scan(stamps, keys, hidden, needs_recovery, reached_its_stop=True)
            if packet.is_corrupt:
                seconds = (packet.pts or 0) * float(stream.time_base or 0)
                raise SpottingError(f"{path} is damaged or cut off at {seconds:.1f} s")
            if packet.size:
                stamps.append(packet.pts)
                if packet.is_keyframe and packet.pts is not None:
                    keys.append(packet.pts)
                    needs_recovery |= is_h264 and not is_idr(packet, stream)
                if packet.is_discard:
                    hidden.append(packet.pts)
    return Scan(stamps, keys, hidden, needs_recovery)


def _packets(
    container: InputContainer, stream: av.VideoStream, aim: int | None
) -> Iterator[av.Packet]:
    if aim is not None:
        container.seek(aim, stream=stream)
    return container.demux(stream)
