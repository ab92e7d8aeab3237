import pickle
import re
import shutil
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise, product

import numpy as np
import pytest
import torch

import spotting
from spotting.cli.main import CONF
from spotting.inference.live import Live
from spotting.loading.windows import Slider, Windows
from spotting.sampling.clips import tiles
from spotting.scoring.detections import Detections
from spotting.scoring.suppression import Suppressor, suppress
from spotting.video.stream import follow
from tests import awkward, numbered
from tests.spotters import assert_same_events, save, untrained

RULES = ["none", "local", "greedy", "soft"]
TEAMS = {"heads": {"team": ["left", "right"]}, "mirror": {"left": "right", "a": "b"}}


@pytest.mark.parametrize("rule", RULES)
def test_suppression_bit_by_bit_is_suppression_at_once(rule):
    for seed in range(150):
        random = np.random.default_rng(seed)
        window, threshold = int(random.integers(0, 6)), random.choice([0, 0.1, 0.6])
        scores = (random.random((60, 3)) ** random.choice([1, 6])).astype(np.float32)
        scores = scores.round(1) if seed % 3 == 0 else scores  # with ties
        found = Detections.from_scores(scores)
        expected = suppress(found, rule, window)
        expected = expected.select(expected.scores >= threshold)

        cuts = [0, *np.sort(random.integers(0, 60, 40)), 60 + window]
        suppressor = Suppressor(rule, window, threshold)
        parts = [
            suppressor.feed(found.select((found.positions >= a) & (found.positions < b)), b)
            for a, b in pairwise(cuts)
        ]
        for column, whole in zip(zip(*parts, strict=True), expected, strict=True):
            np.testing.assert_allclose(np.concatenate(column), whole, rtol=1e-12)


@pytest.mark.parametrize("pad_tail", [False, True])
@pytest.mark.parametrize("hop", [1, 3, 8])
def test_windows_are_the_tiles_in_whatever_portions_frames_come(pad_tail, hop):
    windows = Windows(1 - hop / 8, pad_tail, False, False, 1)
    for length, portion in product(range(1, 30), (1, 5, 30)):
        slider, steps = Slider(8, windows), torch.arange(length)
        found = [window for part in steps.split(portion) for window in slider.feed(part)]
        expected = tiles(numbered.imagined_track(length), 8, hop, pad_tail=pad_tail)
        assert [(start, frames.tolist()) for start, frames in [*found, *slider.finish()]] == [
            (clip.start, clip.frames.tolist()) for clip in expected
        ]


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    """By their rate, at the model's size."""
    folder = tmp_path_factory.mktemp("live")
    shapes = {25: 75, 30: 83, 5: 17, 12.5: 3}
    return {
        fps: numbered.video(folder / f"{fps}.mp4", length, (32, 48), rate=Fraction(fps))
        for fps, length in shapes.items()
    }


def fed(spotter, video, fps):
    """Each event, with the seconds of video that had come in after it."""
    live, footage = spotter.live(fps), spotting.open_video(video)
    timed = [
        (event, now - event.seconds)
        for picture, now in zip(footage.read(range(len(footage))), footage.times, strict=True)
        for event in live.feed(picture)
    ]
    return [event for event, _ in timed] + live.finish(), [wait for _, wait in timed], live.delay


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"displacement": 2, **TEAMS},
        {"windows": {"flip": True, "multi_crop": True}, "framing": {"crop": 32}, **TEAMS},
        {"windows": {"pad_tail": True, "overlap": 0.3}, "offset": 2},
        {"windows": {"overlap": 0}, "offset": -3, "joint": ["c"]},
    ],
    ids=["plain", "displaced", "views", "padded", "early"],
)
def test_live_finds_the_events_of_the_whole_file(videos, rule, changes):
    spotter = untrained(decision={"nms": rule, "window": 2, "threshold": 0.05}, **changes)
    for fps, video in videos.items():
        events, waits, delay = fed(spotter, video, fps)
        assert_same_events(events, spotter.predict(video).events)
        assert events or fps == 12.5
        assert waits or fps == 12.5
        if rule in ("none", "local"):
            assert max(waits, default=0) <= delay + 1e-9


