"""Files that are cut off, damaged, too large, no video at all, or replaced."""

import os
import shutil
import subprocess
import sys

import av
import numpy as np
import pytest
import simplejpeg

from spotting import SpottingError, open_video
from spotting.files import fingerprint
from spotting.video import opening, picture, survey
from spotting.video.excerpt import cut_excerpt
from tests import awkward, numbered

FILES = [
    *("h264.MP4", "h264.mkv", "h264.avi", "h264.flv", "h264.ts", "h264.m2ts", "hevc.mkv"),
    *("vp9.webm", "av1.webm", "mpeg4.AVI", "fragments.mp4", "live.webm", "sound first.ts"),
]


def packets_of(path):
    with av.open(str(path)) as container:
        return [packet for packet in container.demux(video=0) if packet.size]


def write_at(path, position, new):
    with path.open("r+b") as file:
        file.seek(position)
        file.write(new)


def read_all(path):
    video = open_video(path)
    return video.read(range(len(video)))


@pytest.fixture
def copy(tmp_path, tmp_path_factory):
    return lambda name: shutil.copy(awkward.made(name, tmp_path_factory), tmp_path / name)


@pytest.fixture
def busy(tmp_path):
    """Makes a video whose packets are large enough to be damaged inside."""
    noise = np.random.default_rng(0).integers(0, 255, (30, 144, 192, 3), np.uint8)
    return lambda name, **how: numbered.encode(tmp_path / name, noise, **how)


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("share", [0, 0.35, 0.6, 0.9])
@pytest.mark.parametrize("filled", [False, True], ids=["cut", "zeros to the end"])
def test_an_unfinished_file_does_not_open(copy, name, share, filled):
    path = copy(name)
    whole = path.read_bytes()
    path.write_bytes(whole[: int(share * len(whole))].ljust(filled * len(whole), b"\0"))
    with pytest.raises(SpottingError, match=name):
        open_video(path)


@pytest.mark.parametrize("name", ["h264.mkv", "vp9.webm", "mpeg4.AVI", "fast.mp4"])
def test_nor_does_one_that_is_cut_between_two_pictures(copy, tmp_path, name):
    fast = {"muxer": {"movflags": "faststart"}}
    path = copy(name) if name in awkward.CASES else awkward.copied(tmp_path / name, **fast)
    whole, last = path.read_bytes(), bytes(packets_of(path)[47])
    path.write_bytes(whole[: whole.rindex(last) + len(last)])
    with pytest.raises(SpottingError, match=f"{name} is damaged or cut off"):
        open_video(path)


@pytest.mark.parametrize("codec", ["h264", "hevc", "mpeg4"])
def test_nor_a_transport_stream_that_is_cut_between_two_of_its_packets(busy, codec):
    path = busy("a.ts", **awkward.CODECS[codec])
    os.truncate(path, packets_of(path)[20].pos + 2 * 188)
    with pytest.raises(SpottingError, match=r"a\.ts"):
        open_video(path)


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("filling", [bytes, np.random.default_rng(0).bytes], ids=["zeros", "noise"])
def test_pictures_that_are_lost_never_shift_the_others(copy, name, filling):
    path = copy(name)
    packets = packets_of(path)
    write_at(path, packets[28].pos - 8, filling(packets[33].pos - packets[28].pos))
    with pytest.raises(SpottingError, match=name):
        read_all(path)


def test_nor_do_packets_that_a_broadcast_dropped(busy):
    path = busy("a.ts")
    whole, packets = path.read_bytes(), packets_of(path)
    path.write_bytes(whole[: packets[10].pos] + whole[packets[10].pos + 3 * 188 :])
    with pytest.raises(SpottingError, match=r"a\.ts is damaged"):
        open_video(path)


@pytest.mark.parametrize("codec", ["h264", "hevc"])
def test_a_hole_in_a_picture_stops_both_decoders(busy, tmp_path, codec):
    path = busy("a.mp4", **awkward.CODECS[codec])
    damaged = [packet for packet in packets_of(path) if packet.is_keyframe][1]
    write_at(path, damaged.pos + damaged.size // 2, bytes(64))
    video = open_video(path)
    assert len(video.read([0, 5])) == 2
    for read in (video.read, lambda frames: cut_excerpt(video, frames, tmp_path)):
        with pytest.raises(SpottingError, match=r"a\.mp4 is damaged or cut off at (0\.9|1\.0) s"):
            read(np.array([29]))


def test_concealed_damage_spoils_the_pictures_that_are_built_on_it(busy):
    path = busy("a.mp4", **awkward.NO_B_FRAMES)
    damaged = packets_of(path)[10]
    write_at(path, damaged.pos + 100, b"\xff\0" * 500)
    with pytest.raises(SpottingError, match=r"a\.mp4 is damaged or cut off at 0\.4 s"):
        open_video(path).read([12])


@pytest.mark.parametrize("first", ["h264", "mpeg4"])
def test_a_second_codec_is_not_passed_over(tmp_path, first):
    path = awkward.joined(tmp_path / "a.ts", then=awkward.CODECS["hevc"], **awkward.CODECS[first])
    with pytest.raises(SpottingError, match=r"a\.ts"):
        open_video(path)


def test_nor_is_a_second_recording_under_another_number(tmp_path):
    later = {"muxer": {"mpegts_start_pid": "512"}}
    with pytest.raises(SpottingError, match="one video after another"):
        open_video(awkward.joined(tmp_path / "a.ts", then=later))


def test_timestamps_that_prove_out_of_order_are_refused(copy, monkeypatch):
    monkeypatch.setattr(survey, "TRIAL", 1)
    with pytest.raises(SpottingError, match="not in the order shown"):
        open_video(copy("stamped in decoding order.mp4")).read([7])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.mp4", "ffconcat version 1.0\nfile h264.ts\n"),
        ("a.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\nh264.ts\n#EXT-X-ENDLIST\n"),
        ("frames/%06d.jpg", ""),
        ("a.mkv", "<html>Not found</html>"),
    ],
)
def test_no_file_leads_to_another(copy, tmp_path, name, text):
    copy("h264.ts")
    numbered.folder(tmp_path / "frames", 3)
    (tmp_path / name).write_text(text)
    with pytest.raises(SpottingError, match=r"not a video file|empty"):
        open_video(tmp_path / name)


