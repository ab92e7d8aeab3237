import csv
import os
import threading
import time
from types import SimpleNamespace

import pytest

from spotting.cli.main import run
from tests import awkward, numbered
from tests.cli.commands import failure
from tests.spotters import save


@pytest.fixture(scope="module")
def options(tmp_path_factory):
    decision = {"nms": "greedy", "threshold": 0.05}
    path = tmp_path_factory.mktemp("model") / "a.pt"
    checkpoint = save(path, classes=["=a", "b"], heads={"team": ["l", "r"]}, decision=decision)
    return [f"checkpoint={checkpoint}", "device=cpu", "subtitles=true"]


def rows(folder):
    """Without the video's name, and the score, whose last digit may round otherwise."""
    if not (folder / "events.csv").exists():
        return []
    with (folder / "events.csv").open(encoding="utf-8") as file:
        return [row[1:5] + row[6:] for row in csv.reader(file)]


@pytest.mark.parametrize("way", ["standard input", "named pipe", "growing file"])
@pytest.mark.parametrize("ending", ["ts", "mkv"])
def test_events_come_before_the_end_and_are_the_finished_files(
    options, tmp_path, monkeypatch, way, ending
):
    video = numbered.video(tmp_path / f"whole.{ending}", 200)
    run("infer", [*options, f"input={video}", f"output={tmp_path}/whole"])
    data, early = video.read_bytes(), []
    given = target = tmp_path / "so far [1]"
    if way == "standard input":
        given, (source, target) = "-", os.pipe()
        monkeypatch.setattr("sys.stdin", os.fdopen(source))
    else:
        (os.mkfifo if way == "named pipe" else type(target).touch)(target)

    def write():
        with open(target, "wb", buffering=0) as file:  # noqa: PTH123
            file.write(data[: len(data) * 3 // 4])
            deadline = time.monotonic() + 30
            while len(rows(tmp_path / "live")) < 3 and time.monotonic() < deadline:
                time.sleep(0.01)
            early.extend(rows(tmp_path / "live"))
            file.write(data[len(data) * 3 // 4 :])

    writer = threading.Thread(target=write, daemon=True)
    writer.start()
    more = ["follow=true", "patience=1"] * (way == "growing file")
    run("infer", [*options, f"input={given}", f"output={tmp_path}/live", *more])
    writer.join()
    assert 3 <= len(early) < len(rows(tmp_path / "live"))
    assert rows(tmp_path / "live") == rows(tmp_path / "whole")
    (subtitles,) = (tmp_path / "live/subtitles").iterdir()
    assert subtitles.read_text().count("-->") == len(rows(tmp_path / "live")) - 1


def test_what_cannot_be_followed_is_named(options, tmp_path):
    given = [*options, "follow=true", "patience=0", f"output={tmp_path}/out"]
    video, other = (numbered.video(tmp_path / name, 30) for name in ("a.ts", "b.ts"))
    (tmp_path / "text.ts").write_text("not a video")
    (tmp_path / "list.ts").write_text(f"ffconcat version 1.0\nfile {other.name}\n")
    for name in ("text.ts", "list.ts", "none.ts"):
        assert name in failure("infer", *given, f"input={tmp_path / name}")
    assert "no start" in failure("infer", *given, f"input={video}", "start=1")
    assert not (tmp_path / "out").exists()
    run("infer", [*given, f"input={video}"])
    assert "there already" in failure("infer", *given, f"input={other}")


def test_ctrl_c_while_waiting_ends_the_stream_with_its_last_events(options, tmp_path, monkeypatch):
    def interrupt(seconds):
        raise KeyboardInterrupt

    given = [*options, f"input={numbered.video(tmp_path / 'a.mkv', 60)}"]
    run("infer", [*given, f"output={tmp_path}/whole"])
    monkeypatch.setattr(
        "spotting.video.stream.time", SimpleNamespace(sleep=interrupt, monotonic=time.monotonic)
    )
    with pytest.raises(SystemExit, match="130"):
        run("infer", [*given, "follow=true", f"output={tmp_path}/live"])
    assert rows(tmp_path / "live") == rows(tmp_path / "whole")


def test_time_goes_on_where_a_broadcasts_clock_leaps(options, tmp_path):
    given = [*options, f"input={awkward.joined(tmp_path / 'a.ts', 30_000)}"]
    run("infer", [*given, f"output={tmp_path}/whole"])
    run("infer", [*given, "follow=true", "patience=0", f"output={tmp_path}/live"])
    assert len(rows(tmp_path / "live")) > 2 and rows(tmp_path / "live") == rows(tmp_path / "whole")
