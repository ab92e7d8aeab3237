"""What the browser plays: a clip inside the page, or the video file through a link."""

import io
import logging
import os
from collections.abc import Mapping, Sequence
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, TypeGuard
from urllib.parse import quote

import av
import numpy as np
from tqdm import tqdm

from spotting.errors import SpottingError
from spotting.report.stills import small_pictures
from spotting.sampling.timeline import Timeline
from spotting.video import Clock, Footage, Video
from spotting.video.container import open_stream
from spotting.video.writing import write_video

log = logging.getLogger(__name__)

MP4 = (".mp4", ".m4v", ".mov")
CONTAINERS, CODECS = (*MP4, ".mkv", ".webm"), ("h264", "hevc", "vp8", "vp9", "av1")

SMALL_FILE = 2e6  # bytes, which are copied even if that is more than a video's share of the room
HEIGHT, UNKNOWN_RATE = 360, 25
ENCODER = {"preset": "veryfast", "crf": "25", "g": "25"}
BYTES_PER_FRAME = 2000  # about
# Encoding stops at this many source pixels, with small frames counted as `LEAST_PIXELS`: a minute
# of 1080p at 30 fps, or ten of 360p.
MOST_PIXELS, LEAST_PIXELS = 4e9, 640 * 360


class Source(NamedTuple):
    media: bytes | str  # an MP4 file, or a relative address
    clock: Clock  # of its own frames
    first: int = 0  # the frame of the video with which it begins
    is_original: bool = True
    reorders_in_mkv: bool = False  # its codec may store frames out of order, in a Matroska file


def sources_of(
    footage: Mapping[int, Footage], timelines: Sequence[Timeline], page: Path, room: float
) -> dict[int, list[Source]]:
    """What to try for each video, the best first. Clips take at most `room` bytes."""
    sources = {n: _links(v, page) if _browsers_play(v) else [] for n, v in footage.items()}
    embedder = _Embedder(room, share=room / max(1, len(footage)))
    neediest = sorted(footage, key=lambda n: bool(sources[n]) and _plays_anywhere(footage[n]))
    for number in tqdm(neediest, "Embedding videos", leave=False, delay=1, disable=None):
        if clip := embedder.clip(footage[number], timelines[number]):
            sources[number] = [clip] if clip.is_original else [*sources[number], clip]
    return sources


class _Embedder:
    """Makes clips for as long as there is room in the page, and time to encode."""

    def __init__(self, room: float, share: float) -> None:
        self.room, self.share, self.pixels = room, max(share, SMALL_FILE), MOST_PIXELS

    def clip(self, footage: Footage, timeline: Timeline) -> Source | None:
        frames = np.arange(timeline.start, timeline.stop)
        pixels = len(frames) * max(LEAST_PIXELS, footage.size.height * footage.size.width)
        fits = footage.path.stat().st_size <= min(self.room, self.share)
        try:
            clip = _copied(footage) if fits and len(frames) == len(footage) else None
            if not clip and pixels <= self.pixels and len(frames) * BYTES_PER_FRAME <= self.room:
                self.pixels -= pixels
                clip = _encoded(footage, timeline)
        except SpottingError as error:
            log.warning(str(error))
            return None
        if not clip or len(clip.media) > self.room:
            return None
        self.room -= len(clip.media)
        return clip


def _browsers_play(footage: Footage) -> TypeGuard[Video]:
    """A browser finds frames by their timestamps, so these must tell the frames apart."""
    return (
        isinstance(footage, Video)
        and footage.path.suffix.lower() in CONTAINERS
        and footage.codec in CODECS
        and footage.access != "count"
        and not footage.lead
    )


def _plays_anywhere(video: Footage) -> bool:
    """Chromium needs a graphics card for HEVC, and fails after some seeks in open GOPs."""
    return isinstance(video, Video) and video.codec != "hevc" and not video.needs_recovery


def _links(footage: Video, page: Path) -> list[Source]:
    """From the page as it was named and, since a browser follows no symlink, as it really is."""
    folders = page.absolute().parent, page.parent.resolve()
    addresses = dict.fromkeys(_address(footage.path, folder) for folder in folders)
    reorders = footage.path.suffix.lower() == ".mkv" and footage.codec in ("h264", "hevc")
    return [Source(address, footage.clock, reorders_in_mkv=reorders) for address in addresses]


def _address(video: Path, folder: Path) -> str:
    try:
        path = Path(os.path.relpath(video, folder))
    except ValueError:  # on another drive
        return video.as_uri()
    return f"./{quote(os.fsencode(path.as_posix()))}"


def _copied(video: Footage) -> Source | None:
    """The pictures of a plain MP4 file as they are, without its sound, title or location."""
    if not (isinstance(video, Video) and video.path.suffix.lower() in MP4):
        return None
    form = video.codec, video.access, video.picture.pixel_format, video.picture.quarter_turns
    if form != ("h264", "packets", "yuv420p", 0) or not _plays_anywhere(video):
        return None
    clip = io.BytesIO()
    with open_stream(video.path) as (container, stream):
        packets = [packet for packet in container.demux(stream) if packet.size]
        if len(packets) != len(video) or video.origin:  # trimmed, or late
            return None
        with av.open(clip, "w", format="mp4") as output:
            copy = output.add_stream_from_template(stream, opaque=True)
            for packet in packets:
                packet.stream = copy
                output.mux_one(packet)
    return Source(clip.getvalue(), video.clock)


def _encoded(footage: Footage, timeline: Timeline) -> Source:
    """Every frame once, at the mean rate."""
    frames, clock = np.arange(timeline.start, timeline.stop), timeline.clock
    rate = clock.rate.limit_denominator(1001) if clock.timed else Fraction(UNKNOWN_RATE)
    with TemporaryDirectory() as folder:
        file = Path(folder, "clip.mp4")
        write_video(file, small_pictures(footage, frames, HEIGHT), rate, options=ENCODER)
        steady = Clock(np.arange(len(frames) + 1), 1 / rate)
        return Source(file.read_bytes(), steady, timeline.start, is_original=False)
