"""Files as they really come, against the numbers drawn into them and their known times."""

import shutil
from fractions import Fraction

import av
import numpy as np
import pytest

from spotting import open_video
from spotting.cli.main import run
from spotting.video.timing import mended
from tests import awkward, numbered
from tests.cli.commands import load
from tests.spotters import save


@pytest.fixture(params=awkward.CASES)
def known(request, tmp_path_factory):
    return open_video(awkward.made(request.param, tmp_path_factory)), awkward.CASES[request.param]


def test_any_frame_is_the_one_that_comes_in_order(known):
    video, truth = known
    in_order = video.read(range(len(video)))
    assert video.size == truth.size and numbered.numbers(in_order) == list(truth.numbers)
    for frame in np.random.default_rng(0).permutation(len(video)):
        assert np.array_equal(video.read([frame])[0], in_order[frame])
    keyframes = video.keyframe_of(np.arange(len(video)))
    assert (keyframes <= np.arange(len(video))).all()


def test_a_time_lands_on_the_picture_shown_then(known):
    video, truth = known
    assert video.times * 1000 == pytest.approx(truth.milliseconds, abs=truth.slack + 1e-6)
    for millisecond in range(0, int(truth.milliseconds[-1]) + 20, 10):
        moments = millisecond - truth.slack, millisecond
        first, last = np.searchsorted(truth.milliseconds, moments, "right") - 1
        assert first <= video.clock.frame_at(Fraction(millisecond, 1000)) <= last


def test_sound_that_leads_moves_no_keyframe_and_no_rate(tmp_path_factory):
    video = open_video(awkward.made("sound a second early.mp4", tmp_path_factory))
    assert video.keyframe_of(np.array([0, 1, 23, 24, 59])).tolist() == [0, 0, 0, 24, 48]
    assert video.clock.rate == 25 and video.clock.is_steady


def test_missing_timestamps_lie_between_their_neighbours():
    found = [None, 100, None, 140, 160, None, None, 460, 480, None]
    stamps, _ = mended(found, Fraction(1, 1000), Fraction(20), is_broadcast=False)
    assert stamps == [80, 100, 120, 140, 160, 260, 360, 460, 480, 500]


def test_a_last_packet_without_a_picture_is_no_frame(tmp_path):
    def with_an_end_mark(packets):
        mark = av.Packet(b"\0\0\0\2\x09\x10")
        mark.time_base, mark.pts, mark.dts, mark.duration = awkward.MILLISECOND, 2400, 2400, 40
        return [*packets, mark]

    video = open_video(awkward.copied(tmp_path / "a.mp4", with_an_end_mark))
    assert numbered.numbers(video.read(range(len(video)))) == list(range(60))


def test_a_stream_that_begins_late_does_no_harm(tmp_path):
    path = awkward.plain(tmp_path / "a.ts", length=300, size=(32, 48))
    with av.open(str(tmp_path / "b.ts"), "w", options={"mpegts_start_pid": "512"}) as output:
        output.mux(awkward.silence(output, 9000))
    path.write_bytes(path.read_bytes() + (tmp_path / "b.ts").read_bytes())
    assert numbered.numbers(open_video(path).read([0, 299])) == [0, 299]


@pytest.mark.parametrize("stem", ['it\'s "é" 100%d a=b, [c] (d) {e}', "concat:a|b", "-$x ~"])
def test_any_name_works_on_the_command_line(tmp_path, tmp_path_factory, monkeypatch, stem):
    monkeypatch.chdir(tmp_path)
    shutil.copy(awkward.made("h264.MP4", tmp_path_factory), f"{stem}.MP4")
    checkpoint = save(tmp_path / "a.pt")
    run("infer", [f"checkpoint={checkpoint}", f"input={stem}.MP4", f"output={stem}", "device=cpu"])
    assert [each["video"] for each in load(tmp_path / stem / "predictions.json")] == [stem]


@pytest.mark.parametrize("ending", ["mp4", "mkv"])
def test_open_groups_that_were_joined_give_what_decoding_in_order_does(tmp_path, ending):
    def spliced(packets):
        keys = [number for number, packet in enumerate(packets) if packet.is_keyframe]
        first, second = packets[: keys[1] - 6], packets[keys[2] :]
        lost = min(p.dts for p in second) - max(p.pts for p in first) - 40
        return first + awkward.shifted(-lost)(second)

    path = awkward.copied(tmp_path / f"a.{ending}", spliced, length=90, options=numbered.OPEN_GOP)
    with av.open(path) as container:
        shown = np.stack([frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)])
    video = open_video(path)
    read = np.concatenate([video.read([frame]) for frame in reversed(range(len(video)))])[::-1]
    assert numbered.numbers(read) == numbered.numbers(shown)


def test_frames_may_have_dots_in_their_names_and_a_rate_as_ffprobe_writes_it(tmp_path):
    folder = numbered.folder(tmp_path / "a", 3, "take.2_{:04}.jpg")
    (folder / "._take.2_0000.jpg").touch()
    (folder / "fps.txt").write_text("30000/1001\n")
    assert open_video(folder).times == pytest.approx(np.arange(3) * 1.001 / 30)


def test_an_avi_file_whose_pictures_begin_late_counts_from_its_sound(tmp_path):
    """AVI has no times of showing, so they are right only to within the frames of reordering."""
    with (
        av.open(awkward.plain(tmp_path / "a.ts")) as source,
        av.open(tmp_path / "a.avi", "w") as copy,
    ):
        sound = awkward.silence(copy, 0)
        stream = copy.add_stream_from_template(source.streams.video[0], opaque=True)
        stream.time_base = Fraction(1, 25)
        pictures = [packet for packet in source.demux(video=0) if packet.size]
        for number, packet in enumerate(pictures):
            packet.stream, packet.time_base = stream, stream.time_base
            packet.pts = packet.dts = 25 + number
        copy.mux(sorted(sound + pictures, key=lambda packet: packet.dts * packet.time_base))
    times = open_video(tmp_path / "a.avi").times
    assert times[1:] == pytest.approx(1 + awkward.EVEN[1:] / 1000, abs=0.081)


def test_an_avi_file_whose_second_keyframe_comes_early(tmp_path):
    options = {"bf": "2", "b": "2000000", "g": "3"}
    video = open_video(awkward.plain(tmp_path / "a.avi", codec="mpeg4", options=options))
    assert [numbered.numbers(video.read([n]))[0] for n in range(8)] == list(range(8))
