import csv
import json
import os
import shutil

import av
import numpy as np
import pytest
from filelock import FileLock

import spotting
from spotting.cli.main import run
from spotting.spotter import Spotter
from tests import numbered
from tests.cli.commands import failure, load
from tests.spotters import save

SMALL = (32, 48)
CARD = {"heads": {"team": ["left", "right"]}, "framing": {"width": 48}}


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    return save(tmp_path_factory.mktemp("model") / "a.pt", **CARD)


@pytest.fixture
def options(checkpoint, tmp_path):
    return [f"checkpoint={checkpoint}", f"output={tmp_path}/out", "device=cpu"]


@pytest.fixture
def infer(options, tmp_path):
    """Runs the command, and returns the listings by name."""

    def listings(source, *more):
        run("infer", [*options, f"input={source}", *more])
        return listed(tmp_path / "out")

    return listings


@pytest.fixture
def batches(monkeypatch):
    """The number of windows in each batch that a model scores."""
    sizes, scores = [], Spotter.scores
    monkeypatch.setattr(Spotter, "scores", lambda s, x: sizes.append(len(x)) or scores(s, x))
    return sizes


def listed(folder):
    return {video["video"]: video for video in load(folder / "predictions.json")}


def contents(folder):
    files = (file for file in folder.rglob("*") if file.is_file() and file.name != ".lock")
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


def clips(folder, *names, length=10):
    return [numbered.video(folder / n, length + k, SMALL) for k, n in enumerate(names)]


def test_globs_and_lists_take_names_as_they_are(infer, options, tmp_path, monkeypatch):
    odd = 'Zoë\'s "best" [v=2], 100% ${x}'
    clips(tmp_path / odd, "a [1].mp4", "a 1.MKV", "deep/a [1].mp4", "b,c.mp4")
    (tmp_path / odd / "a notes.txt").touch()
    monkeypatch.chdir(tmp_path)
    for pattern, names in [
        (f"{odd}/a*", ["a 1", "a [1]"]),
        (f"{odd}/a [1].*", ["a [1]"]),
        (f"{odd}/[bx],?.mp4", ["b,c"]),
        (f"{tmp_path}/{odd}/**/*", ["a 1", "a [1]", "b,c", "deep/a [1]"]),
        ("Zoë's*[v=2]*/deep", [f"{odd}/deep/a [1]"]),
        (f"{odd}/b,c.mp4", ["b,c"]),
        ("[*/deep/*.mp4, '*/b,c.mp4']", [f"{odd}/deep/a [1]", f"{odd}/b,c"]),
    ]:
        assert list(infer(pattern)) == names
        shutil.rmtree(tmp_path / "out")
    assert "matches the pattern *.avi" in failure("infer", *options, "input=*.avi")


def test_namesakes_do_not_collide_in_one_run_or_over_several(infer, tmp_path):
    one, two, three = clips(tmp_path, "mon/match.mp4", "tue/match.mp4", "tue/match.mkv")
    assert list(infer(f"[{one},{two}]")) == ["mon/match", "tue/match"]
    assert list(infer(f"{tmp_path}/tue/*")) == ["mon/match", "match.mkv", "match.mp4"]
    for video in (one, two, three, two):
        found = infer(video)
    lengths = [found[name]["num_frames"] for name in ("match", "match (2)", "match (3)")]
    assert lengths == [10, 11, 12] and len(found) == 3


def test_a_video_is_predicted_and_listed_once_however_it_is_reached(
    infer, batches, tmp_path, monkeypatch
):
    clips(tmp_path / "in/videos", "a.mp4")
    events = infer(tmp_path / "in")["videos/a"]["events"]
    monkeypatch.chdir(tmp_path / "out")
    for source in (tmp_path / "in/videos", "../in/videos/a.mp4"):
        assert {name: video["events"] for name, video in infer(source).items()} == {"a": events}
    assert batches == [1]


