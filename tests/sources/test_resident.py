import numpy as np
import pytest
import torch

from spotting.sources.base import Request
from spotting.sources.resident import Resident
from spotting.sources.settings import DecodeSettings
from spotting.sources.videos import Videos
from tests import numbered


@pytest.mark.parametrize(("gib", "fits"), [(1, True), (1e-4, False)])
def test_what_fits_is_decoded_once(tmp_path, monkeypatch, gib, fits):
    paths = [numbered.video(tmp_path / f"{length}.mp4", length, (32, 48)) for length in (40, 21)]
    tracks = [numbered.track_of(path, stride=2) for path in paths]
    wanted = [[4, 6, 8], [0, 0, 2, 20]]
    with (
        Videos(torch.device("cpu"), DecodeSettings("pyav")) as videos,
        Resident(videos, gib) as kept,
    ):
        kept.keep(tracks)
        asked, submit = [], videos.submit
        monkeypatch.setattr(videos, "submit", lambda r: asked.append(r) or submit(r))
        found = kept.read(map(Request, tracks, map(np.array, wanted)))
        assert [numbered.numbers(frames) for frames in found] == wanted
    assert len(asked) == (0 if fits else 2)
