"""MPEG transport streams state no length, and may be cut or joined anywhere."""

from itertools import dropwhile
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from spotting.errors import SpottingError
from spotting.video.container import damage, open_stream
from spotting.video.packets import decoded, needed_packets

SYNC = 0x47
LAYOUTS = ((188, 0), (192, 4), (204, 0))  # a packet's bytes, and those before its SYNC
BEGINS, PADDED = 0x40, 0x20  # flags in a packet's second and fourth byte
VIDEO_LOADS = range(0xE0, 0xF0)
BLOCK = 1 << 13  # packets

Bytes = NDArray[np.uint8]


def is_seam(path: Path, position: int | None) -> bool:
    """Whether the packets are counted anew from here, as a second recording does."""
    with path.open("rb") as file:
        file.seek(position or 0)
        header = file.read(4)
    return header[0] == SYNC and header[3] & 15 == 0


def check_packets(path: Path, number: int, *, has_gaps: bool) -> None:
    """The last packets must be whole, and all of them if some picture may have been lost.
    `number` is that of the video's stream.
    """
    size = path.stat().st_size
    for length, before in LAYOUTS:
        stops = range(size, length - 1, -BLOCK * length)[: None if has_gaps else 1]
        if all((_block(path, stop, length)[:, before] == SYNC).all() for stop in stops):
            return _check_last_loads(path, _block(path, size, length)[:, before:], number)
    raise SpottingError(f"{path} is damaged or cut off: not all of its packets are whole")


def check_end(path: Path, keys: list[int], last: int) -> None:
    """The picture stamped `last` must be whole, and be the end of the video."""
    with open_stream(path) as (container, stream):
        start = [key for key in keys if key <= last] or keys[:1]
        packets = list(needed_packets(path, container, stream, start, [last]))
        pixels = _last_picture(path, stream, packets, last)
        # HEVC's decoder reads on past a cut without a word, and so depends on what comes next.
        if stream.codec_context.name == "hevc":
            longer = av.Packet(bytes(packets[-1]).rstrip(b"\0") + b"\x55" * 64)
            longer.pts = last
            stream.codec_context.flush_buffers()
            if pixels != _last_picture(path, stream, [*packets[:-1], longer], last):
                raise damage(path, stream, last)


def _block(path: Path, stop: int, length: int) -> Bytes:
    """The packets before the byte `stop`, one in a row."""
    size = min(BLOCK, stop // length) * length
    return np.fromfile(path, np.uint8, size, offset=stop - size).reshape(-1, length)


def _check_last_loads(path: Path, packets: Bytes, number: int) -> None:
    """A load is a picture, or a stretch of sound, which states how many bytes it has."""
    streams = (packets[:, 1].astype(int) & 31) << 8 | packets[:, 2]
    ends, videos = {}, []
    for row in np.flatnonzero(packets[:, 1] & BEGINS).tolist():
        packet = packets[row].tobytes()
        load = packet[5 + packet[4] :] if packet[3] & PADDED else packet[4:]
        if load.startswith(b"\0\0\1") and len(load) >= 6:
            ends[streams[row]] = row, int.from_bytes(load[4:6])
            videos += [streams[row]] if load[3] in VIDEO_LOADS else []
    if any((streams[row:] == each).sum() * 184 < size for each, (row, size) in ends.items()):
        raise SpottingError(f"{path} is cut off: its last picture or sound is not whole")
    beside = dropwhile(lambda each: each != number, reversed(videos))
    if set(videos).difference(beside):
        raise SpottingError(f"{path} holds one video after another: split it")


def _last_picture(path: Path, stream: av.VideoStream, packets: list[av.Packet], last: int) -> bytes:
    frames = [frame for frame in decoded(path, stream, packets) if frame.pts == last]
    if not frames:
        raise damage(path, stream, last)
    return frames[0].to_ndarray(format="rgb24").tobytes()