def test_sound_alone_is_no_video(tmp_path):
    with av.open(str(tmp_path / "a.mp4"), "w") as output:
        output.mux(awkward.silence(output, 0))
    with pytest.raises(SpottingError, match=r"a\.mp4 holds no video"):
        open_video(tmp_path / "a.mp4")


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory as Linux does")
def test_frames_past_the_limit_are_refused_under_a_memory_cap(tmp_path):
    jpeg = bytearray(simplejpeg.encode_jpeg(numbered.picture(0)))
    at = jpeg.index(b"\xff\xc0") + 5
    jpeg[at : at + 4] = (16_000).to_bytes(2) * 2
    (tmp_path / "0.jpg").write_bytes(jpeg)
    with av.open(str(tmp_path / "a.mkv"), "w") as output:
        packet = av.Packet(bytes(jpeg))
        packet.stream = output.add_mux_stream("mjpeg", 25, width=16_000, height=16_000)
        packet.pts = packet.dts = 0
        output.mux(packet)
    program = (
        "import resource, sys; resource.setrlimit(resource.RLIMIT_DATA, (300 << 20,) * 2);"
        "import spotting; spotting.open_video(sys.argv[1])"
    )
    for path in (tmp_path / "a.mkv", tmp_path):
        command, one = [sys.executable, "-c", program, path], {"OPENBLAS_NUM_THREADS": "1"}
        said = subprocess.run(command, capture_output=True, text=True, env=os.environ | one).stderr
        assert str(path) in said.splitlines()[-1] and "the limit of 8192 x 8192" in said


def test_the_limit_is_exact(copy, monkeypatch):
    monkeypatch.setattr(picture, "MOST_PIXELS", 144 * 192)
    assert len(open_video(copy("h264.mkv"))) == 60
    monkeypatch.setattr(picture, "MOST_PIXELS", 144 * 192 - 1)
    with pytest.raises(SpottingError, match=r"h264\.ts has frames of 192 x 144"):
        open_video(copy("h264.ts"))


def test_any_changed_byte_changes_the_fingerprint(tmp_path):
    path = tmp_path / "a"
    path.write_bytes(bytes(5_000_000))
    found = {fingerprint(path), fingerprint(shutil.copy(path, tmp_path / "b"))}
    for position in (0, 1_000_001, 3_333_333, 4_999_999):
        write_at(path, position, b"\1")
        found.add(fingerprint(path))
    assert len(found) == 5


def test_the_same_size_and_time_do_not_hide_a_new_video(tmp_path):
    path = awkward.replaceable(tmp_path / "a.avi")
    old = open_video(path)
    awkward.replace_a_picture(path)
    new = open_video(path)
    assert new.key != old.key and numbered.numbers(new.read([7, 8])) == [0, 8]


@pytest.mark.parametrize("name", ["h264.MP4", "repeated.mkv"])
def test_an_open_video_is_never_read_from_another_file(copy, tmp_path, name):
    video = open_video(path := copy(name))
    video.read([3])
    shutil.copy(path, tmp_path / "same").replace(path)
    assert numbered.numbers(video.read([5])) == [5]
    awkward.plain(path, first=100)
    for read in (video.read, lambda frames: cut_excerpt(video, frames, tmp_path)):
        with pytest.raises(SpottingError, match=f"{name} has changed"):
            read(np.array([7]))


def test_a_file_that_is_still_being_written_is_not_indexed(copy, monkeypatch):
    path, scan = copy("h264.ts"), survey.survey
    monkeypatch.setattr(opening, "survey", lambda *given: (scan(*given), os.truncate(path, 188))[0])
    with pytest.raises(SpottingError, match="still being written"):
        open_video(path)


def test_a_damaged_index_is_made_again(copy, tmp_path, monkeypatch):
    monkeypatch.setenv("SPOTTING_CACHE", str(tmp_path))
    open_video(path := copy("h264.mkv"))
    (file,) = (tmp_path / "index").iterdir()
    whole = file.read_bytes()
    for spoiled in (b"", whole[:-9], whole.replace((2000).to_bytes(2), (2001).to_bytes(2))):
        file.write_bytes(spoiled)
        assert open_video(path).times[50] == 2 and file.read_bytes() == whole


@pytest.mark.parametrize("name", ["h264.mkv", "vp9.webm", "live.webm"])
def test_a_block_of_no_track_takes_no_pictures_with_it(copy, name):
    path = copy(name)
    write_at(path, packets_of(path)[30].pos, b"\x85")
    with pytest.raises(SpottingError, match="damaged"):
        read_all(path)


@pytest.mark.parametrize("text", ["1e999999999", "nan", "25/0", "25/", "fast"])
def test_a_frame_folders_rate_must_be_a_number(tmp_path, text):
    (numbered.folder(tmp_path / "a", 2) / "fps.txt").write_text(text)
    with pytest.raises(SpottingError, match="one number"):
        open_video(tmp_path / "a")
