"""DALI, PyAV and the store agree on files as they really come. Each file is decoded once."""

from contextlib import ExitStack

import av
import numpy as np
import pytest
import torch

from spotting import SpottingError, open_video
from spotting.sources import dali
from spotting.sources.base import Request
from spotting.sources.colour import upright
from spotting.sources.settings import DecodeSettings
from spotting.sources.store import Store
from spotting.sources.videos import Videos
from spotting.video.excerpt import cut_excerpt
from tests import awkward, numbered

CARD = torch.device("cuda", 0)
ON_NVDEC = [
    *("variable.mp4", "variable.mkv", "variable.ts", "late.mp4", "late.mkv", "wrapping.ts"),
    *("trimmed.mp4", "trimmed hevc.mov", "trimmed with sound.mp4", "trimmed at its end.mp4"),
    *("joined.ts", "sound first.mp4", "sound first.mkv", "sound first.ts"),
    *("sound a second early.mp4", "sound a second early.mkv", "sound a second late.mkv"),
    *("wrong rate.mkv", "wrong length.mkv", "wrong length.mp4", "sound on another clock.ts"),
    *("h264.MP4", "h264.mkv", "h264.mov", "h264.ts", "h264.m2ts", "h264.flv"),
    *("hevc.mp4", "hevc.mkv", "hevc.ts", "fragments.mp4", "all marked as keyframes.mp4"),
    *("cover art.mp4", "cover art.mkv", awkward.ODD_NAME, "upside down.mp4", "mirrored.mp4"),
    *("mirrored down.mkv", "turned and mirrored.mov", "turned back and mirrored.mov"),
]
COLOURS = np.array([(200, 30, 40), (30, 220, 40), (40, 60, 220), (20, 20, 20), (240, 240, 240)])
# By FFmpeg's number: untagged, BT.601, BT.709 and BT.2020, with the weights of red and blue.
WEIGHTS = {2: (0.299, 0.114), 6: (0.299, 0.114), 1: (0.2126, 0.0722), 9: (0.2627, 0.0593)}


@pytest.fixture(scope="module", params=["cpu", pytest.param("gpu", marks=pytest.mark.gpu)])
def sources(request, tmp_path_factory):
    """DALI wherever it is exact, and the store as it is filled by default."""
    device = CARD if request.param == "gpu" else torch.device("cpu")
    settings = DecodeSettings("dali" if dali.is_installed() else "pyav")
    with ExitStack() as stack:
        videos = stack.enter_context(Videos(device, settings))
        usual = stack.enter_context(Videos(device, DecodeSettings("auto")))
        yield videos, stack.enter_context(Store(usual, tmp_path_factory.mktemp("store"), 90))


def from_each(sources, track, frames):
    sources[1].keep([track])
    futures = [source.submit(Request(track, np.array(frames))) for source in sources]
    return [future.result().cpu().numpy() for future in futures]


@pytest.fixture(scope="module")
def fetched(sources, tmp_path_factory):
    """The future frames of every case from each source: side by side, they take a few seconds."""
    tracks = {
        name: numbered.track_of(awkward.made(name, tmp_path_factory)) for name in awkward.CASES
    }
    sources[1].keep(list(tracks.values()))
    return {
        name: [source.submit(Request(track, _late(track.footage))) for source in sources]
        for name, track in tracks.items()
    }


def _late(frames):
    return np.arange(25, len(frames))[::-3][::-1].copy()


@pytest.mark.parametrize("name", awkward.CASES)
def test_every_source_finds_the_frame(fetched, name):
    truth = np.array(awkward.CASES[name].numbers)
    for future in fetched[name]:
        assert numbered.numbers(future.result()) == truth[_late(truth)].tolist()


@pytest.mark.parametrize("name", awkward.CASES)
def test_nvdec_gets_the_ordinary_files_as_plain_excerpts(tmp_path, tmp_path_factory, name):
    video = open_video(awkward.made(name, tmp_path_factory))
    assert dali.finds_frames_of(video, CARD) == (name in ON_NVDEC)
    for frames in (np.arange(len(video)), _late(video)) if name in ON_NVDEC else ():
        excerpt = cut_excerpt(video, frames, tmp_path)
        with av.open(str(excerpt.path)) as container:
            stored = [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]
        wanted = torch.from_numpy(np.stack(stored)[excerpt.wanted][:, *excerpt.shown])
        found = upright(wanted, video.picture, video.size, ycbcr=False)
        assert len(stored) == excerpt.length
        assert numbered.numbers(found) == [awkward.CASES[name].numbers[n] for n in frames]


