"""What a video's scores were made from, so that a rerun can tell whether they still hold."""

import hashlib
import os
from pathlib import Path
from typing import Self

import msgspec
import torch
from msgspec.structs import replace

from spotting.ensemble import Ensemble
from spotting.sampling.record import TimelineRecord
from spotting.sampling.tracks import Track
from spotting.scoring.prediction import Decision
from spotting.video import Footage, Video
from spotting.video.folder import frames_in


class Origin(msgspec.Struct):
    video: str
    path: str
    model: str
    content: str
    sampling: TimelineRecord

    @classmethod
    def of(cls, track: Track, model: str) -> Self:
        path, sampling = str(track.footage.path.absolute()), TimelineRecord.of(track.timeline)
        return cls(track.name, path, model, _content_key(track.footage), sampling)

    def gives_same_scores(self, other: Self) -> bool:
        return replace(self, video=other.video, path=other.path) == other

    @property
    def place(self) -> tuple[str, int]:
        """The same for a video, or an annotated interval of it, under any name and range."""
        origin = self.sampling.origin
        return os.path.realpath(self.path), self.sampling.start if origin is None else origin

    def has_moved_to(self, other: Self) -> bool:
        """The copy of a frame folder has other times, which follow the colon."""
        is_alike = self.content.partition(":")[0] == other.content.partition(":")[0]
        return is_alike and not Path(self.path).exists()


def model_key(ensemble: Ensemble) -> str:
    """Changes with the weights, and with every setting that changes scores."""
    digest = hashlib.blake2b(digest_size=12)
    for spotter in ensemble.members.values():
        windows = replace(spotter.card.windows, batch_size=1)
        card = replace(spotter.card, windows=windows, decision=Decision("none", 0, None))
        digest.update(msgspec.json.encode(card))
        for weight in spotter.network.state_dict().values():
            digest.update(weight.cpu().contiguous().view(-1).view(torch.uint8).numpy().data)
    return digest.hexdigest()


def _content_key(footage: Footage) -> str:
    if isinstance(footage, Video):
        return footage.key
    names = sorted(frames_in(footage.path))
    jpegs = [(name, (footage.path / name).stat()) for name in names]
    sizes = [(name, status.st_size) for name, status in jpegs]
    times = [status.st_mtime_ns for _, status in jpegs]
    digests = (hashlib.blake2b(repr(facts).encode(), digest_size=12) for facts in (sizes, times))
    return ":".join(digest.hexdigest() for digest in digests)
