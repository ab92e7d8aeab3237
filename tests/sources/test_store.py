import shutil
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from spotting import SpottingError
from spotting.sources import pieces
from spotting.sources.base import Request
from spotting.sources.settings import DecodeSettings
from spotting.sources.shelf import Shelf
from spotting.sources.store import Store
from spotting.sources.videos import Videos
from tests import numbered


@pytest.fixture
def open_store(tmp_path):
    with Videos(torch.device("cpu"), DecodeSettings("pyav")) as videos:
        yield lambda: Store(videos, tmp_path / "store", 90)


@pytest.fixture
def track(tmp_path):
    return numbered.track_of(numbered.video(tmp_path / "a.mp4", 60), stride=2)


def everything(store, track):
    return numbered.numbers(next(store.read([Request(track, track.timeline.frames)])))


def test_a_filled_store_needs_no_video(open_store, track):
    with open_store() as store:
        store.keep([track])
    track.footage.path.unlink()
    with open_store() as store:
        store.keep([track])
        assert everything(store, track) == list(range(0, 60, 2))


def test_each_file_and_setting_has_its_own_shelf(tmp_path, track):
    path = track.footage.path
    others = [numbered.track_of(path, stride=3), numbered.track_of(path, stride=2, height=72)]
    others.append(numbered.track_of(numbered.video(path, 60, options={"crf": "30"}), stride=2))
    shelves = [Shelf(tmp_path, each, 90, 1) for each in (track, *others)] + [
        Shelf(tmp_path, track, 80, 1),
        Shelf(tmp_path, track, 90, 8),
    ]
    assert len({shelf.path for shelf in shelves}) == 6


@pytest.mark.parametrize(
    "spoil",
    [
        lambda file: shutil.rmtree(file.parent),
        lambda file: file.write_bytes(b""),
        lambda file: file.write_bytes(file.read_bytes()[:-100]),
        lambda file: file.write_bytes(bytes(file.stat().st_size)),
        lambda file: file.write_bytes(file.read_bytes()[:900] + b"oops" + file.read_bytes()[904:]),
    ],
)
def test_a_deleted_or_damaged_file_is_made_again(open_store, track, tmp_path, spoil):
    with open_store() as store:
        store.keep([track])
        (file,) = (tmp_path / "store").glob("*.frames")
        whole = file.read_bytes()
        spoil(file)
        assert everything(store, track) == list(range(0, 60, 2))
    assert file.read_bytes() == whole


def test_jobs_that_fill_at_once_write_each_video_once(open_store, tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_PIXELS", 1)
    tracks = [numbered.track_of(numbered.video(tmp_path / f"{n}.mp4", 50 + n)) for n in range(6)]
    written, write = [], Shelf.write
    monkeypatch.setattr(Shelf, "write", lambda s, jpegs: written.append(s.path) or write(s, jpegs))

    def job(order):
        with open_store() as store:
            store.keep(order)
            return [everything(store, track) for track in tracks]

    with ThreadPoolExecutor(2) as jobs:
        for found in jobs.map(job, [tracks, tracks[::-1]]):
            assert found == [list(range(50 + n)) for n in range(6)]
    assert len(written) == len(set(written)) == 6


def test_free_disk_is_checked_first(open_store, track, tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    with open_store() as store, pytest.raises(SpottingError, match="SPOTTING_CACHE"):
        store.keep([track])
    assert not list((tmp_path / "store").iterdir())


def test_a_failed_fill_leaves_nothing_behind(open_store, track, tmp_path):
    track.footage.path.write_bytes(np.random.default_rng(0).bytes(3000))
    with open_store() as store, pytest.raises(SpottingError, match=r"a\.mp4"):
        store.keep([track])
    assert {file.suffix for file in (tmp_path / "store").iterdir()} <= {".lock"}
