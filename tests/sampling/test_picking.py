from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spotting.sampling.picking import Future, PickSettings, Subclips
from spotting.sampling.regions import Region, RegionSettings, dense_regions
from spotting.sampling.scenes import Scene
from tests import numbered
from tests.scenes import region, scene


def frames(where, *settings, random=None, **more):
    return PickSettings(*settings, **more).clip(where, random).frames.tolist()


def test_segments_cover_a_clip_whose_length_they_do_not_divide():
    whole, settings = region(0, 31 / 25), (16, "segments", "random")
    assert frames(whole, *settings) == [int((n + 0.5) * 31 / 16) for n in range(16)]
    drawn = np.array([frames(whole, *settings, random=Random(n)) for n in range(200)])
    assert set(drawn.ravel()) == set(range(31))
    assert (np.abs(drawn + 0.5 - (np.arange(16) + 0.5) * 31 / 16) < 1.5).all()


@pytest.mark.parametrize(
    ("pick", "anchor", "expected", "valid"),
    [
        ("segments", "random", [0, 0, 0, 1, 2], slice(2, 5)),
        ("strided", "last", [0, 0, 0, 1, 2], slice(2, 5)),
        ("strided", "first", [0, 1, 2, 2, 2], slice(0, 3)),
        ("strided", "centre", [0, 1, 2, 2, 2], slice(0, 3)),
    ],
)
def test_a_short_region_repeats_a_frame(pick, anchor, expected, valid):
    clip = PickSettings(5, pick, anchor).clip(region(-1, 0.12))
    assert (clip.frames.tolist(), clip.valid) == (expected, valid)


@pytest.mark.parametrize(
    ("anchor", "native", "slower"),
    [
        ("first", [25, 26, 27], [25, 30, 35]),
        ("centre", [49, 50, 51], [45, 50, 55]),
        ("random", [49, 50, 51], [45, 50, 55]),
        ("last", [72, 73, 74], [64, 69, 74]),
    ],
)
def test_anchors(anchor, native, slower):
    assert frames(region(1, 3), 3, "strided", anchor) == native
    assert frames(region(1, 3), 3, "strided", anchor, rate=5) == slower


def test_a_random_anchor_reaches_both_ends():
    starts = {
        frames(region(1, 1.6), 3, "strided", "random", 5, random=Random(n))[0] for n in range(99)
    }
    assert starts == set(range(25, 30))


@given(
    start=st.floats(-3, 9),
    seconds=st.floats(0.01, 6),
    stride=st.integers(1, 7),
    length=st.integers(1, 12),
    rate=st.none() | st.floats(0.3, 60),
    anchor=st.sampled_from(["random", "first", "centre", "last"]),
    segments=st.booleans(),
)
def test_no_frame_lies_past_the_end_of_its_region(
    start, seconds, stride, length, rate, anchor, segments
):
    where = region(start, max(0.01, start + seconds), scene(stride=stride))
    how = ("segments", anchor) if segments else ("strided", anchor, rate)
    picked = np.array(frames(where, length, *how, random=Random(0)))
    assert len(picked) == length and (np.diff(picked) >= 0).all()
    assert picked[0] >= 0 and picked[-1] / 25 < where.end
    assert picked[0] / 25 > min(start, where.end, 9.9) - stride / 25 - 0.001


def test_times_are_those_of_the_frames_at_an_uneven_rate(tmp_path):
    track = numbered.track_of(
        numbered.video(tmp_path / "a.mp4", 70, (32, 48), stamps=numbered.UNEVEN)
    )
    where = Region("", Scene(track, np.zeros((1, 2)), np.zeros((1, 1), int)), 0, 3, (0, 3), (0,))
    clip = PickSettings(6, "strided", "last", 2.5).clip(where)
    np.testing.assert_allclose(
        clip.times, (numbered.UNEVEN[clip.frames] - numbered.UNEVEN[0]) / 1000
    )
    np.testing.assert_allclose(clip.times, clip.times[-1] - np.arange(6)[::-1] / 2.5, atol=0.051)


def test_subclips_end_where_the_clip_does():
    rows = PickSettings(8, "strided", "last", subclips=Subclips(3, 2)).rows
    assert rows.tolist() == [[1, 2, 3], [3, 4, 5], [5, 6, 7]]


@pytest.mark.parametrize(
    ("context", "kept"), [("frame", [1.04, 2.9, 3, 3.5]), ("window", [3.5]), (2, [3, 3.5])]
)
def test_the_rules_that_drop_a_sample(context, kept):
    settings = RegionSettings(gap=1, observe=2.5, context=context)
    regions = {at: region(*settings.window(at, at + 1)) for at in (0, 1.03, 1.04, 2.9, 3, 3.5, 14)}
    assert [at for at, each in regions.items() if not settings.objection(each)] == kept


def test_without_a_gap_the_first_frame_of_the_action_is_not_seen():
    where = region(*RegionSettings(gap=0, observe=1).window(29 / 25, 2))
    assert frames(where, 2, "strided", "last") == [27, 28]


def test_a_hop_makes_a_grid():
    tiles = RegionSettings(hop=10).tiled(region(0, 1.3), 2)
    assert [frames(tile, 2, "segments", "random") for tile in tiles] == [
        [0, 1],
        [10, 11],
        [20, 21],
        [30, 31],
    ]


def test_dense_windows_end_at_even_steps_and_with_the_video():
    windows = dense_regions(scene(), 4, 2, 1)
    assert [(w.start, w.end, w.span[0], w.labels) for w in windows] == [
        (2, 4, 5, (-1,)),
        (6, 8, 9, (-1,)),
        (8, 10, 11, (-1,)),
    ]


def test_future_clips():
    settings = PickSettings(2, "strided", "last")
    pick = settings.clip(region(1, 2, span=(3, 3.2)))
    shown = {
        Future(0): [50, 51],
        Future(1, "last"): [98, 99],
        Future("same"): [25, 26],
        Future("span", whole=True): [75, 76, 77, 78, 79],
        Future(60): [249, 249],
    }
    assert {each: each.clip(pick, settings, 0).frames.tolist() for each in shown} == shown


def test_overlapping_segments_go_by_their_middles_not_their_lengths():
    overlapping = scene(spans=[(4, 8, 0), (6, 7, 1), (7.5, 9.5, 2)])
    assert overlapping.labels_at([3.9, 4, 6.2, 6.3, 7.6, 9.5])[:, 0].tolist() == [
        -1,
        0,
        0,
        1,
        2,
        -1,
    ]
    pick = PickSettings(3, "strided", "last", 1).clip(region(0, 4.4, overlapping))
    assert pick.frame_labels()[:, 0].tolist() == [-1, -1, 0]
    assert pick.frame_labels(ahead=2)[:, 0].tolist() == [0, 0, 1]


def test_future_segments_have_gaps_and_padding():
    pick = PickSettings(1, "strided", "last").clip(
        region(0, 2, scene(spans=[(1, 3, 0), (5, 9, 1)]))
    )
    labels, lengths = pick.future_segments(5)
    assert (labels[:, 0].tolist(), lengths.tolist()) == ([0, -1, 1, -1, -1], [1, 2, 4, 1, 0])
    labels, lengths = pick.future_segments(4, duration=3)
    assert (labels[:, 0].tolist(), lengths.tolist()) == ([-1, 1, -1, -1], [3, 3, 2, 0])
