"""A scan of a file for the timestamp of every picture, since headers lie."""

from contextlib import suppress
from fractions import Fraction
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

import av
import msgspec
import numpy as np
from av.video.reformatter import ColorRange

from spotting.errors import SpottingError
from spotting.files import atomic
from spotting.video.container import open_stream
from spotting.video.picture import Picture, Size
from spotting.video.scan import scan_packets

VERSION = 1
ONE_PICTURE_PER_PACKET = {"h264", "hevc", "vp9", "av1", "mjpeg", "prores", "ffv1"}
MOST_PIXELS = 8192 * 8192

# packets: each packet that is shown holds one picture, named by its timestamp.
# stamps:  some packets give no picture, but a timestamp still names each picture.
# count:   timestamps are missing, repeated or out of order, so pictures are counted from the start.
Access = Literal["packets", "stamps", "count"]


class Index(msgspec.Struct, frozen=True):
    codec: str
    picture: Picture
    access: Access
    needs_recovery: bool  # H.264 with keyframes that are not IDR pictures
    tick: tuple[int, int]
    stamps: list[int]  # one for each picture, and one more for the end of the last
    keys: list[int]  # the timestamps of keyframes, shown or not


def cached_index(key: str, cache: Path) -> Index | None:
    try:
        return msgspec.msgpack.decode(_cache_file(key, cache).read_bytes(), type=Index)
    except (OSError, msgspec.DecodeError):
        return None


def build_index(path: Path, key: str, cache: Path, workers: int) -> Index:
    index = _scan(path, workers)
    # A cache that cannot be written only costs time.
    with suppress(OSError), atomic(_cache_file(key, cache)) as file:
        file.write(msgspec.msgpack.encode(index))
    return index


def _cache_file(key: str, cache: Path) -> Path:
    return cache / "index" / f"{key}.{VERSION}"


def _scan(path: Path, workers: int) -> Index:
    with open_stream(path) as (container, stream):
        if stream.codec_context.width * stream.codec_context.height > MOST_PIXELS:
            raise SpottingError(f"{path} has frames larger than the limit of 8192 x 8192")
        codec = stream.codec_context.codec.canonical_name
        stamps, keys, hidden, needs_recovery, _ = scan_packets(path, workers)
        first = next(container.decode(stream), None)
        if first is None or not stream.time_base:
            raise SpottingError(f"{path} holds no picture that can be decoded")
        picture = _describe(first, stream)
        tick = _fraction(stream.time_base)
        period = 1 / (tick * _fraction(stream.guessed_rate or 25))
        # AVI stores the order of decoding only, and FFmpeg makes its timestamps up.
        simple = codec in ONE_PICTURE_PER_PACKET and container.format.name != "avi"

    distinct = set(stamps) - {None}
    named = bool(keys) and len(distinct) == len(stamps)
    shown = sorted(stamp for stamp in distinct.difference(hidden) if stamp is not None)
    access: Access = "packets"
    if not (simple and named and shown and stamps[0] == keys[0] <= shown[0]):
        access, shown, tick = _index_by_decoding(path, set(shown) if named else set(), tick, period)
    last = (shown[-1] - shown[0]) / (len(shown) - 1) if len(shown) > 1 else period
    shown.append(shown[-1] + max(1, round(last)))
    usable = sorted(keys) if access != "count" else []
    return Index(codec, picture, access, needs_recovery, tick.as_integer_ratio(), shown, usable)


def _index_by_decoding(
    path: Path, packets: set[int], tick: Fraction, period: Fraction
) -> tuple[Access, list[int], Fraction]:
    with open_stream(path, threads=0) as (container, stream):
        found = [frame.pts for frame in container.decode(stream)]
    stamps = [stamp for stamp in found if stamp is not None]
    if len(stamps) == len(found):
        if packets.issuperset(stamps) and all(a < b for a, b in pairwise(stamps)):
            return "stamps", stamps, tick
        if np.ptp(stamps) > 0:
            return "count", sorted(stamps), tick
    return "count", list(range(len(found))), tick * period


def _fraction(ratio: Any) -> Fraction:
    """From PyAV 19 on, its ratios are a type of its own."""
    return Fraction(ratio.numerator, ratio.denominator)


def _describe(frame: av.VideoFrame, stream: av.VideoStream) -> Picture:
    return Picture(
        size=Size(frame.height, frame.width),
        quarter_turns=round(frame.rotation / 90) % 4,
        pixel_aspect=float(stream.sample_aspect_ratio or 1),
        pixel_format=frame.format.name,
        matrix=int(frame.colorspace),
        full_range=frame.color_range == ColorRange.JPEG,
        interlaced=bool(frame.interlaced_frame),
    )
