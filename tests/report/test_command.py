"""What needs no browser: finding the videos, the room for them, and wrong input."""

import json
import os
import subprocess
import sys
from pathlib import Path

import av
import pytest

from spotting.annotations import Entry
from spotting.report.finding import find_footage
from spotting.report.playback import sources_of
from spotting.report.results import read_results, threshold_used
from spotting.video import open_video
from tests import numbered
from tests.cli.commands import failure
from tests.report.folders import prediction, report, write


def found_for(tmp_path, names, paths=None, *, entries=None, videos=None):
    results = read_results(write(tmp_path / "out", list(map(prediction, names)), paths), ())
    footage = find_footage(results, entries or {}, videos)
    return {names[number]: video.path for number, video in footage.items()}


def video(path, length=100):
    return numbered.video(path, length, (32, 32))


def test_videos_are_found_where_they_were_or_beside_the_truth(tmp_path):
    one, two = video(tmp_path / "one.mp4"), video(tmp_path / "two.mkv")
    found = found_for(
        tmp_path, "abc", [one, tmp_path / "gone.mp4", None], entries={1: Entry("b", two)}
    )
    assert found == {"a": one, "b": two}


def test_moved_videos_are_found_by_name_or_by_the_end_of_their_path(tmp_path):
    files = [video(tmp_path / "new" / name) for name in ("a.MP4", "day 2/take.mkv")]
    paths = [None, "D:\\old\\day 2\\take.mkv"]
    found = found_for(tmp_path, ["videos/a", "b"], paths, videos=tmp_path / "new")
    assert list(found.values()) == files


def test_a_file_name_that_two_videos_share_picks_neither(tmp_path):
    video(tmp_path / "new/1.mp4")
    assert found_for(tmp_path, ["game a/1", "game b/1"], videos=tmp_path / "new") == {}


def test_a_name_does_not_lead_out_of_the_folder_of_videos(tmp_path):
    outside = video(tmp_path / "outside.mp4")
    (tmp_path / "videos").mkdir()
    assert found_for(tmp_path, ["../outside", str(outside)], videos=tmp_path / "videos") == {}


def test_only_a_local_video_with_the_same_frames_is_shown(tmp_path, caplog):
    os.mkfifo(tmp_path / "pipe.mp4")
    right = video(tmp_path / "right.mp4")
    (tmp_path / "notes.txt").write_bytes(right.read_bytes())
    files = [tmp_path / "notes.txt", tmp_path / "pipe.mp4", video(tmp_path / "other.mp4", 60)]
    paths = [*files, f"/{right}", f"file://{right}", "nul\0", "long" * 500]
    assert found_for(tmp_path, "abcdefg", paths) == {}
    assert "it has 60 frames at 25.00 fps, and the predictions were made on 100" in caplog.text


def test_clips_stay_within_the_room_and_go_first_to_what_cannot_be_linked(tmp_path):
    files = [video(tmp_path / "a b.mp4", 600), video(tmp_path / "c.ts", 5)]
    footage = dict(enumerate(map(open_video, files)))
    timelines = [prediction("", clock=video.clock).timeline for video in footage.values()]
    room = files[0].stat().st_size + 100
    sources = sources_of(footage, timelines, tmp_path / "out/report.html", room)
    assert [source.media for source in sources[0]] == ["./../a%20b.mp4"]
    assert 0 < len(sources[1][0].media) <= room


def test_a_copied_clip_leaves_the_files_notes_behind(tmp_path):
    plain, noted = video(tmp_path / "plain.mp4"), tmp_path / "noted.mp4"
    with av.open(str(plain)) as source, av.open(str(noted), "w") as output:
        output.metadata["title"] = "at my home"
        copy = output.add_stream_from_template(source.streams[0])
        for packet in filter(lambda packet: packet.size, source.demux()):
            packet.stream = copy
            output.mux(packet)
    footage = open_video(noted)
    timeline = prediction("", clock=footage.clock).timeline
    [clip] = sources_of({0: footage}, [timeline], tmp_path / "report.html", 1e6)[0]
    assert clip.is_original and b"at my home" in noted.read_bytes()
    assert b"at my home" not in clip.media


@pytest.mark.parametrize(("used", "offered"), [(0.45, 0.5), (0.25, 0.3), (0, 0.1), (0.99, 0.95)])
def test_the_first_threshold_gives_the_events_of_the_table(tmp_path, used, offered):
    peaks = [(10, 0, 0.9), (20, 0, 0.4), (30, 0, 0.2)]
    folder = write(tmp_path, [prediction("a", peaks, threshold=used)])
    assert threshold_used(folder, read_results(folder, ())) == offered
    table = folder / "events.csv"
    table.write_text(f"Round 2\n{table.read_text().replace(',', ';')};;;\nTotal;3\n")
    assert threshold_used(folder, read_results(folder, ())) == offered


def test_a_report_replaces_only_a_report(tmp_path):
    folder = write(tmp_path, [prediction("a")])
    assert report(folder).read_bytes() == report(folder).read_bytes()
    (tmp_path / "mine.html").write_text("<p>Mine</p>")
    for name, words in (("mine.html", "not an earlier report"), ("events.csv", ".html")):
        assert words in failure("report", f"predictions={folder}", f"output={tmp_path / name}")
    assert (tmp_path / "mine.html").read_text() == "<p>Mine</p>"


def test_wrong_input_is_named(tmp_path):
    assert "training or inference" in failure("report", f"predictions={tmp_path}")
    (tmp_path / "predictions.json").write_text(json.dumps([{"video": "a", "events": []}]))
    assert "`sampling`" in failure("report", f"predictions={tmp_path}")
    endless = {"durations": [[1, 10**7 + 1]]}
    write(tmp_path, [prediction("a")], edit=lambda video: video["sampling"].update(endless))
    assert "limit" in failure("report", f"predictions={tmp_path}")
    assert "not a folder" in failure("report", f"predictions={tmp_path}", "videos=nowhere")


def test_missing_scores_cost_only_the_curves(tmp_path, caplog):
    folder = write(tmp_path, [prediction("a", [(10, 1, 0.9)]), prediction("b")])
    (folder / "scores/a.npz").write_bytes(b"damaged")
    one, other = read_results(folder, ())
    assert (list(one.curves), list(other.curves)) == ([], ["kick", "pass"])
    assert one.listing.labels.tolist() == [1] and "'a'" in caplog.text


def test_it_does_not_wait_for_torch(tmp_path):
    folder = write(tmp_path, [prediction("a")], [video(tmp_path / "a.mp4")])
    code = (
        "import sys; from spotting.cli.main import main; main(); sys.exit('torch' in sys.modules)"
    )
    command = [sys.executable, "-c", code, "report", f"predictions={folder}"]
    subprocess.run(command, cwd=Path(__file__).parents[2], check=True)
