"""A scan of a file for the timestamp of every picture, since headers lie."""

import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from fractions import Fraction
from itertools import islice, pairwise
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

import av
import msgspec
import numpy as np
from av.container import InputContainer

from spotting.errors import SpottingError
from spotting.files import atomic, edition_of, fingerprint
from spotting.video.clock import Integers
from spotting.video.container import open_stream
from spotting.video.packets import all_packets, decoded
from spotting.video.picture import Picture, check_pixels
from spotting.video.scan import Key, Scan, scan_packets
from spotting.video.structure import check_structure
from spotting.video.timing import breaks, lead_of, mended
from spotting.video.transport import check_end, check_packets
from spotting.video.units import Units

VERSION = 2
ONE_PICTURE_PER_PACKET = {"h264", "hevc", "vp9", "av1", "mjpeg", "prores", "ffv1"}
BROADCAST = ("mpegts", "mpeg")  # formats whose clock may be set anew
TRIAL = 100  # pictures that are decoded where the packets leave a doubt

# packets: each packet that is shown holds one picture, named by its timestamp.
# stamps:  some packets give no picture, but a timestamp still names each picture.
# count:   timestamps are missing, repeated or out of order, so pictures are counted from the start.
Access = Literal["packets", "stamps", "count"]


class Coding(msgspec.Struct, frozen=True):
    codec: str
    profile: str | None
    is_grey: bool  # H.264 without chroma
    needs_recovery: bool  # H.264 with keyframes that are not IDR pictures
    needs_parser: bool  # to find its packets and keyframes
    changes: bool  # its size or other settings, part way through


class Index(msgspec.Struct, frozen=True):
    coding: Coding
    picture: Picture
    access: Access
    tick: tuple[int, int]
    lead: int  # ticks of sound before the first picture
    stamps: list[int]  # one for each picture, and one more for the end of the last
    keys: list[int]  # the timestamps of keyframes, shown or not
    key: str = ""  # the file's fingerprint


class _Header(NamedTuple):
    form: str
    number: int  # of the stream
    tick: Fraction
    period: Fraction  # ticks of a frame
    reorders: bool
    lead: Fraction  # seconds


class _Order(NamedTuple):
    stamps: Integers  # of the packets that have one, in the order of decoding
    shown: Integers  # rising
    is_named: bool  # each packet has a timestamp of its own, and some are keyframes
    is_even: bool

    @classmethod
    def of(cls, scan: Scan) -> Self:
        stamps = np.array([stamp for stamp in scan.stamps if stamp is not None], np.int64)
        steps = np.diff(rising := np.sort(stamps))
        is_named = bool(scan.keys and len(stamps) == len(scan.stamps) and steps.all())
        is_even = bool(is_named and len(steps) and steps.max() < 1.5 * steps.min())
        return cls(
            stamps, rising[~np.isin(rising, np.array(scan.hidden, float))], is_named, is_even
        )


def cached_index(edition: str, cache: Path) -> Index | None:
    try:
        data = _cache_file(edition, cache).read_bytes()
        is_whole = data[:4] == _checksum(data[4:])
        return msgspec.msgpack.decode(data[4:], type=Index) if is_whole else None
    except (OSError, msgspec.DecodeError):
        return None


def build_index(path: Path, edition: str, cache: Path, workers: int) -> Index:
    with ThreadPoolExecutor(1) as beside:
        key = beside.submit(fingerprint, path)
        index = msgspec.structs.replace(_scan(path, workers), key=key.result())
    if edition_of(path) != edition:
        raise SpottingError(f"{path} changed while it was read. Is it still being written?")
    # A cache that cannot be written only costs time.
    with suppress(OSError), atomic(_cache_file(edition, cache)) as file:
        data = msgspec.msgpack.encode(index)
        file.write(_checksum(data) + data)
    return index


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4)


def _cache_file(edition: str, cache: Path) -> Path:
    return cache / "index" / f"{edition}.{VERSION}"


def _scan(path: Path, workers: int) -> Index:
    with open_stream(path) as (container, stream):
        scan, parse = _packets(path, container, stream, workers)
        first = next(decoded(path, stream, all_packets(path, container, stream)), None)
        if first is None or not stream.time_base:
            raise SpottingError(f"{path} holds no picture that can be decoded")
        picture, header = Picture.of(first, stream), _header(container, stream, first)
        coding = _coding(stream, scan.keys, parse)
    check_pixels(path, picture.size)
    order, keys = _Order.of(scan), _starting_points(scan.keys)
    check_structure(path, header.form, has_gaps=not order.is_even)
    if header.form == "mpegts":
        check_packets(path, header.number, has_gaps=not order.is_even)
    access: Access = "packets"
    shown, tick = order.shown.tolist(), header.tick
    if not (
        coding.codec in ONE_PICTURE_PER_PACKET
        and _runs_on(order, scan.keys, header)
        and first.pts == shown[0]
        and _passes_trial(path, order, picture, header)
    ):
        named = set(shown) if order.is_named else set()
        access, shown, tick = _index_by_decoding(path, named, scan.keys, header)
    if header.form == "mpegts" and access != "count":
        check_end(path, keys, int(order.stamps[-1]))
    last = (shown[-1] - shown[0]) / (len(shown) - 1) if len(shown) > 1 else header.period
    shown.append(shown[-1] + max(1, round(last)))
    usable = sorted(keys) if access != "count" else []
    lead = round(header.lead / tick)
    return Index(coding, picture, access, tick.as_integer_ratio(), lead, shown, usable)


