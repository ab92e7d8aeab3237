"""Every source gives the same frames."""

import threading
from contextlib import ExitStack
from dataclasses import replace
from unittest import mock

import av
import numpy as np
import pytest
import torch

from spotting import SpottingError
from spotting.augment.reference import LUMA
from spotting.sources import dali, pieces
from spotting.sources.base import AHEAD_BYTES, Request
from spotting.sources.colour import upright
from spotting.sources.settings import DecodeSettings
from spotting.sources.store import Store
from spotting.sources.videos import Videos
from spotting.video import Size
from tests import numbered

CPU = torch.device("cpu")
PATHS = ["pyav", "pyav store", "dali", "dali reader", "dali store"]
ON_GPU = [pytest.param(f"{p} gpu", marks=pytest.mark.gpu) for p in PATHS if p != "pyav store"]


@pytest.fixture(scope="module", params=PATHS + ON_GPU)
def read(request, tmp_path_factory):
    """Reads lists of frames of a track through one of the paths."""
    decoder, *words = request.param.split()
    if decoder == "dali" and not dali.is_installed():
        pytest.skip("DALI is not installed")
    device = torch.device("cuda", 0) if "gpu" in words else CPU
    with ExitStack() as stack:
        if "reader" in words:
            stack.enter_context(mock.patch.object(dali, "PICKED_BYTES", 0))
        videos = stack.enter_context(Videos(device, DecodeSettings(decoder)))
        store = stack.enter_context(Store(videos, tmp_path_factory.mktemp("store"), 90))

        def read(track, *lists):
            if "store" in words:
                store.keep([track])
            fetched = list(store.read(Request(track, np.array(frames)) for frames in lists))
            for frames in fetched:
                assert (frames.device, frames.dtype) == (device, torch.uint8)
                assert frames.shape[1:] == (*track.size, 3) and frames.is_contiguous()
            return [frames.cpu().numpy() for frames in fetched]

        yield read


