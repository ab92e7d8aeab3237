from fractions import Fraction

import msgspec
import numpy as np
import pytest

from spotting.sampling.record import TimelineRecord
from spotting.sampling.timeline import Sampling
from spotting.video import Clock
from tests.numbered import UNEVEN, imagined_track

VARIABLE = Clock(UNEVEN - UNEVEN[0], Fraction(1, 1000))


@pytest.mark.parametrize(
    ("source", "wanted", "stride"),
    [(25, 2, 12), (50, 2, 25), (29.97, 5, 6), (29.97, 30, 1), (59.94, 30, 2), (25, 12.5, 2)],
)
def test_each_video_gets_the_stride_that_suits_its_own_rate(source, wanted, stride):
    timeline = Sampling(rates=(wanted,)).timeline(Clock.steady(1000, source))
    assert (timeline.stride, timeline.by_time) == (stride, None)
    assert timeline.frames.tolist() == list(range(0, 1000, stride))


def test_any_trained_rate_will_do():
    assert Sampling(rates=(29.97, 25)).timeline(Clock.steady(99, 50)).stride == 2


def test_frames_are_picked_by_time_where_no_stride_is_close():
    timeline = Sampling(rates=(20,)).timeline(Clock.steady(9, 30))
    assert timeline.picks.tolist() == [0, 1, 3, 4, 6, 7]


def test_a_slow_video_repeats_frames_for_the_model_only():
    timeline = Sampling(rates=(30,)).timeline(Clock.steady(3, 15))
    assert (timeline.picks.tolist(), timeline.frames.tolist()) == ([0, 0, 1, 1, 2, 2], [0, 1, 2])


def test_a_variable_rate_is_picked_by_time():
    picks = Sampling(rates=(10,)).timeline(VARIABLE).picks
    moments = 100 * np.arange(len(picks))
    assert (VARIABLE.ticks[picks] <= moments).all() and (moments < VARIABLE.ticks[picks + 1]).all()


def test_a_label_goes_to_the_nearest_sampled_frame():
    timeline = Sampling(12).timeline(Clock.steady(35, 25))
    assert timeline.nearest([0, 6, 7, 23, 34, 35, 120]).tolist() == [0, 0, 1, 2, 2, 3, 10]


def test_an_event_past_the_end_is_scored_but_not_trained_on():
    track = imagined_track(10, [(3, 0), (12, 1)])
    assert track.positions.tolist() == [3, 12]
    assert [part.tolist() for part in track.event_steps()] == [[3], [0]]


def test_an_interval_is_half_open():
    timeline = Sampling().timeline(Clock.steady(100, 25), (Fraction(1), Fraction(2)))
    assert timeline.frames.tolist() == list(range(25, 50))


@pytest.mark.parametrize("clock", [VARIABLE, Clock.steady(50, 29.97), Clock.steady(50, None)])
def test_a_record_gives_the_timeline_back(clock):
    timeline = Sampling(3, (10,)).timeline(clock)
    text = msgspec.json.encode(TimelineRecord.of(timeline))
    again = msgspec.json.decode(text, type=TimelineRecord).timeline()
    assert again.picks.tolist() == timeline.picks.tolist()
    np.testing.assert_array_equal(again.clock.times, clock.times)


@pytest.mark.parametrize(("rate", "stride"), [(60, 1), (59.94, 1), (30, 1), (120, 2), (119.88, 2)])
def test_hundredths_of_a_rate_decide_no_stride(rate, stride):
    assert Sampling(1, (30, 59.94, 29.97)).timeline(Clock.steady(99, rate)).stride == stride


def test_an_uneven_video_is_picked_at_the_trained_rate_nearest_to_its_own():
    dropping = Clock(np.delete(np.arange(80), [20, 21, 22]), Fraction(1, 60))
    assert Sampling(1, (29.98, 59.5, 59.9)).timeline(dropping).by_time == 59.5
