"""Files that someone else made: they run no code, reach no host, and cannot fill the memory."""

import gzip
import json
import os
import socket
import struct
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import torch
import yaml

import spotting
from spotting import SpottingError, limits
from spotting.annotations import games, read_any, tables
from spotting.cli.main import run
from spotting.files import read_json, read_yaml
from spotting.scoring.files import RESULTS, read_predictions
from spotting.trust import foreign_parts
from tests import numbered
from tests.cli.commands import QUICK, failure, load

MIB = limits.MIB


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    root = tmp_path_factory.mktemp("own")
    for name in "abc":
        numbered.video(root / "videos" / f"{name}.mp4", 12, (32, 32))
    rows = "".join(f"{name},{n},{'xy'[n % 2]}\n" for name in "abc" for n in (1, 4, 7, 10))
    (root / "events.csv").write_text("video,frame,label\n" + rows)
    run("train", [*QUICK, "dataset=csv", f"dataset.root={root}", f"hydra.run.dir={root}/run"])
    return root / "run"


@pytest.fixture
def mark(tmp_path, monkeypatch):
    """A file that appears if the module `marking` is imported."""
    (tmp_path / "marking.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "marking", raising=False)
    return tmp_path / "ran"


def changed(trained, file, **model):
    content = torch.load(trained / "best.pt")
    content["card"]["model"] |= model
    torch.save(content, file)
    return file


def test_no_way_of_opening_a_checkpoint_unpickles_an_object(trained, mark, tmp_path):
    class Marking:
        def __reduce__(self):
            return Path.touch, (mark,)

    torch.save(torch.load(trained / "best.pt") | {"extra": Marking()}, file := tmp_path / "a.pt")
    data = ["dataset=csv", f"dataset.root={trained.parent}", f"hydra.run.dir={tmp_path}/run"]
    for command, *options in (
        (
            "infer",
            f"checkpoint={file}",
            f"input={trained.parent}/videos",
            "trust=true",
            f"output={tmp_path}/out",
        ),
        ("import", f"run={file}", f"output={tmp_path}/b.pt"),
        ("train", *QUICK, *data, f"start_from={file}"),
    ):
        assert "plain tensors" in failure(command, *options)
    assert not mark.exists()


@pytest.mark.parametrize(
    "model",
    [
        {"head": {"_target_": "marking.Head"}},
        {"head": {"_target_": "spotting.files.os.getcwd"}},
        {"backbone": {"_target_": "marking.Backbone"}},
        {"backbone": {"_target_": "spotting.demo.read_demo"}},
        {"options": {"checkpoint_path": "other.pt"}},
    ],
)
def test_a_card_names_no_code_of_its_own_choosing(trained, mark, tmp_path, model):
    with pytest.raises(SpottingError, match="trust"):
        spotting.load(changed(trained, tmp_path / "a.pt", **model), device="cpu")
    assert not mark.exists()


def test_a_card_names_no_folder_or_file_of_weights(trained, tmp_path):
    with pytest.raises(SpottingError, match="not a timm model"):
        spotting.load(changed(trained, tmp_path / "a.pt", backbone=f"local-dir:{tmp_path}"))
    file = changed(trained, tmp_path / "a.pt", pretrained=str(tmp_path / "absent.pt"))
    assert spotting.load(file, device="cpu").card.classes == ("x", "y")


def test_foreign_parts_are_told_from_ours(trained):
    options = read_yaml(trained / "config.yaml")
    assert list(foreign_parts(options)) == []
    options["joint"] = {"reader": {"_target_": "spotting.files.os.getcwd"}}
    assert list(foreign_parts(options)) == ["spotting.files.os.getcwd"]


def test_resuming_a_run_imports_nothing_that_its_config_names(trained, mark, tmp_path):
    options = read_yaml(trained / "config.yaml")
    options["dataset"]["reader"]["_target_"] = "marking.read"
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(options))
    message = failure("train", f"resume={tmp_path}")
    assert not mark.exists() and "trust" in message


def test_a_config_makes_no_object(tmp_path):
    (tmp_path / "config.yaml").write_text("a: !!python/object/apply:os.getcwd []")
    with pytest.raises(SpottingError, match="not plain YAML"):
        read_yaml(tmp_path / "config.yaml")


