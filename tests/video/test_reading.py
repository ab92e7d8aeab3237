import multiprocessing
import os
from concurrent.futures import ThreadPoolExecutor

import av
import numpy as np
import pytest

from spotting import SpottingError, open_video
from spotting.video import workers
from spotting.video.container import open_stream
from spotting.video.excerpt import cut_excerpt
from spotting.video.file import CAREFUL
from spotting.video.packets import needed_packets
from spotting.video.workers import worker_pool
from tests import numbered

REAL = {
    "av1_video.mkv": 125,
    "bt601_full_range.mp4": 60,
    "bt601_limited_range.mp4": 60,
    "bt709_full_range.mp4": 30,
    "discard_first_keyframe.mp4": 25,
    "h264_10bits.mp4": 30,
    "h265_video.mp4": 10,
    "nasa_13013_rotated.mp4": 17,
    "packed_bframes_test.avi": 90,
    "test_non_zero_start.mp4": 12,
    "testsrc2_odd_height_and_width_444.mp4": 25,
    "testsrc2_odd_height_and_width_vp9.mp4": 25,
    "testsrc2_vp8.webm": 30,
    "unordered.mov": 4,
}


@pytest.mark.parametrize("kind", numbered.KINDS)
def test_frame_n_is_frame_n(tmp_path, kind):
    video = open_video(numbered.video(tmp_path / kind, 70, **numbered.KINDS[kind]))
    assert (len(video), video.size, video.times[0]) == (70, (144, 192), 0)
    assert [numbered.numbers(video.read([n]))[0] for n in range(70)] == list(range(70))
    assert numbered.numbers(video.read([69, 7, 3, 7, 0, 50])) == [69, 7, 3, 7, 0, 50]


@pytest.mark.parametrize(("name", "length"), REAL.items())
def test_random_access_equals_decoding_in_order(reference, name, length):
    video = open_video(reference / "videos" / name)
    with av.open(str(video.path)) as container:
        in_order = [
            np.rot90(f.to_ndarray(format="rgb24", interpolation=CAREFUL), round(f.rotation / 90))
            for f in container.decode(video=0)
        ]
    assert len(video) == length
    for frame in (length - 1, 0, length // 2, length // 3):
        assert np.array_equal(video.read([frame])[0], in_order[frame])


def test_times_are_those_of_the_pictures(tmp_path):
    video = open_video(numbered.video(tmp_path / "a.mp4", 70, stamps=numbered.UNEVEN))
    assert video.times == pytest.approx((numbered.UNEVEN - numbered.UNEVEN[0]) / 1000)
    assert not video.clock.is_steady


def test_repeated_timestamps_are_counted_through(tmp_path):
    plain, path = numbered.video(tmp_path / "a.mkv", 60, options={"bf": "0"}), tmp_path / "b.mkv"
    with av.open(str(plain)) as source, av.open(str(path), "w") as output:
        stream = output.add_stream_from_template(source.streams.video[0])
        for number, packet in enumerate(p for p in source.demux() if p.size):
            packet.stream = stream
            packet.pts = packet.dts = 40 * (number - (number in (10, 30)))
            output.mux(packet)
    video = open_video(path)
    assert [numbered.numbers(video.read([n]))[0] for n in (30, 29, 10, 9, 59)] == [
        30,
        29,
        10,
        9,
        59,
    ]


def test_pictures_that_nothing_needs_are_skipped(tmp_path):
    video = open_video(numbered.video(tmp_path / "a.mp4", 96))
    run = video.stamps_of(np.arange(0, 96, 12))
    with open_stream(video.path) as (container, stream):
        assert 8 < len(list(needed_packets(video.path, container, stream, *run))) < 55


def test_a_replaced_file_is_indexed_again(tmp_path):
    path = numbered.video(tmp_path / "a.mp4", 10)
    before = path.stat()
    assert len(open_video(path)) == 10
    os.utime(numbered.video(path, 12), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert len(open_video(path)) == 12


def test_frames_outside_the_video_are_refused(tmp_path):
    video = open_video(numbered.video(tmp_path / "a.mp4", 1))
    assert video.read([]).shape == (0, 144, 192, 3)
    for frame in (-1, 1):
        with pytest.raises(IndexError, match=f"no frame {frame}"):
            video.read([frame])


@pytest.mark.parametrize("keep", [None, 0, 0.5])
def test_a_missing_empty_or_cut_file_is_named(tmp_path, keep):
    path = tmp_path / "broken.mp4"
    if keep is not None:
        whole = numbered.video(path, 50).read_bytes()
        path.write_bytes(whole[: int(keep * len(whole))])
    with pytest.raises(SpottingError, match=r"broken\.mp4"):
        open_video(path)


@pytest.mark.parametrize(
    ("name", "first"), [("{:06}.jpg", 0), ("frame{}.jpg", 1), ("{:05}.JPG", 97)]
)
def test_frame_folders_count_from_their_lowest_number(tmp_path, name, first):
    folder = open_video(numbered.folder(tmp_path / "rally", 12, name, first), rate=25)
    assert numbered.numbers(folder.read([11, 0, 9, 10])) == [11, 0, 9, 10]
    assert folder.times[5] == 0.2


def test_a_missing_or_cut_frame_never_shifts_the_others(tmp_path):
    path = numbered.folder(tmp_path / "rally", 12)
    (path / "000005.jpg").write_bytes((path / "000005.jpg").read_bytes()[:-200])
    with pytest.raises(SpottingError, match=r"000005\.jpg is not a whole JPEG"):
        open_video(path).read([5])
    (path / "000005.jpg").unlink()
    with pytest.raises(SpottingError, match=r"000005\.jpg is missing"):
        open_video(path)


@pytest.mark.parametrize(
    "kind", ["ntsc.mp4", "open gop.mp4", "hevc.mp4", "broadcast.ts", "late.mkv"]
)
def test_an_excerpt_is_plain_and_holds_its_frames(tmp_path, kind):
    video = open_video(numbered.video(tmp_path / kind, 70, **numbered.KINDS[kind]))
    frames = np.arange(27, 70, 6)
    excerpt = cut_excerpt(video, frames, tmp_path)
    with av.open(str(excerpt.path)) as container:
        stamps = sorted(packet.pts for packet in container.demux() if packet.size)
    assert stamps == list(range(excerpt.length))
    assert numbered.numbers(open_video(excerpt.path).read(excerpt.wanted)) == frames.tolist()


def test_all_threads_share_one_pool_of_workers():
    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(worker_pool).result() is worker_pool()


def use_the_pool():
    workers.IDLE_SECONDS = 3600
    worker_pool().submit(int).result()


def test_a_child_process_does_not_wait_for_idle_workers():
    child = multiprocessing.get_context("spawn").Process(target=use_the_pool)
    child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == 0


def test_a_tag_that_is_not_utf8_does_no_harm(tmp_path):
    path = numbered.video(tmp_path / "a.mp4", 3)
    data = path.read_bytes()
    assert b"Lavf" in data
    path.write_bytes(data.replace(b"Lavf", b"Caf\xe9"))
    assert numbered.numbers(open_video(path).read([2])) == [2]
