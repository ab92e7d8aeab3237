"""Many clips of one video, read in one pass: asked for singly, each would start at a keyframe."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np
import torch
from torch import Tensor

from spotting.sources.base import AHEAD_BYTES, Request, Source


def read_sweeping(source: Source, requests: Sequence[Request]) -> Iterator[Tensor]:
    """As `source.read`, but neighbours that overlap or follow on share their decoding."""
    sweeps = list(_sweeps(requests))
    wanted = [np.unique(np.concatenate([each.frames for each in sweep])) for sweep in sweeps]
    plans = [source.pieces(s[0].track, frames) for s, frames in zip(sweeps, wanted, strict=True)]
    stream = source.read(piece for plan in plans for piece in plan)
    for sweep, frames, plan in zip(sweeps, wanted, plans, strict=True):
        parts = [next(stream) for _ in plan]
        held = torch.cat(parts) if len(parts) > 1 else parts[0]
        for request in sweep:
            rows = frames.searchsorted(request.frames)
            yield held[rows[0] : rows[-1] + 1] if (np.diff(rows) == 1).all() else held[rows]


def _sweeps(requests: Sequence[Request]) -> Iterator[list[Request]]:
    """Runs of requests for one track, whose distinct frames fit in memory many times over."""
    for track, run in groupby(requests, lambda request: request.track):
        most = AHEAD_BYTES // 8 // Request(track, np.zeros(1, np.int64)).bytes
        sweep, frames = list[Request](), set[int]()
        for request in run:
            sweep.append(request)
            frames.update(request.frames.tolist())
            if len(frames) >= most:
                yield sweep
                sweep, frames = [], set()
        if sweep:
            yield sweep