@pytest.mark.parametrize("rule", RULES)
def test_the_delay_is_a_window_and_the_reach_of_suppression(videos, rule):
    spotter = untrained(decision={"nms": rule, "window": 2, "threshold": 0.05})
    _, waits, delay = fed(spotter, videos[25], 25)
    assert delay == pytest.approx((8 + 2 * (rule != "none")) / 12.5 + 1 / 25)
    assert min(waits) == pytest.approx(delay)


@pytest.mark.parametrize("rule", RULES)
def test_memory_stays_flat_even_where_every_frame_is_a_candidate(rule):
    spotter = untrained("linear", decision={"nms": rule, "window": 2, "threshold": 0})
    spotter = replace(spotter, network=MeanColour())
    live, random, sizes = spotter.live(12.5), np.random.default_rng(0), []
    for frames in (40, 800):
        for colour in random.integers(0, 255, (frames, 3), np.uint8):
            live.feed(np.broadcast_to(colour, (4, 4, 3)))
        sizes.append(len(pickle.dumps(live)))
    assert sizes[1] - sizes[0] < 800  # under a byte a frame


class MeanColour(torch.nn.Module):
    can_be_recorded = False

    def forward(self, clips):
        return clips.mean((2, 3))


@pytest.mark.parametrize(
    "name",
    ["ntsc.mkv", "late.mkv", "broadcast.ts", "vp9.webm", "vp9 uneven é 100%.mkv", "h264.avi"],
)
def test_a_stream_is_timed_and_scaled_as_its_file_is(tmp_path, name):
    assert_streams_as_file(numbered.video(tmp_path / name, 70, **numbered.KINDS[name]))


@pytest.mark.parametrize("name", ["mirrored down.mkv", "sound a second early.mkv"])
def test_a_stream_is_mirrored_and_counts_its_sound_as_its_file_does(tmp_path_factory, name):
    assert_streams_as_file(awkward.made(name, tmp_path_factory))


def test_a_turned_stream_with_a_late_gap(tmp_path):
    stamps = 40 * np.arange(70) + 400 * (np.arange(70) > 40)
    assert_streams_as_file(numbered.video(tmp_path / "gap.mkv", 70, stamps=stamps, turns=1))


def assert_streams_as_file(video):
    spotter = untrained(decision={"threshold": 0.05})
    with follow(video, 0) as stream:
        live = Live(spotter, stream.clock)
        events = [event for ticks, frame in stream.frames for event in live.feed_at(ticks, frame)]
    assert events
    assert_same_events(events + live.finish(), spotter.predict(video).events)


def test_larger_pictures_are_scaled_as_a_folder_of_frames_is(tmp_path):
    (numbered.folder(tmp_path / "frames", 40) / "fps.txt").write_text("25")
    spotter = untrained(decision={"threshold": 0.05})
    events, _, _ = fed(spotter, tmp_path / "frames", 25)
    assert events
    assert_same_events(events, spotter.predict(tmp_path / "frames").events)


def test_wrong_use_is_named():
    spotter = untrained()
    with pytest.raises(spotting.SpottingError, match="fps=0"):
        spotter.live(0)
    live = spotter.live(25)
    with pytest.raises(spotting.SpottingError, match="float64"):
        live.feed(np.zeros((32, 32, 3)))
    assert live.finish() == []
    with pytest.raises(spotting.SpottingError, match="finished"):
        live.feed(np.zeros((32, 32, 3), np.uint8))


@pytest.mark.gpu
def test_live_on_the_gpu(videos, tmp_path):
    checkpoint = save(tmp_path / "a.pt", decision={"nms": "none", "threshold": 0})
    found, expected = (
        {
            (e.frame, e.label): e.score
            for e in fed(spotting.load(checkpoint, device=d), videos[25], 25)[0]
        }
        for d in ("cuda", "cpu")
    )
    assert {key: found.get(key, 0) for key in expected} == pytest.approx(expected, abs=0.08)


def test_the_manuals_example(videos, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    save(tmp_path / "RUN/best.pt", decision={"nms": "none", "threshold": 0})
    shutil.copy(videos[30], "match.mp4")
    page, names = (CONF.parent / "docs/live.md").read_text(encoding="utf-8"), {}
    exec(re.search(r"```python\n(.*?)```", page, re.S)[1], names)
    expected = names["spotter"].predict("match.mp4").events
    assert expected and [e[:3] for e in names["events"]] == [e[:3] for e in expected]
