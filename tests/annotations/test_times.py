"""From a time as it is written to its frame, held against whole-number arithmetic."""

from fractions import Fraction
from pathlib import Path

import numpy as np
from hypothesis import example, given, settings
from hypothesis import strategies as st

from spotting.annotations import Entry, Event
from spotting.annotations.e2e import parse_e2e
from spotting.annotations.osl import parse_osl
from spotting.annotations.soccernet import parse_game
from spotting.annotations.times import parse_time
from spotting.video import Clock

seeded = settings(derandomize=True, deadline=None, max_examples=200, database=None)
LENGTH = 400_000
NTSC = [Fraction(rate * 1000, 1001) for rate in (24, 30, 60)]
rates = st.sampled_from([*map(Fraction, (10, 24, 25, 30, 50, 60, 120, 240)), *NTSC])
TICKS, FILE = np.arange(LENGTH + 1), Path("/nowhere/labels.json")


def spellings(ms):
    seconds, fraction = divmod(ms, 1000)
    minutes, hours = seconds // 60, seconds // 3600
    wholes = [
        seconds,
        f"{minutes}:{seconds % 60:02}",
        f"{hours}:{minutes % 60:02}:{seconds % 60:02}",
    ]
    return [f"{whole}{mark}{fraction:03}" for whole in wholes for mark in ".,"]


def entries(ms):
    """One event, in every format that counts time."""
    for text in spellings(ms):
        yield Entry("a", FILE, (Event("x", parse_time(text)),))
    for position in (ms, float(ms), str(ms)):
        event = {"label": "x", "position": position, "gameTime": "1 - 00:00"}
        yield parse_game({"annotations": [event]}, FILE).entries[0]
        older = {"videos": [{"path": "a.mp4", "annotations": [event]}]}
        yield parse_osl(older, FILE, [], None).entries[0]


@seeded
@given(st.integers(0, 10**9))
def test_every_spelling_is_the_same_exact_time(ms):
    assert {entry.events[0].at for entry in entries(ms)} == {Fraction(ms, 1000)}


@seeded
@given(rates, st.integers(0, LENGTH - 1), st.sampled_from([int, round]))
@example(Fraction(25), 29, int)
def test_a_frames_time_in_milliseconds_names_that_frame(rate, frame, to_whole):
    clock = Clock(TICKS, 1 / rate)
    found = {entry.event_frames(clock)[0] for entry in entries(to_whole(frame * 1000 / rate))}
    assert found == {frame}


@seeded
@given(st.lists(st.integers(5, 500), min_size=2, max_size=50), st.data())
def test_a_time_lands_on_the_picture_shown_at_any_rate(durations, data):
    shown = np.repeat(np.arange(len(durations)), durations)  # in each millisecond
    ms = data.draw(st.integers(0, len(shown) - 1))
    clock = Clock(np.cumsum([0, *durations]), Fraction(1, 1000))
    assert {entry.event_frames(clock)[0] for entry in entries(ms)} == {shown[ms]}


@seeded
@given(st.sampled_from([25, 30, 50, 60]), st.integers(2, 25), st.integers(0, 999))
def test_frames_labelled_at_a_lower_rate_are_the_videos_own(rate, stride, frame):
    listed = {"video": "a", "fps": rate / stride, "num_frames": 1000}
    (entry,) = parse_e2e(
        [listed | {"events": [{"frame": frame, "label": "x"}]}], FILE, [FILE]
    ).entries
    assert entry.event_frames(Clock.steady(1000 * stride, rate)) == [frame * stride]
