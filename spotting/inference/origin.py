"""What a video's scores were made from, so that a rerun can tell whether they still hold."""

import hashlib
import os
from typing import Self

import msgspec
import torch
from msgspec.structs import replace

from spotting.ensemble import Ensemble
from spotting.sampling.record import TimelineRecord
from spotting.sampling.tracks import Track
from spotting.scoring.prediction import Decision
from spotting.video import Footage, Video
from spotting.video.folder import FRAME_NAME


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
        return replace(self, path=other.path) == other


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
    with os.scandir(footage.path) as files:
        jpegs = (file for file in files if FRAME_NAME.fullmatch(file.name))
        facts = sorted((f.name, f.stat().st_size, f.stat().st_mtime_ns) for f in jpegs)
    return hashlib.blake2b(repr(facts).encode(), digest_size=12).hexdigest()