def test_an_address_in_a_table_is_only_a_missing_file(trained, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        host = f"127.0.0.1:{server.getsockname()[1]}"
        names = [f"http://{host}/a.mp4", f"tcp://{host}", f"\\\\{host}\\share\\a.mp4"]
        (tmp_path / "events.csv").write_text("video,time,label\n" + ",1,x\n".join([*names, ""]))
        assert all(
            e.path.is_relative_to(tmp_path) for e in read_any(tmp_path / "events.csv").entries
        )
        failure(
            "infer", f"checkpoint={trained}", f"input={tmp_path}/events.csv", f"output={tmp_path}/o"
        )
        failure("check", "dataset=csv", f"dataset.root={tmp_path}", f"output={tmp_path}/c")
        with pytest.raises(BlockingIOError):
            server.accept()


def test_names_in_a_table_write_nothing_outside_the_output(trained, tmp_path):
    videos = [numbered.video(tmp_path / f"{name}.mp4", 6, (32, 32)) for name in ("up", "far")]
    (table := tmp_path / "a/b/list.csv").parent.mkdir(parents=True)
    table.write_text(f"video\n../../up.mp4\n{videos[1]}\n")
    before, output = set(tmp_path.rglob("*")), tmp_path / "a/out"
    run("infer", [f"checkpoint={trained}", f"input={table}", f"output={output}", "device=cpu"])
    assert len(load(output / "predictions.json")) == 2
    assert all(new.is_relative_to(output) for new in set(tmp_path.rglob("*")) - before)


def test_a_class_list_in_another_order_mislabels_nothing(trained, tmp_path):
    table, scores = tmp_path / "events.csv", []
    table.write_text((trained.parent / "events.csv").read_text())
    for order in ("x\ny", "y\nx"):
        (tmp_path / "class.txt").write_text(order)
        output = tmp_path / order[0]
        given = [f"checkpoint={trained}", f"input={table}", f"videos={trained.parent}/videos"]
        run("infer", [*given, f"output={output}", "device=cpu"])
        run("score", [f"truth={table}", f"predictions={output}", f"output={output}.json"])
        scores.append(load(output.with_suffix(".json"))["per_class"])
    assert scores[0] == scores[1]
    assert (tmp_path / "x/events.csv").read_text() == (tmp_path / "y/events.csv").read_text()


def huge(file):
    file.touch()
    os.truncate(file, limits.MOST_BYTES + 1)  # a hole, which takes no room


def swollen(file):
    file.write_bytes(gzip.compress(b" " * 8 * MIB) * 1000)


def zipped(file, method=zipfile.ZIP_DEFLATED, size=64):
    with zipfile.ZipFile(file, "w", method) as archive, archive.open(RESULTS, "w") as member:
        for _ in range(size):
            member.write(b" " * MIB)


def lying(file):
    """Its list of members says 100 bytes."""
    zipped(file, size=256)
    data = bytearray(file.read_bytes())
    struct.pack_into("<I", data, data.rindex(b"PK\1\2") + 24, 100)
    file.write_bytes(data)


def endless(file):
    sampling = {"stride": 1, "by_time": None, "start": 0, "stop": 1, "tick": [1, 25]}
    video = {"events": [], "sampling": sampling | {"durations": [[1, 10**8]]}}
    file.write_text(json.dumps([video | {"video": number} for number in range(100)]))


def aliased(file):
    lines = (f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}, *a{n}]}}\n" for n in range(40))
    file.write_text("a0: &a0 {k: v}\n" + "".join(lines))


OVERSIZED = {
    "huge.json": (huge, "over 2048 MiB"),
    "huge.csv": (huge, "over 2048 MiB"),
    "large.json": (lambda file: (file.touch(), os.truncate(file, 1024 * MIB)), "enough memory"),
    "swollen.json.gz": (swollen, "over 200 times"),
    "swollen.csv.gz": (swollen, "over 200 times"),
    "swollen.zip": (zipped, "over 200 times"),
    "lying.zip": (lying, "Cannot unzip"),
    "bzip.zip": (lambda file: zipped(file, zipfile.ZIP_BZIP2, 1), "Deflate"),
    "deep.json": (lambda file: file.write_text("[" * 10**6), "nested over 64"),
    "endless.json": (endless, "500,000,000 frames"),
    "deep.yaml": (lambda file: file.write_text("[" * 10**5), "nested over 64"),
    "aliased.yaml": (aliased, "1,000,000 values"),
}
CAPPED = """
import resource, sys
from pathlib import Path
from spotting import SpottingError
from spotting.annotations import read_any
from spotting.files import read_yaml
from spotting.scoring.files import read_predictions

cap = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize() + (128 << 20)
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for name in sys.argv[1:]:
    read = read_yaml if ".yaml" in name else read_any if ".csv" in name else read_predictions
    try:
        read(Path(name))
    except SpottingError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="caps the memory as Linux does")
def test_what_is_past_a_limit_is_refused_within_128_mib(tmp_path):
    for name, (make, _) in OVERSIZED.items():
        make(tmp_path / name)
    command = [sys.executable, "-c", CAPPED, *(tmp_path / name for name in OVERSIZED)]
    messages = subprocess.check_output(command, text=True, timeout=120).splitlines()
    for (name, (_, cause)), message in zip(OVERSIZED.items(), messages, strict=True):
        assert name in message and cause in message


def test_brackets_in_text_are_no_nesting(tmp_path):
    content = [{"label": '\\"[{' * 100, "comment": "\\"}, "[" * 100, [[["deep"]]]]
    (tmp_path / "a.json").write_text(json.dumps(content))
    assert read_json(tmp_path / "a.json") == content


def test_objects_lines_and_members_are_counted(tmp_path, monkeypatch):
    for module, name in ((limits, "MOST_ITEMS"), (tables, "MOST_ITEMS"), (games, "MOST_MEMBERS")):
        monkeypatch.setattr(module, name, 10)
    (tmp_path / "a.json").write_text(json.dumps([{}] * 10))
    (tmp_path / "a.csv").write_text("video\n" * 11)
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for number in range(11):
            archive.writestr(str(number), "")
    for read, name in ((read_any, "a.json"), (read_any, "a.csv"), (read_predictions, "a.zip")):
        with pytest.raises(SpottingError, match=r"over 10 \w+, the limit"):
            read(tmp_path / name)