def _packets(
    path: Path, container: InputContainer, stream: av.VideoStream, workers: int
) -> tuple[Scan, bool]:
    """The scan, and whether it took FFmpeg's parser. An MP4 file needs none if it is right about
    its keyframes.
    """
    if container.format.name.startswith("mov") and stream.codec_context.name == "h264":
        scan = scan_packets(path, workers, parse=False)
        if scan.keys and not any(key.needs_recovery for key in scan.keys):
            return scan, False
    return scan_packets(path, workers), True


def _header(container: InputContainer, stream: av.VideoStream, first: av.VideoFrame) -> _Header:
    tick = _fraction(stream.time_base)
    sounds = [
        sound.start_time * _fraction(sound.time_base)
        for sound in container.streams.audio
        if sound.start_time is not None
    ]
    # AVI stores the order of decoding only, and FFmpeg makes its timestamps up.
    is_timed = sounds and first.pts is not None and container.format.name != "avi"
    return _Header(
        form=container.format.name,
        number=stream.id,
        tick=tick,
        period=1 / (tick * _fraction(stream.guessed_rate or 25)),
        reorders=stream.codec_context.has_b_frames,
        lead=lead_of(min(sounds), (first.pts or 0) * tick) if is_timed else Fraction(0),
    )


def _coding(stream: av.VideoStream, keys: list[Key], parse: bool) -> Coding:
    units = Units.of(stream)
    return Coding(
        codec=stream.codec_context.codec.canonical_name,
        profile=stream.codec_context.profile,
        is_grey=bool(units and units.is_grey()),
        needs_recovery=any(key.needs_recovery for key in keys),
        needs_parser=parse,
        changes=len({key.settings or b"" for key in keys}) > 1,
    )


def _starting_points(keys: list[Key]) -> list[int]:
    """Not the keyframes that rely on settings which an earlier one brought."""
    stamps, header_holds = [], True
    for key in keys:
        if key.settings is not None:
            header_holds = not key.settings
        if header_holds or key.settings:
            stamps.append(key.stamp)
    return stamps


def _runs_on(order: _Order, keys: list[Key], header: _Header) -> bool:
    """Whether it begins with a keyframe, and its own clock takes it from there to its end."""
    stamps, shown = order.stamps, order.shown
    if header.form == "avi" or not (order.is_named and len(shown)):
        return False
    is_latest = np.maximum.accumulate(stamps) == stamps
    return bool(
        stamps[0] == keys[0].stamp <= shown[0]
        and is_latest[np.isin(stamps, [key.stamp for key in keys])].all()
        and not (header.form in BROADCAST and len(breaks(stamps, header.tick, is_broadcast=True)))
    )


def _passes_trial(path: Path, order: _Order, picture: Picture, header: _Header) -> bool:
    """Interlaced video may give each field a packet. A copy of an AVI file or of a bare stream is
    stamped in the order of decoding.
    """
    if picture.interlaced and not order.is_even:
        return False
    in_doubt = picture.interlaced or (header.reorders and (np.diff(order.stamps) > 0).all())
    return not in_doubt or _decoded_stamps(path, TRIAL) == order.shown[:TRIAL].tolist()


def _index_by_decoding(
    path: Path, packets: set[int], keys: list[Key], header: _Header
) -> tuple[Access, list[int], Fraction]:
    found, is_broadcast = _decoded_stamps(path), header.form in BROADCAST
    stamps = [stamp for stamp in found if stamp is not None]
    # After a point of recovery, the first whole picture may come some way on.
    due = (key.stamp for key in keys if not key.needs_recovery)
    if is_broadcast and not set(stamps).issuperset(due):
        raise SpottingError(f"{path} is damaged, or changes its codec part way through")
    if (
        len(stamps) == len(found)
        and packets.issuperset(stamps)
        and all(a < b for a, b in pairwise(stamps))
        and not len(breaks(np.array(stamps), header.tick, is_broadcast=is_broadcast))
    ):
        return "stamps", stamps, header.tick
    return "count", *mended(found, header.tick, header.period, is_broadcast=is_broadcast)


def _decoded_stamps(path: Path, most: int | None = None) -> list[int | None]:
    with open_stream(path, threads=0) as (container, stream):
        frames = decoded(path, stream, all_packets(path, container, stream))
        return [frame.pts for frame in islice(frames, most)]


def _fraction(ratio: Any) -> Fraction:
    """From PyAV 19 on, its ratios are a type of its own."""
    return Fraction(ratio.numerator, ratio.denominator)
