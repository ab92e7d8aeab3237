"""Cutting a long read into requests, and sharing them between NVDEC and the CPU.

Who decodes a frame follows from the video and the machine alone, never from who is free: the two
round colours a little differently, and a second run should give the same scores.
"""

import math
import zlib
from dataclasses import dataclass

import numpy as np

from spotting.sampling.tracks import Track
from spotting.sources.base import AHEAD_BYTES, Request
from spotting.video.clock import Integers

# A piece ends at the next keyframe once it has this much to decode or to return, and anywhere at
# twice the bytes.
PIECE_PIXELS = 60_000_000
PIECE_BYTES = 40_000_000

# DALI is slow to open a file on NVDEC, and its first pipelines take over a second. So it gets a few
# long requests, and none that the cores would soon finish.
LEAST_PIXELS = 60_000_000  # in a request that comes by itself
CORES_ALONE_PIXELS = 100_000_000  # for each core, in a long read
HEAD_START_PIXELS = 40_000_000  # what a core decodes until the engines have all begun
CORES_FOR_A_PIPELINE = 2  # that decode as fast, on an H100
PACE_ON_CLIPS = 0.8  # of a pipeline that opens a file for each


def pieces(track: Track, frames: Integers) -> list[Request]:
    """Requests that can be decoded side by side without repeating work."""
    keys = track.footage.keyframe_of(frames)
    enough_frames = PIECE_PIXELS // math.prod(track.footage.size)
    enough_steps = max(1, PIECE_BYTES // Request(track, frames[:1]).bytes)
    cuts = [0]
    while (start := cuts[-1]) < len(frames):
        far = frames.searchsorted(frames[start] + enough_frames, "right")
        keyframe = keys.searchsorted(keys[min(far, start + enough_steps) - 1], "right")
        cuts.append(min(int(keyframe), start + 2 * enough_steps))
    return [Request(track, piece) for piece in np.split(frames, cuts[1:-1])]


@dataclass(frozen=True)
class Sharing:
    pipelines: int
    cores: int  # 0 to give NVDEC everything

    def goes_to_card(self, request: Request) -> bool:
        if request.on_card is not None or not self.cores:
            return request.on_card is not False
        lot = (
            zlib.crc32(request.frames.tobytes() + str(len(request.track.footage)).encode()) / 2**32
        )
        return _pixels(request) >= LEAST_PIXELS and lot < PACE_ON_CLIPS * (1 - self._balance)

    def share_out(self, parts: list[Request]) -> list[Request]:
        """In rounds that fit what is read ahead. The CPU's small pieces lead each round, so that
        the reader has something to work on while the card's long ones are under way.
        """
        if len(parts) < 4:
            return parts
        rounds = math.ceil(sum(part.bytes for part in parts) / (0.8 * AHEAD_BYTES))
        shared = []
        for numbers in np.array_split(np.arange(len(parts)), min(rounds, len(parts))):
            share = self._share_of_cores([parts[number] for number in numbers])
            own, theirs = np.split(numbers, [round(len(numbers) * share)])
            shared += [parts[number]._replace(on_card=False) for number in own]
            for group in filter(len, np.array_split(theirs, self.pipelines)):
                frames = np.concatenate([parts[number].frames for number in group])
                shared.append(Request(parts[0].track, frames, on_card=True))
        return shared

    @property
    def _balance(self) -> float:
        """The cores' share of steady work. Four pipelines keep one of them busy."""
        spare = max(self.cores - self.pipelines / 4, self.cores / 4)
        return spare / (spare + CORES_FOR_A_PIPELINE * self.pipelines)

    def _share_of_cores(self, parts: list[Request]) -> float:
        pixels = max(1, sum(map(_pixels, parts)))
        if pixels <= self.cores * CORES_ALONE_PIXELS:
            return 1
        early = self.cores * HEAD_START_PIXELS / pixels
        return early + (1 - early) * self._balance


def _pixels(request: Request) -> int:
    return int(request.frames[-1] - request.frames[0]) * math.prod(request.track.footage.size)