@pytest.fixture(scope="module")
def kinds(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kinds")
    made = {kind: numbered.video(folder / kind, 70, **how) for kind, how in numbered.KINDS.items()}
    return made | {"folder": numbered.folder(folder / "frames", 70)}


@pytest.mark.parametrize("kind", [*numbered.KINDS, "folder"])
def test_frame_n_is_frame_n(request, read, kinds, kind):
    lists = [[69], list(range(70)), [21, 21, 22, 60]]
    if not request.node.get_closest_marker("gpu"):  # where each takes a tenth of a second to start
        lists += [[0], [67, 68, 69], list(range(1, 70, 12)), [20], [23, 24]]
    assert list(map(numbered.numbers, read(numbered.track_of(kinds[kind]), *lists))) == lists


@pytest.mark.parametrize("kind", ["phone.mov", "vp9 phone.mp4", "folder"])
def test_strided_and_resized(read, kinds, kind):
    (frames,) = read(numbered.track_of(kinds[kind], stride=3, height=60), range(6, 70, 3))
    assert frames.shape == (22, 60, 80, 3) and numbered.numbers(frames) == list(range(6, 70, 3))


@pytest.mark.parametrize("kind", ["b frames.mp4", "vp9.webm"])
@pytest.mark.parametrize("length", [1, 3, dali.SEQUENCE, dali.SEQUENCE + 1, 300])
def test_videos_of_any_length(read, tmp_path, kind, length):
    track = numbered.track_of(numbered.video(tmp_path / kind, length, **numbered.KINDS[kind]))
    assert numbered.numbers(read(track, range(length))[0]) == list(range(length))


@pytest.mark.parametrize("kind", ["b frames.mp4", "vp9.webm"])
@pytest.mark.parametrize("matrix", ["ITU601", "ITU709"])
@pytest.mark.parametrize("full_range", [False, True])
def test_colours_follow_the_tags(read, tmp_path, kind, matrix, full_range):
    colours = np.array([(200, 30, 40), (10, 240, 20), (40, 60, 220), (20, 20, 20), (240, 240, 240)])
    flat = [np.full((144, 192, 3), colour, np.uint8) for colour in colours]
    how = numbered.KINDS[kind] | {"colours": (matrix, full_range)}
    track = numbered.track_of(numbered.encode(tmp_path / kind, flat, **how), height=72)
    found = read(track, range(5))[0][:, 36, 48].astype(int)
    assert np.abs(found - track.footage.read(range(5))[:, 72, 96]).max() <= 3
    assert np.abs(found - colours).max() <= 6  # encoding rounds too


@pytest.mark.parametrize("kind", ["b frames.mp4", "hevc.mp4", "vp9.webm"])
def test_sizes_that_are_coded_alike(read, tmp_path, kind):
    for size in (
        (192, 192),
        (184, 184),
        (188, 188),
        (176, 176),
        (172, 174),
        (160, 160),
        (192, 192),
    ):
        path = numbered.video(tmp_path / f"{size} {kind}", 5, size, **numbered.KINDS[kind])
        track = numbered.track_of(path)
        assert (
            np.abs(read(track, range(5))[0].astype(int) - track.footage.read(range(5))).mean() < 2
        )


@pytest.mark.parametrize("suffix", [".mp4", ".ts"])
def test_cropping_on_every_side(read, tmp_path, suffix):
    options = {"x264-params": "crop-rect=64,6,2,4"}
    track = numbered.track_of(numbered.video(tmp_path / f"a{suffix}", 5, options=options))
    assert np.abs(read(track, range(5))[0].astype(int) - track.footage.read(range(5))).mean() < 2


def test_real_files_agree_with_pyav(read, reference):
    for path in sorted((reference / "videos").iterdir()):
        track = numbered.track_of(path, stride=3)
        frames = track.timeline.frames[-6:]
        expected = np.stack(list(track.footage.pictures(frames, track.size)))
        difference = read(track, frames)[0].astype(int) - expected
        assert np.abs(difference @ LUMA).mean() < 3, path.name
        assert np.abs(difference.mean((1, 2))).max() <= 3, path.name


@pytest.mark.parametrize("name", ["bt601_limited_range", "bt709_full_range", "nasa_13013_rotated"])
def test_our_conversion_from_ycbcr_is_pyavs(reference, name):
    track = numbered.track_of(reference / f"videos/{name}.mp4", height=100)
    with av.open(str(track.footage.path)) as container:
        planes = next(container.decode(video=0)).to_ndarray(format="yuv444p")
    stored = torch.from_numpy(planes).permute(1, 2, 0)[None]
    ours = upright(stored, track.footage.picture, track.size, ycbcr=True).numpy().astype(int)
    assert np.abs(ours - next(track.footage.pictures(np.array([0]), track.size))).mean() < 1.5


def test_ordinary_footage_stays_on_nvdec(kinds):
    def is_fast(kind):
        return dali.finds_frames_of(numbered.track_of(kinds[kind]).footage, torch.device("cuda", 0))

    ordinary = ["b frames.mp4", "ntsc.mkv", "uneven.mp4", "phone.mov", "hevc.mp4", "broadcast.ts"]
    assert all(map(is_fast, ordinary))
    assert not any(map(is_fast, ["open gop.mp4", "ten bit.mp4", "mpeg4.avi", "vp9.webm"]))


@pytest.mark.parametrize("cores", [0, 2, 16])
@pytest.mark.parametrize("length", [900, 67_500, 900_000])
def test_sharing_keeps_every_frame_in_order_and_within_what_is_read_ahead(cores, length):
    track = replace(numbered.imagined_track(length, stride=12), size=Size(224, 398))
    track = replace(track, footage=replace(track.footage, size=track.size))
    sharing = pieces.Sharing(pipelines=14, cores=cores)
    shared = sharing.share_out(pieces.pieces(track, track.timeline.picks))
    assert np.array_equal(np.concatenate([part.frames for part in shared]), track.timeline.picks)
    assert max(part.bytes for part in shared) < AHEAD_BYTES / 7
    if length > 900:
        assert set(map(sharing.goes_to_card, shared)) == ({True, False} if cores else {True})


@pytest.mark.gpu
@pytest.mark.parametrize("kind", ["b frames.mp4", "hevc.mp4"])
def test_nvdec_and_the_cpu_share_a_long_video(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(pieces, "PIECE_PIXELS", 1)
    monkeypatch.setattr(pieces, "HEAD_START_PIXELS", 0)
    monkeypatch.setattr(pieces, "CORES_ALONE_PIXELS", 0)
    track = numbered.track_of(
        numbered.video(tmp_path / kind, 900, **numbered.KINDS[kind]), stride=5
    )
    with Videos(torch.device("cuda", 0), DecodeSettings("auto", workers=8, pipelines=3)) as videos:
        parts = videos.pieces(track, track.timeline.picks)
        assert {part.on_card for part in parts} == {True, False}
        assert numbered.numbers(torch.cat(list(videos.read(parts)))) == list(range(0, 900, 5))


def test_dali_is_what_decodes_vp9_in_these_tests(kinds):
    assert dali.finds_frames_of(numbered.track_of(kinds["vp9.webm"]).footage, CPU)


@pytest.mark.parametrize(
    ("size", "taken"),
    [((176, 192), True), ((188, 174), True), ((184, 192), False), ((192, 180), False)],
)
def test_nvdec_gets_only_hevc_that_is_coded_in_whole_blocks(tmp_path, size, taken):
    path = numbered.video(tmp_path / "a.mp4", 1, size, **numbered.KINDS["hevc.mp4"])
    assert dali.finds_frames_of(numbered.track_of(path).footage, torch.device("cuda", 0)) == taken


def test_pieces_begin_at_keyframes(kinds, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_PIXELS", 10 * 144 * 192)
    track = numbered.track_of(kinds["b frames.mp4"], stride=2)
    parts = [piece.frames.tolist() for piece in pieces.pieces(track, track.timeline.picks)]
    assert parts == [list(range(0, 24, 2)), list(range(24, 48, 2)), list(range(48, 70, 2))]


def test_reading_ahead_is_bounded(kinds):
    track, asked = numbered.track_of(kinds["folder"]), []
    requests = (asked.append(n) or Request(track, np.array([0])) for n in range(10_000))
    with Videos(CPU, DecodeSettings("auto")) as videos:
        next(videos.read(requests, ahead=5))
    assert len(asked) == 6


def test_closing_ends_the_threads(kinds):
    request = Request(numbered.track_of(kinds["folder"]), np.array([0]))
    before = set(threading.enumerate())
    with Videos(CPU, DecodeSettings("auto")) as videos:
        list(videos.read([request]))
        assert set(threading.enumerate()) - before
    assert not set(threading.enumerate()) - before


def test_a_card_without_dali_says_what_to_install(monkeypatch, caplog):
    monkeypatch.setattr(dali, "is_installed", lambda: False)
    with Videos(torch.device("cuda", 0), DecodeSettings("auto")) as videos:
        assert not videos.uses_dali
    assert "pip install nvidia-dali-cuda1" in caplog.text
    with pytest.raises(SpottingError, match="pip install nvidia-dali"):
        Videos(CPU, DecodeSettings("dali"))
