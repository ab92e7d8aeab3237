"""One pass over a file's packets, without decoding. A large file is read in parts, side by side."""

from collections.abc import Iterator
from itertools import chain, pairwise, repeat
from pathlib import Path
from typing import NamedTuple

import av
from av.container import InputContainer

from spotting.video.container import damage, demux, open_stream
from spotting.video.transport import is_seam
from spotting.video.units import Units
from spotting.video.workers import worker_pool

PART_BYTES = 1 << 24
# These store every timestamp, so a packet is the same whether it is reached by seeking or not.
SEEKABLE = ("mov", "matroska")
SEAM = 2  # where two transport streams meet, FFmpeg marks one of the last packets of the first

Place = tuple[int | None, int | None]  # a packet's byte and timestamp


class Key(NamedTuple):
    stamp: int
    needs_recovery: bool = False
    settings: bytes | None = None  # for the decoder, beyond the file's header; None if it has none


class Scan(NamedTuple):
    stamps: list[int | None]  # in the order of decoding
    keys: list[Key]
    hidden: list[int | None]
    reached_its_stop: bool = False


def scan_packets(path: Path, workers: int, *, parse: bool = True) -> Scan:
    if aims := _aims(path, min(workers, path.stat().st_size // PART_BYTES)):
        starts, stops = zip(*pairwise([None, *aims, None]), strict=True)
        *parts, last = worker_pool().map(_part, repeat(path), starts, stops, repeat(parse))
        if all(part.reached_its_stop for part in parts):
            stamps, keys, hidden, _ = zip(*parts, last, strict=True)
            return Scan([*chain(*stamps)], [*chain(*keys)], [*chain(*hidden)])
    return _part(path, None, None, parse)


def _aims(path: Path, parts: int) -> list[int]:
    """Timestamps that cut the file evenly, if its header is right. Nothing is lost if it is not."""
    if parts < 2:
        return []
    with open_stream(path) as (container, stream):
        if not (container.format.name.startswith(SEEKABLE) and container.duration):
            return []
        length = container.duration / av.time_base / float(stream.time_base or 1)
        return [(stream.start_time or 0) + int(length * n / parts) for n in range(1, parts)]


def _part(path: Path, start: int | None, stop: int | None, parse: bool = True) -> Scan:
    """From the packet on which a seek to `start` lands, until the one for `stop`."""
    end = None
    if stop is not None:
        with open_stream(path, parse=parse) as (container, stream):
            landing = next(_packets(container, stream, stop), None)
            end = (landing.pos, landing.pts) if landing else None
    with open_stream(path, parse=parse) as (container, stream):
        return _read(path, stream, _packets(container, stream, start), end)


def _read(
    path: Path, stream: av.VideoStream, packets: Iterator[av.Packet], end: Place | None
) -> Scan:
    stamps: list[int | None] = []
    keys: list[Key] = []
    hidden: list[int | None] = []
    units, last = Units.of(stream), None
    broken = None  # the number of a packet that FFmpeg has marked
    for packet in packets:
        stamp = packet.pts
        if end and stamp == end[1] and packet.pos == end[0] and broken is None:
            return Scan(stamps, keys, hidden, reached_its_stop=True)
        if packet.is_keyframe:
            if stamp is not None:
                keys.append(_key(stream, packet, stamp, units))
            if broken is not None and len(stamps) - broken <= SEAM and is_seam(path, packet.pos):
                broken = None
        if packet.is_corrupt and broken is None:
            broken = len(stamps)
        if packet.is_discard:
            hidden.append(stamp)
        stamps.append(stamp)
        last = packet
    if broken is not None:
        raise damage(path, stream, stamps[broken])
    if units and last and not units.has_picture(last):
        if units.is_damaged(last):
            raise damage(path, stream, last.pts)
        hidden.append(last.pts)
    return Scan(stamps, keys, hidden)


def _key(stream: av.VideoStream, packet: av.Packet, stamp: int, units: Units | None) -> Key:
    if units is None:
        is_vp9 = stream.codec_context.codec.canonical_name == "vp9"
        return Key(stamp, settings=_vp9_settings(packet) if is_vp9 else None)
    settings = units.settings(packet)
    if packet.has_sidedata("new_extradata"):
        settings = bytes(packet.get_sidedata("new_extradata"))
    return Key(stamp, units.needs_recovery(packet), settings)


def _vp9_settings(keyframe: av.Packet) -> bytes:
    """The 36 bits after its first four bytes give its colours and its size."""
    return (int.from_bytes(memoryview(keyframe)[4:9]) >> 4).to_bytes(5)


def _packets(
    container: InputContainer, stream: av.VideoStream, aim: int | None
) -> Iterator[av.Packet]:
    if aim is not None:
        container.seek(aim, stream=stream)
    return demux(container, stream)