def test_a_frame_folder_that_was_copied_elsewhere_keeps_its_name(infer, tmp_path):
    infer(numbered.folder(tmp_path / "in/a", 6))
    shutil.copytree(tmp_path / "in", tmp_path / "moved", copy_function=shutil.copy)
    shutil.rmtree(tmp_path / "in")
    assert list(infer(tmp_path / "moved")) == ["a"]


def test_a_missing_video_stops_no_other(options, tmp_path):
    (video,) = clips(tmp_path, "a.mp4")
    assert "failed: 'gone'" in failure("infer", *options, f"input=[{video},{tmp_path}/gone.mp4]")
    assert list(listed(tmp_path / "out")) == ["a"]


def test_what_a_user_has_edited_is_kept(infer, tmp_path):
    (video,), out = clips(tmp_path, "a.mp4"), tmp_path / "out"
    for _ in range(2):
        infer(video, "subtitles=true")
    assert not (out / "earlier").exists()
    for name in ("events.csv", "subtitles/a.vtt"):
        (out / name).write_text("corrected")
    infer(video, "subtitles=true")
    kept = contents(out / "earlier/1")
    assert kept["events.csv"] == kept["subtitles/a.vtt"] == b"corrected"


def test_the_clips_of_another_output_are_input_only_when_asked_for(infer, options, tmp_path):
    clips(tmp_path / "in", "a.mp4")
    first = [f"output={tmp_path}/in/first", "clips=true", "events.threshold=0"]
    run("infer", [*options, f"input={tmp_path}/in", *first])
    assert list(infer(tmp_path / "in")) == ["a"]
    assert len(infer(tmp_path / "in/first/clips")) > 1


def test_a_runs_validation_predictions_are_no_output(options, tmp_path):
    (tmp_path / "last.pt").touch()
    given = f"input={clips(tmp_path, 'a.mp4')[0]}", f"output={tmp_path}/val"
    assert "validation predictions" in failure("infer", *options, *given)


def test_a_range_is_timed_from_the_start_of_the_file(infer, options, checkpoint, tmp_path):
    video = numbered.video(tmp_path / "long.mp4", 100, SMALL)
    events = infer(video, "start=0:01.2", "end=2", "events.nms=none")["long"]["events"]
    assert {(e["frame"], e["seconds"]) for e in events} == {(n, n / 25) for n in range(30, 50, 2)}
    spotter = spotting.load(checkpoint, device="cpu")
    part, whole = spotter.predict(video, start=0.64, end="1.92"), spotter.predict(video)
    np.testing.assert_allclose(part.scores[4:12], whole.scores[12:20], atol=1e-5)
    assert spotter.predict(video, start=3.9).frames.tolist() == [97, 99]
    for wrong, words in [("start=9", "no frame"), ("end=0", "after"), ("end=soon", "'soon'")]:
        assert words in failure("infer", *options, f"input={video}", wrong)
    with pytest.raises(spotting.SpottingError, match="frame rate"):
        spotter.predict(numbered.folder(tmp_path / "frames", 4), end=1)


def test_a_batch_goes_on_past_broken_videos_and_keeps_sharing_batches(
    options, checkpoint, batches, tmp_path, monkeypatch, capsys
):
    folder = tmp_path / "in"
    good = clips(folder, "a.mp4", "c.mp4", "e.mp4")
    (folder / "b.mp4").write_text("not a video")
    # It opens, and its first windows are scored, before a frame turns out to be cut off.
    numbered.folder(folder / "d", 40)
    (folder / "d/000020.jpg").write_bytes(b"\xff\xd8")
    monkeypatch.setattr("spotting.sources.pieces.PIECE_BYTES", 1)
    message = failure("infer", *options, f"input={folder}")
    assert "2 of 5 videos failed: 'b', 'd'" in message and "000020.jpg" in capsys.readouterr().err
    assert list(listed(tmp_path / "out")) == ["a", "c", "e"] and batches == [4]
    for video in good:
        scores = np.load(tmp_path / f"out/scores/{video.stem}.npz")["scores"]
        alone = spotting.load(checkpoint, device="cpu").predict(video).scores
        np.testing.assert_allclose(scores, alone, atol=1e-5)


