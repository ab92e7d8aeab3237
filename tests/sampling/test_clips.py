from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spotting.sampling.clips import Clip, ClipSettings, RandomClips, generator, tiles
from spotting.sampling.targets import event_targets
from tests.numbered import imagined_track


def draw(tracks, count, length=10, overhang=0, by_length=True, event_share=0, epoch=0):
    clips = RandomClips(tracks, ClipSettings(length, overhang, by_length, event_share))
    return [clips.draw(generator(0, epoch, index, "clip")) for index in range(count)]


def test_clips_reach_the_first_and_the_last_frame():
    assert {clip.start for clip in draw([imagined_track(14)], 200)} == {0, 1, 2, 3, 4}
    assert {clip.start for clip in draw([imagined_track(14)], 200, overhang=2)} == set(range(-2, 7))


@given(st.integers(1, 40), st.integers(1, 20), st.integers(0, 8), st.integers(1, 5))
def test_a_clip_shows_frames_of_its_video_however_short(frames, length, overhang, stride):
    for clip in draw([imagined_track(frames, stride=stride)], 10, length, overhang):
        assert 0 < len(clip.frames) == len(range(length)[clip.valid])
        assert clip.frames.tolist() == [
            (clip.start + n) * stride for n in range(length)[clip.valid]
        ]
        assert clip.frames[0] >= 0 and clip.frames[-1] < frames


def test_clips_depend_on_the_epoch_and_on_nothing_hidden():
    tracks = [imagined_track(1000)]
    assert draw(tracks, 20) == draw(tracks, 20) != draw(tracks, 20, epoch=1)


@pytest.mark.parametrize(("by_length", "share"), [(True, 0.9), (False, 0.5)])
def test_videos_are_drawn_by_length_or_equally(by_length, share):
    short, long = imagined_track(100), imagined_track(900)
    counts = Counter(clip.track for clip in draw([short, long], 2000, by_length=by_length))
    assert counts[long] / 2000 == pytest.approx(share, abs=0.03)


@pytest.mark.parametrize("share", [0.25, 1])
def test_a_share_of_clips_holds_an_event(share):
    track = imagined_track(100_000, [(0, 0), (5000, 0), (99_999, 0)])
    held = [
        event_targets(clip, 1, 0)[:, 1].any() for clip in draw([track], 2000, event_share=share)
    ]
    assert np.mean(held) == pytest.approx(share, abs=0.03 * (share < 1))


@given(st.integers(1, 60), st.integers(1, 12), st.integers(1, 12), st.booleans())
def test_tiles_cover_every_frame_from_the_first(frames, length, hop, pad_tail):
    windows = tiles(imagined_track(frames), length, min(hop, length), pad_tail=pad_tail)
    assert windows[0].start == 0
    assert {frame for window in windows for frame in window.frames} == set(range(frames))
    assert len({window.start for window in windows}) == len(windows)
    assert pad_tail or all(len(window.frames) == min(length, frames) for window in windows)


def labels(events, start, length, dilate, frames=30):
    targets = event_targets(Clip(imagined_track(frames, events), start, length), 3, dilate)
    return [int(row.argmax()) if row.any() else None for row in targets]


def test_dilation_labels_an_event_on_the_first_frame_of_a_clip():
    assert labels([(10, 0)], 10, 4, dilate=1) == [1, 1, 0, 0]


def test_dilation_reaches_in_from_outside_the_clip():
    assert labels([(9, 0), (15, 1)], 10, 5, dilate=1) == [1, 0, 0, 0, 2]


def test_the_nearest_event_wins_whatever_the_order():
    for events in ([(2, 0), (3, 1)], [(3, 1), (2, 0)]):
        assert labels(events, 0, 7, dilate=2) == [1, 1, 1, 2, 2, 2, 0]


def test_two_events_on_a_frame_share_it():
    targets = event_targets(Clip(imagined_track(3, [(1, 0), (1, 2)]), 0, 3), 3, 0)
    assert targets[1].tolist() == [0, 0.5, 0, 0.5]


def test_padding_is_not_background():
    assert labels([(0, 0)], -2, 6, dilate=1, frames=3) == [None, None, 1, 1, 0, None]