def flat(path, matrix, full_range, pixel_format, codec="libx264", options=None):
    """COLOURS, coded by the standard's own formula."""
    red, blue = WEIGHTS[matrix]
    luma = COLOURS @ [red, 1 - red - blue, blue]
    chroma = [(COLOURS[:, 2] - luma) / (2 - 2 * blue), (COLOURS[:, 0] - luma) / (2 - 2 * red)]
    values = np.stack([luma, *chroma], 1)
    scale, zero = (1, 0) if full_range else (np.array([219, 224, 224]) / 255, 16)
    deep = pixel_format.endswith("10le")
    values = ((values * scale + [zero, 128, 128]) * (4 if deep else 1)).round()
    with av.open(str(path), "w") as output:
        stream = output.add_stream(codec, 25, dict(options or {}) | {"crf": "4"})
        coder = stream.codec_context
        coder.height, coder.width, coder.pix_fmt = 144, 192, pixel_format
        coder.colorspace, coder.color_range = matrix, 2 if full_range else 1
        for colour in values.astype("<u2" if deep else "u1"):
            frame = av.VideoFrame(192, 144, pixel_format)
            for plane, value in zip(frame.planes, colour, strict=False):
                np.frombuffer(plane, colour.dtype)[:] = value
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
    return path


def assert_colours(sources, path, truth):
    track = numbered.track_of(path)
    reference = track.footage.read(range(len(truth)))[:, 72, 96].astype(int)
    assert np.abs(reference - truth).max() <= 2
    for frames in from_each(sources, track, range(len(truth))):
        assert np.abs(frames[:, 72, 96] - reference).max() <= 3


@pytest.mark.parametrize(
    ("codec", "matrix", "full_range", "pixel_format"),
    [
        ("h264", 2, False, "yuv420p"),
        ("h264", 1, True, "yuv444p"),
        ("h264", 1, False, "yuv422p10le"),
        ("hevc", 1, True, "yuv420p"),
        ("hevc", 9, False, "yuv420p"),
        ("hevc", 9, False, "yuv420p10le"),
        ("vp9", 6, True, "yuv420p"),
        ("av1", 1, False, "yuv420p"),
    ],
)
def test_colours_are_the_standards(sources, tmp_path, codec, matrix, full_range, pixel_format):
    path = flat(tmp_path / "a.mkv", matrix, full_range, pixel_format, **awkward.CODECS[codec])
    assert_colours(sources, path, COLOURS)


@pytest.mark.parametrize("matrix", WEIGHTS)
@pytest.mark.parametrize("full_range", [False, True])
def test_so_are_those_made_from_nvdecs_planes(tmp_path, matrix, full_range):
    video = open_video(flat(tmp_path / "a.mkv", matrix, full_range, "yuv444p"))
    with av.open(str(video.path)) as container:
        planes = np.stack([frame.to_ndarray(channel_last=True) for frame in container.decode()])
    found = upright(torch.from_numpy(planes), video.picture, video.size, ycbcr=True)
    assert np.abs(found[:, 72, 96].numpy() - COLOURS).max() <= 2


@pytest.mark.parametrize(("codec", "full_range"), [("h264", False), ("h264", True), ("hevc", True)])
def test_so_is_grey(sources, tmp_path, codec, full_range):
    path = flat(tmp_path / "a.mp4", 2, full_range, "gray", **awkward.CODECS[codec])
    assert_colours(sources, path, (COLOURS @ [0.299, 0.587, 0.114]).round()[:, None])


def test_colours_follow_tags_that_change(sources, tmp_path):
    parts = [flat(tmp_path / f"{n}.ts", n, n == 1, "yuv420p").read_bytes() for n in (6, 1)]
    (tmp_path / "a.ts").write_bytes(b"".join(parts))
    assert_colours(sources, tmp_path / "a.ts", np.tile(COLOURS, (2, 1)))


def test_a_damaged_file_is_named_by_every_source(sources, tmp_path):
    data = bytearray(awkward.plain(path := tmp_path / "a.mp4").read_bytes())
    data[len(data) // 2 : len(data) // 2 + 200] = bytes(200)
    path.write_bytes(data)
    track = numbered.track_of(path)
    with pytest.raises(SpottingError, match=r"a\.mp4 is damaged"):
        sources[0].submit(Request(track, track.timeline.frames)).result()
    with pytest.raises(SpottingError, match=r"a\.mp4 is damaged"):
        cut_excerpt(track.footage, track.timeline.frames, tmp_path)
    with Store(sources[0], tmp_path, 90) as store, pytest.raises(SpottingError, match=r"a\.mp4"):
        store.keep([track])


def test_a_replaced_video_is_stored_again(sources, tmp_path):
    path = awkward.replaceable(tmp_path / "a.avi")
    for expected in ([7, 8], [0, 8]):
        for frames in from_each(sources, numbered.track_of(path), [7, 8]):
            assert numbered.numbers(frames) == expected
        awkward.replace_a_picture(path)
