from fractions import Fraction

import numpy as np
import pytest

from spotting.video import Clock


def test_exact_frame_times_never_lose_a_frame():
    clock = Clock.steady(20_000, 25)
    assert clock.frame_at(Fraction(1160, 1000)) == 29
    assert all(clock.frame_at(Fraction(40 * n, 1000)) == n for n in range(20_000))
    assert clock.frame_at(Fraction(1159, 1000)) == 28


@pytest.mark.parametrize("rate", [Fraction(30000, 1001), Fraction(60), Fraction(240)])
@pytest.mark.parametrize("to_whole", [int, round])
def test_a_time_in_whole_milliseconds_names_its_frame(rate, to_whole):
    clock = Clock(np.arange(3001), 1 / rate)
    assert all(clock.frame_at(Fraction(to_whole(n * 1000 / rate), 1000)) == n for n in range(3000))


def test_a_time_lands_on_the_picture_that_is_shown():
    clock = Clock(np.array([0, 40, 1000, 1040]), Fraction(1, 1000))
    assert [clock.frame_at(Fraction(ms, 1000)) for ms in (0, 39, 40, 990, 1000)] == [0, 0, 1, 1, 2]


def test_counting_goes_on_past_the_end():
    assert [Clock.steady(50, 25).frame_at(Fraction(s)) for s in (2, 3)] == [50, 75]