def test_a_file_that_fails_while_decoding_is_left_out_of_an_ensemble(options, checkpoint, tmp_path):
    _, broken, _ = clips(tmp_path / "in", "a.mp4", "b.mp4", "c.mp4", length=60)
    with av.open(broken) as container:
        packet = list(container.demux(video=0))[48]
    with broken.open("r+b") as file:
        file.seek(packet.pos + 5)
        file.write(b"\0" * (packet.size - 5))
    pair = f"checkpoint=[{checkpoint},{shutil.copy(checkpoint, tmp_path)}]"
    assert "failed: 'b'" in failure("infer", *options, pair, f"input={tmp_path}/in")
    assert list(listed(tmp_path / "out")) == ["a", "c"]


def test_a_rerun_does_only_what_is_left_and_ends_as_one_run_would(
    infer, options, batches, tmp_path, monkeypatch
):
    clips(tmp_path / "in", "a.mp4", "b.mp4", "c.mp4")
    scores = Spotter.scores

    def interrupted(spotter, windows):
        if len(batches) == 2:
            raise KeyboardInterrupt
        return scores(spotter, windows)

    given = f"input={tmp_path}/in", "windows.batch_size=1"
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Spotter, "scores", interrupted)
        run("infer", [*options, *given])
    done = len(listed(tmp_path / "out"))
    batches.clear()
    infer(tmp_path / "in", given[1])
    assert done and len(batches) == 3 - done

    run("infer", [*options, *given, f"output={tmp_path}/whole"])
    batches.clear()
    (tmp_path / "out/predictions.json").unlink()
    infer(tmp_path / "in")
    assert not batches
    for name in ("predictions.json", "events.csv"):
        assert contents(tmp_path / "out")[name] == contents(tmp_path / "whole")[name]


@pytest.mark.parametrize("change", ["weights", "windows", "range", "file", "frames", "damage"])
def test_what_changed_is_done_again_and_the_earlier_result_kept(infer, batches, tmp_path, change):
    (video,), frames = clips(tmp_path / "in", "a.mp4"), numbered.folder(tmp_path / "in/b", 6)
    (frames / "fps.txt").write_text("25")
    infer(tmp_path / "in", "subtitles=true")
    more = {"windows": ["windows.pad_tail=true"], "range": ["start=0.1"]}.get(change, [])
    if change == "weights":
        more = [f"checkpoint={save(tmp_path / 'b.pt', seed=1, **CARD)}"]
    elif change == "file":
        numbered.encode(video, [numbered.picture(9 - n, SMALL) for n in range(10)])
    elif change == "frames":
        shutil.copyfile(frames / "000005.jpg", frames / "000000.jpg")
    elif change == "damage":
        os.truncate(tmp_path / "out/scores/a.npz", 100)
    before = contents(tmp_path / "out")
    batches.clear()
    assert list(infer(tmp_path / "in", *more)) == ["a", "b"]
    assert sum(batches) == (1 if change in ("file", "frames", "damage") else 2)
    kept = contents(tmp_path / "out") | contents(tmp_path / "out/earlier/1")
    assert {name: kept[name] for name in before} == before


def test_another_threshold_or_folder_needs_no_model(infer, batches, tmp_path):
    clips(tmp_path / "in", "a.mp4")
    infer(tmp_path / "in", "events.threshold=0")
    before = (tmp_path / "out/events.csv").read_text()
    (tmp_path / "in").rename(tmp_path / "moved")
    assert infer(tmp_path / "moved", "events.threshold=1")["a"]["path"] == f"{tmp_path}/moved/a.mp4"
    assert batches == [1] and len((tmp_path / "out/events.csv").read_text().splitlines()) == 1
    assert (tmp_path / "out/earlier/1/events.csv").read_text() == before


