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

# DALI takes a tenth of a second to open a file on NVDEC, and opens one at a time. So it gets a few
# long requests, none that a core would soon finish, and only some of those that come one by one.
LEAST_PIXELS = 60_000_000
HEAD_START_PIXELS = 100_000_000  # what a core decodes until the engines have all begun
SHARE_OF_CLIPS = 0.35
PIXELS_WORTH_ONE_CORE = 60_000  # an engine is worth the square root of a frame's pixels over these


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
    engines: int
    cores: int  # 0 to give NVDEC everything

    def goes_to_card(self, request: Request) -> bool:
        if request.on_card is not None or not self.cores:
            return request.on_card is not False
        lot = (
            zlib.crc32(request.frames.tobytes() + str(len(request.track.footage)).encode()) / 2**32
        )
        return _pixels(request) >= LEAST_PIXELS and lot < SHARE_OF_CLIPS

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
            for group in filter(len, np.array_split(theirs, self.engines)):
                frames = np.concatenate([parts[number].frames for number in group])
                shared.append(Request(parts[0].track, frames, on_card=True))
        return shared

    def _share_of_cores(self, parts: list[Request]) -> float:
        pixels = math.prod(parts[0].track.footage.size)
        power = self.engines * math.sqrt(pixels / PIXELS_WORTH_ONE_CORE)
        spare_cores = max(self.cores - self.engines, self.cores / 4)  # a pipeline keeps one busy
        early = min(1, self.cores * HEAD_START_PIXELS / max(1, sum(map(_pixels, parts))))
        return early + (1 - early) * spare_cores / (spare_cores + power)


def _pixels(request: Request) -> int:
    return int(request.frames[-1] - request.frames[0]) * math.prod(request.track.footage.size)
