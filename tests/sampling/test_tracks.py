from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from spotting import SpottingError
from spotting.annotations import Catalog, Entry, Event
from spotting.sampling.framing import Framing
from spotting.sampling.timeline import Sampling
from spotting.sampling.tracks import as_trained, open_tracks
from spotting.video import Clock, Size
from tests import numbered

WHOLE = Framing(224, None, None)


def catalog(*entries):
    return Catalog(("a",), entries)


def test_mixed_rates_keep_one_sampled_rate_and_their_labels(tmp_path):
    event = (Event("a", Fraction(1)),)
    paths = [numbered.video(tmp_path / f"{rate}.mp4", 2 * rate, rate=rate) for rate in (25, 50)]
    entries = [Entry(path.stem, path, event) for path in paths]
    tracks = open_tracks(catalog(*entries), Sampling(rates=(5,)), WHOLE)
    assert [track.timeline.stride for track in tracks] == [5, 10]
    assert [track.timeline.frames[track.positions].item() for track in tracks] == [25, 50]


def test_frames_that_were_labelled_at_another_rate_are_converted(tmp_path):
    path = numbered.video(tmp_path / "a.mp4", 240)
    entry = Entry("a", path, (Event("a", 7),), rate=25 / 12, length=20)
    assert open_tracks(catalog(entry), Sampling(), WHOLE)[0].positions.tolist() == [84]


def test_labels_of_another_video_are_refused(tmp_path):
    entry = Entry("a", numbered.video(tmp_path / "a.mp4", 30), (Event("a", 7),), length=90)
    with pytest.raises(SpottingError, match="count 90 frames"):
        open_tracks(catalog(entry), Sampling(), WHOLE)


def test_late_and_colliding_events_are_reported(tmp_path, caplog):
    events = tuple(Event("a", frame) for frame in (3, 4, 50))
    open_tracks(
        catalog(Entry("a", numbered.video(tmp_path / "a.mp4", 20), events)), Sampling(4), WHOLE
    )
    assert "1 events lie past the end" in caplog.text and "1 events share" in caplog.text


def test_sizes(tmp_path):
    footage = numbered.track_of(numbered.video(tmp_path / "a.mp4", 1)).footage
    assert WHOLE.resized(footage) == (144, 192)
    assert Framing(72, None, None).resized(footage) == (72, 96)
    assert Framing(200, 100, None).resized(footage) == (200, 100)
    assert Framing(224, None, 160).canvas(Size(144, 192)) == (144, 160)


def test_later_videos_are_shown_as_the_training_videos_were(tmp_path):
    sizes = {"wide": (48, 96), "tall": (64, 64)}
    entries = [
        Entry(name, numbered.video(tmp_path / f"{name}.mp4", 9, size))
        for name, size in sizes.items()
    ]
    tracks = open_tracks(catalog(*entries), Sampling(2), WHOLE)
    sampling, framing = as_trained(tracks, Sampling(2), WHOLE)
    new = Entry("new", numbered.video(tmp_path / "new.mp4", 9, rate=50))
    (track,) = open_tracks(catalog(new), sampling, framing)
    assert (track.timeline.stride, track.size, framing.canvas(track.size)) == (
        4,
        (64, 85),
        (64, 96),
    )


def test_a_recording_with_idle_stretches_is_predicted_at_the_rate_of_its_busy_ones(tmp_path):
    stamps = [*range(0, 1000, 40), *range(1000, 20_000, 1000)]
    track = numbered.track_of(numbered.video(tmp_path / "a.mp4", 44, (32, 48), stamps=stamps))
    sampling, _ = as_trained([track], Sampling(), Framing(None, None, None))
    assert sampling.timeline(track.footage.clock).frames.tolist() == list(range(44))


@pytest.mark.parametrize(
    ("rate", "length", "frame"), [(30, 18_000, 14_985), (30, 17_982, 15_000), (30, None, 15_000)]
)
def test_the_count_of_frames_tells_30_from_a_rounded_29_97(rate, length, frame):
    entry = Entry("a", Path("a"), (Event("hit", 15_000),), rate=rate, length=length)
    assert entry.event_frames(Clock(np.arange(17_983), Fraction(1001, 30_000))) == [frame]


def test_labels_of_a_longer_video_at_the_same_rate_are_refused():
    entry = Entry("a", Path("a"), (Event("hit", 10),), rate=25, length=500)
    with pytest.raises(SpottingError, match="count 500 frames"):
        entry.event_frames(Clock.steady(50, 25))