def test_other_files_in_the_output_are_not_lost(infer, options, tmp_path):
    (video,), out = clips(tmp_path, "a.mp4"), tmp_path / "out"
    out.mkdir()
    (out / "events.csv").write_text("my labels")
    assert "events.csv would be overwritten" in failure("infer", *options, f"input={video}")
    (out / "predictions.json").write_text(json.dumps([{"video": "../../a", "events": []}]))
    with FileLock(out / ".lock"):
        assert "Another process" in failure("infer", *options, f"input={video}")
    before = contents(out)
    assert list(infer(video)) == ["a"] and contents(out / "earlier/1") == before


def test_clips_and_subtitles_show_each_event_and_names_stay_text(infer, tmp_path):
    label = "../../<b>&\n\n00:01.000 --> 00:02.000"
    hostile = save(tmp_path / "b.pt", classes=[label], decision={"window": 9, "threshold": 0})
    video = numbered.video(tmp_path / "far.mp4", 50, (36, 52))
    (split := tmp_path / "a/b/split.json").parent.mkdir(parents=True)
    split.write_text(json.dumps([{"video": "../../far"}]))
    before = set(contents(tmp_path))
    more = f"checkpoint={hostile}", "clips=true", "clip_seconds=0.4", "subtitles=true"
    events = infer(split, *more)["../../far"]["events"]
    assert events and all(name.startswith("out/") for name in set(contents(tmp_path)) - before)

    cut = sorted((tmp_path / "out/clips").rglob("*.mp4"))
    for event, clip in zip(events, map(spotting.open_video, cut), strict=True):
        shown = range(max(0, event["frame"] - 5), min(50, event["frame"] + 6))
        assert numbered.numbers(clip.read(range(len(clip)))) == list(shown)
    (subtitles,) = (tmp_path / "out/subtitles").rglob("*.vtt")
    with av.open(subtitles) as container:
        read = [(p.pts / 1000, bytes(p).decode()) for p in container.demux() if p.size]
    text = "../../&lt;b&gt;&amp;  00:01.000 --&gt; 00:02.000"
    assert read == [(e["seconds"], f"{text} ({e['score']:.2f})") for e in events]
    # Its own clips are no input, although they lie within the folder.
    assert list(infer(video.parent, *more)) == ["far"]


def test_a_clip_of_odd_size_and_uneven_rate_keeps_its_pace(infer, tmp_path):
    pictures = [np.pad(numbered.picture(n, SMALL), [(0, 1), (0, 1), (0, 0)]) for n in range(70)]
    video = numbered.encode(
        tmp_path / "odd.mkv", pictures, stamps=numbered.UNEVEN, pixel_format="yuv444p"
    )
    infer(video, "clips=true", "clip_seconds=20", "events.window=99", "events.threshold=0")
    with (tmp_path / "out/events.csv").open() as file:
        time = next(csv.DictReader(file))["time"].replace(":", "-")
    clip = spotting.open_video(next((tmp_path / "out/clips/odd").glob(f"{time} *")))
    duration = spotting.open_video(video).clock.duration
    assert clip.size == SMALL and clip.clock.duration == pytest.approx(duration, abs=0.1)


def test_links_to_one_file_and_stray_pictures(infer, tmp_path):
    (video,), folder = clips(tmp_path / "in/day", "a.mp4"), tmp_path / "in"
    video.with_name("b.mp4").symlink_to(video)
    shutil.copy(numbered.folder(folder / "c", 4) / "000000.jpg", folder / "poster.v2.jpg")
    shutil.copy(folder / "poster.v2.jpg", folder / "c/Screenshot at 10.15.32.jpg")
    assert list(infer(folder)) == ["c", "day/a", "day/b"]
    assert sorted(infer(f"{folder}/*/a.mp4")) == ["c", "day/a", "day/b"]
