import numpy as np
import pytest
import torch

from spotting.sources import dali, singles, sweeping
from spotting.sources.base import Request
from spotting.sources.settings import DecodeSettings
from spotting.sources.singles import Singles
from spotting.sources.videos import Videos
from tests import numbered

WAYS = [("cpu", "pyav"), ("cpu", "dali"), pytest.param("cuda:0", "auto", marks=pytest.mark.gpu)]


@pytest.fixture(scope="module")
def tracks(tmp_path_factory):
    """Two sizes, of which one is not whole JPEG blocks, and a folder of frames."""
    root = tmp_path_factory.mktemp("videos")
    paths = [numbered.video(root / f"{n}.mp4", 40 + n, (64 + n % 2 * 8, 96)) for n in range(4)]
    return [numbered.track_of(path, 2) for path in (*paths, numbered.folder(root / "folder", 40))]


def requests(tracks, count):
    random = np.random.default_rng(0)
    return [
        Request(tracks[n], 2 * np.sort(random.integers(20, size=random.integers(1, 5))))
        for n in random.integers(len(tracks), size=count)
    ]


def assert_right(wanted, found):
    for request, frames in zip(wanted, found, strict=True):
        assert frames.shape == request.shape and frames.is_contiguous()
        assert numbered.numbers(frames) == request.frames.tolist()


@pytest.mark.parametrize(("device", "decoder"), WAYS)
def test_scattered_frames_come_in_order_and_damage_is_mended(
    tracks, tmp_path, monkeypatch, device, decoder
):
    if decoder == "dali" and not dali.is_installed():
        pytest.skip("DALI is not installed")
    monkeypatch.setattr(singles, "BUNCH_FRAMES", 16)
    wanted = requests(tracks, 80)
    with (
        Videos(torch.device(device), DecodeSettings(decoder)) as videos,
        Singles(videos, tmp_path, 90) as store,
    ):
        store.keep(tracks[1:])
        assert_right(wanted, store.read(wanted))
        first, second, _ = files = list(tmp_path.glob("*.frames"))
        whole = [file.read_bytes() for file in files]
        first.unlink()
        second.write_bytes(bytes(len(whole[1]) // 2) + whole[1][len(whole[1]) // 2 :])
        assert_right(wanted, store.read(wanted))
        assert [file.read_bytes() for file in files] == whole


def test_a_sweep_decodes_overlapping_clips_once(tracks, monkeypatch):
    wanted = [Request(t, np.arange(at, at + 10, 2)) for t in tracks[:2] for at in range(0, 30, 2)]
    with Videos(torch.device("cpu"), DecodeSettings("pyav")) as videos:
        asked, submit = [], videos.submit
        monkeypatch.setattr(videos, "submit", lambda r: asked.extend(r.frames) or submit(r))
        assert_right(wanted, sweeping.read_sweeping(videos, wanted))
        assert len(asked) == 2 * 19
        monkeypatch.setattr(sweeping, "AHEAD_BYTES", 64 * wanted[0].bytes // 5)
        assert_right(wanted, sweeping.read_sweeping(videos, wanted))
        assert len(asked) > 4 * 19
