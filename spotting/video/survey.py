"""Finding the timestamp of every picture, since headers lie: from the packets where they can be
believed, and else by decoding.
"""

from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from itertools import islice, pairwise
from pathlib import Path
from typing import Any, NamedTuple, Self

import av
import numpy as np
from av.container import InputContainer

from spotting.errors import SpottingError
from spotting.files import fingerprint
from spotting.video.clock import Integers
from spotting.video.container import open_stream
from spotting.video.index import Access, Coding, Index
from spotting.video.joints import has_bad_joint
from spotting.video.packets import all_packets, decoded
from spotting.video.picture import Picture, Size, check_pixels
from spotting.video.scan import SEEKABLE, Key, Scan, scan_packets
from spotting.video.structure import check_clusters, check_structure
from spotting.video.timing import breaks, lead_of, mended
from spotting.video.transport import check_end, check_packets
from spotting.video.units import Units

ONE_PICTURE_PER_PACKET = {"h264", "hevc", "vp9", "av1", "mjpeg", "prores", "ffv1"}
BROADCAST = ("mpegts", "mpeg")  # formats whose clock may be set anew
TRIAL = 100  # pictures that are decoded where the packets leave a doubt
AVI_DELAY = 4  # frames


class _Header(NamedTuple):
    form: str
    number: int  # of the stream
    tick: Fraction
    period: Fraction  # ticks of a frame
    reorders: bool
    first: int | None  # the timestamp of the first picture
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
        shown = rising[~np.isin(rising, np.array(scan.hidden, float))]
        return cls(stamps, shown, is_named, is_even)


def survey(path: Path, workers: int) -> Index:
    with open_stream(path) as (container, stream), ThreadPoolExecutor(1) as beside:
        check_structure(path, container.format.name)
        key = beside.submit(fingerprint, path)
        scan, parse = _packets(path, container, stream, workers)
        first = next(decoded(path, stream, all_packets(path, container, stream)), None)
        if first is None or not stream.time_base:
            raise SpottingError(f"{path} holds no picture that can be decoded")
        picture, header = Picture.of(first, stream), _header(container, stream, first)
        coding = _coding(stream, scan.keys, parse)
    check_pixels(path, picture.size)
    order, keys = _Order.of(scan), _starting_points(scan.keys)
    if header.form.startswith("matroska"):
        check_clusters(path, has_gaps=not order.is_even)
    if header.form == "mpegts":
        check_packets(path, header.number, has_gaps=not order.is_even)
    access, shown, tick = _timestamps(path, order, scan.keys, coding, picture, header)
    if header.form == "mpegts" and access != "count":
        check_end(path, keys, int(order.stamps[np.isin(order.stamps, shown)][-1]))
    is_open = coding.needs_recovery or (coding.codec == "hevc" and header.reorders)
    if access == "packets" and is_open and has_bad_joint(path, order.shown, scan.keys):
        access = "count"
        shown, tick = mended(_decoded_stamps(path), tick, header.period, is_broadcast=False)
    last = (shown[-1] - shown[0]) / (len(shown) - 1) if len(shown) > 1 else header.period
    return Index(
        key=key.result(),
        coding=coding,
        picture=picture,
        access=access,
        tick=tick.as_integer_ratio(),
        lead=round(header.lead / tick),
        stamps=[*shown, shown[-1] + max(1, round(last))],
        keys=sorted(keys) if access != "count" else [],
    )


def _timestamps(
    path: Path, order: _Order, keys: list[Key], coding: Coding, picture: Picture, header: _Header
) -> tuple[Access, list[int], Fraction]:
    if (
        coding.codec in ONE_PICTURE_PER_PACKET
        and _runs_on(order, keys, header)
        and _passes_trial(path, order, picture, header)
    ):
        return "packets", order.shown.tolist(), header.tick
    named = set(order.shown.tolist()) if order.is_named else set()
    access, shown, tick = _index_by_decoding(path, named, keys, header)
    has_fields = picture.interlaced and (order.shown >= shown[0]).sum() > len(shown)
    return "count" if has_fields else access, shown, tick


def _packets(
    path: Path, container: InputContainer, stream: av.VideoStream, workers: int
) -> tuple[Scan, bool]:
    """The scan, and whether it took FFmpeg's parser. H.264 in MP4 or Matroska needs none, if the
    file is right about its keyframes.
    """
    if container.format.name.startswith(SEEKABLE) and stream.codec_context.name == "h264":
        scan = scan_packets(path, workers, parse=False)
        if scan.keys and not any(key.needs_recovery for key in scan.keys):
            return scan, False
    return scan_packets(path, workers), True


def _header(container: InputContainer, stream: av.VideoStream, first: av.VideoFrame) -> _Header:
    tick = _fraction(stream.time_base)
    return _Header(
        form=container.format.name,
        number=stream.id,
        tick=tick,
        period=1 / (tick * _fraction(stream.guessed_rate or 25)),
        reorders=stream.codec_context.has_b_frames,
        first=first.pts,
        lead=sound_lead(container, stream, first),
    )


def sound_lead(container: InputContainer, stream: av.VideoStream, first: av.VideoFrame) -> Fraction:
    """In seconds. AVI stores the order of decoding only, and FFmpeg makes its timestamps up: the
    first is a few frames late for reordering, and later only where empty chunks come before it.
    """
    if first.pts is None:
        return Fraction(0)
    shown, form = first.pts * _fraction(stream.time_base), container.format.name
    if form == "avi" and shown * _fraction(stream.guessed_rate or 25) <= AVI_DELAY:
        return Fraction(0)
    sounds = [
        sound.start_time * _fraction(sound.time_base)
        for sound in container.streams.audio
        if sound.start_time is not None
    ]
    return lead_of(sounds, shown, is_broadcast=form in BROADCAST)


def _coding(stream: av.VideoStream, keys: list[Key], parse: bool) -> Coding:
    units, decoder = Units.of(stream), stream.codec_context
    return Coding(
        codec=decoder.codec.canonical_name,
        profile=decoder.profile,
        size=Size(decoder.coded_height, decoder.coded_width),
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
        and header.first == shown[0]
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
