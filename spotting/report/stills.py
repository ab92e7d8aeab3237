"""Single frames as small JPEGs: a filmstrip of each video, and pictures of the worst mistakes."""

import logging
from collections.abc import Iterator, Mapping
from functools import partial
from typing import NamedTuple

import av
import numpy as np
import simplejpeg
from tqdm import tqdm

from spotting.errors import SpottingError
from spotting.report.results import Result
from spotting.video import Footage, Size, Video
from spotting.video.clock import Integers
from spotting.video.picture import Pixels
from spotting.video.workers import worker_pool

log = logging.getLogger(__name__)

STILLS = 1500  # that the filmstrips share
LONGEST_STRIP = 240
SHORTEST_STAND_IN = 6  # stills of a video that cannot be played
HEIGHT, QUALITY = 144, 60
WORTH_WORKERS = 16  # videos


class Order(NamedTuple):
    footage: Footage
    frames: list[int]  # which rise
    height: int


def order_stills(
    result: Result, footage: Footage, mistakes: set[int], threshold: float, videos: int, plays: bool
) -> Order:
    """A filmstrip and the frames of `mistakes`. More stills than a video's share are small."""
    share = min(max(1, STILLS // videos), LONGEST_STRIP)
    count = share if plays else max(share, SHORTEST_STAND_IN)
    frames = mistakes | _filmstrip(result, footage, count, threshold)
    return Order(footage, sorted(frames), HEIGHT if mistakes or count == share else HEIGHT // 2)


def _filmstrip(result: Result, footage: Footage, most: int, threshold: float) -> set[int]:
    """Frames from all over the video, and those of its strongest events."""
    timeline, listing = result.timeline, result.listing
    count = max(1, min(most, len(timeline.frames) // 4))
    strongest = (-listing.scores).argsort()[: min(count // 3, (listing.scores >= threshold).sum())]
    positions = listing.positions()[strongest].clip(max=len(timeline.frames) - 1)
    gap = (timeline.stop - timeline.start) / (count - len(strongest))
    frames = timeline.start + (gap * np.arange(count - len(strongest))).astype(np.int64)
    keys = footage.keyframe_of(frames)  # which cost one picture each, and not hundreds
    frames = np.where((frames - keys < gap / 2) & (keys >= timeline.start), keys, frames)
    return {*frames.tolist(), *timeline.frames[positions].tolist()}


def take_stills(orders: Mapping[int, Order]) -> dict[int, dict[int, bytes]]:
    """For each video, by its number, a JPEG of each frame."""
    each = partial(worker_pool().map, chunksize=4) if len(orders) >= WORTH_WORKERS else map
    taken = each(_stills, orders.values())
    progress = tqdm(taken, "Taking stills", len(orders), leave=False, delay=1, disable=None)
    stills = {}
    for number, (jpegs, fault) in zip(orders, progress, strict=True):
        stills[number] = jpegs
        if fault:
            log.warning(fault)
    return stills


def small_pictures(footage: Footage, frames: Integers, most: int) -> Iterator[Pixels]:
    """At most so many pixels high, in the shape shown, and with the even sides that H.264 needs."""
    height = min(most, footage.size.height)
    size = Size(*(max(2, round(side / 2) * 2) for side in (height, height * footage.aspect)))
    if isinstance(footage, Video):
        return map(np.ascontiguousarray, footage.pictures(frames, size))
    whole = (av.VideoFrame.from_ndarray(picture, "rgb24") for picture in footage.pictures(frames))
    scaled = (frame.reformat(size.width, size.height).to_ndarray() for frame in whole)
    return (np.ascontiguousarray(picture, np.uint8) for picture in scaled)


def _stills(order: Order) -> tuple[dict[int, bytes], str | None]:
    """A damaged video gives the stills before the damage, and what is wrong with it."""
    jpegs = {}
    try:
        pictures = small_pictures(order.footage, np.array(order.frames), order.height)
        for frame, picture in zip(order.frames, pictures, strict=True):
            jpegs[frame] = simplejpeg.encode_jpeg(picture, QUALITY, colorsubsampling="420")
    except SpottingError as error:
        return jpegs, str(error)
    return jpegs, None
