"""A stretch of a video, copied without decoding into a small and plain MP4 file.

DALI is exact on plain files only. An excerpt has one stream, timestamps that count
0, 1, 2, and a name of our choosing, whatever the original had. That keeps edit lists,
variable rates, other streams and spaces in paths away from DALI, spares it a scan of the whole
file, and leaves out the pictures that nothing needs.

It also loses its cropping, such as the 8 rows that fill 1080 up to 1088. DALI keeps its decoders
by the size that is shown and looks for them by the size that is coded. For a cropped file it makes
a new one every time, which takes a tenth of a second, or else takes one that was made for another.
"""

from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np

from spotting.video.clock import Integers
from spotting.video.file import Video
from spotting.video.packets import needed_packets
from spotting.video.picture import Size
from spotting.video.sps import Sps
from spotting.video.units import Units

TICK = Fraction(1, 25)


class Excerpt(NamedTuple):
    path: Path
    length: int
    wanted: Integers  # where the frames that were asked for lie in it
    size: Size  # of its pictures
    shown: tuple[slice, slice]  # the rows and columns of those that belong to the video's


def cut_excerpt(video: Video, frames: Integers, folder: Path) -> Excerpt:
    """Copy what `frames` need into `folder`, which no one else may be using."""
    keys, stamps = video.stamps_of(frames)
    with video.opened() as (container, stream):
        packets = list(needed_packets(video.path, container, stream, keys, stamps))
        units, size = Units.of(stream), video.picture.size
        sps = units.sps(packets[0]) if units else None
        kept = np.array([packet.pts for packet in packets])
        ranks = kept.argsort().argsort()
        delay = int((np.arange(len(ranks)) - ranks).max())
        # DALI keeps an index for every file name until the process ends. Excerpts of one length
        # have the same index, so naming them by length keeps that cache right, and small.
        path = folder / f"{len(packets)}.mp4"
        with av.open(
            str(path), "w", options={"video_track_timescale": str(TICK.denominator)}
        ) as output:
            copy = output.add_stream_from_template(stream, opaque=True)
            if units and sps:
                copy.codec_context.extradata = units.uncropped_header()
                copy.codec_context.height, copy.codec_context.width = sps.coded
            for order, (packet, rank) in enumerate(zip(packets, ranks.tolist(), strict=True)):
                plain = av.Packet(units.uncropped(packet) if units and sps else bytes(packet))
                plain.stream, plain.time_base, plain.duration = copy, TICK, 1
                plain.pts, plain.dts, plain.is_keyframe = rank, order - delay, order == 0
                output.mux_one(plain)
    wanted = np.sort(kept).searchsorted(stamps).astype(np.int64)
    if sps is None:
        return Excerpt(path, len(packets), wanted, size, (slice(None), slice(None)))
    return Excerpt(path, len(packets), wanted, sps.coded, _shown(size, sps))


def _shown(size: Size, sps: Sps) -> tuple[slice, slice]:
    """As FFmpeg crops: it keeps some columns on the left, for its rows to be aligned in memory."""
    left, right, top, _ = sps.crop
    left = min(left, sps.coded.width - right - size.width)
    return slice(top, top + size.height), slice(left, left + size.width)
