"""With the real client, offline."""

import json
import sys

import pytest
import wandb
from wandb.proto.wandb_internal_pb2 import Record

from spotting.cli.main import run
from tests.cli.commands import failure
from tests.cli.test_resume import stop

OFFLINE = ["logger=wandb", "logger.mode=offline"]


@pytest.fixture(autouse=True)
def _private_client(tmp_path, monkeypatch):
    for name in ("WANDB_CONFIG_DIR", "WANDB_CACHE_DIR", "WANDB_DATA_DIR"):
        monkeypatch.setenv(name, str(tmp_path / "client"))
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    yield
    wandb.teardown()


def records(file):
    """A LevelDB log: blocks of 32 KiB, in which each part of a record has a header of 7 bytes."""
    data, at, parts = file.read_bytes(), 7, b""
    while at + 7 <= len(data):
        if -at % 32768 < 7:
            at += -at % 32768
        length, kind = int.from_bytes(data[at + 4 : at + 6], "little"), data[at + 6]
        parts, at = parts + data[at + 7 : at + 7 + length], at + 7 + length
        if kind in (1, 4):
            yield Record.FromString(parts)
            parts = b""


def logged(folder):
    """For each time that the client was started: its run, its rows and its exit code."""
    wandb.teardown()
    for file in sorted(folder.glob("wandb/offline-run-*/*.wandb")):
        found = list(records(file))
        rows = [
            {item.key or item.nested_key[0]: json.loads(item.value_json) for item in r.history.item}
            for r in found
            if r.HasField("history")
        ]
        (code,) = (r.exit.exit_code for r in found if r.HasField("exit"))
        yield next(r.run for r in found if r.HasField("run")), rows, code


def test_a_sweep_logs_a_run_for_each_job(job, tmp_path):
    failure("train", "-m", *job, *OFFLINE, "optim.lr=1e-3,1e30", f"hydra.sweep.dir={tmp_path}/s")
    ((good, rows, code),), ((bad, _, bad_code),) = (
        logged(tmp_path / "s/0"),
        logged(tmp_path / "s/1"),
    )
    assert (code, bad_code) == (0, 1)
    assert good.run_id != bad.run_id and good.run_group == bad.run_group == f"{tmp_path}/s"
    config = {item.key: json.loads(item.value_json) for item in good.config.update}
    assert config["optim"]["lr"] == 1e-3 and config["dataset"]["stride"] == 2
    assert [row["epoch"] for row in rows[:2]] == [1, 2]
    assert rows[0].keys() >= {"train_loss", "val_mAP", "frames_per_second"}
    assert rows[2].keys() >= {"per_class", "examples"}


def test_a_resumed_run_keeps_its_id(options, tmp_path, monkeypatch):
    stop([*options, *OFFLINE], monkeypatch)
    run("train", [f"resume={tmp_path}/run"])
    (first, before, _), (second, after, _) = logged(tmp_path / "run")
    assert first.run_id == second.run_id and (before[0]["epoch"], after[0]["epoch"]) == (1, 2)


def test_a_resumed_run_takes_one_option_of_its_logger(options, tmp_path, monkeypatch):
    stop([*options, *OFFLINE, "logger.project=own"], monkeypatch)
    run("train", [f"resume={tmp_path}/run", "logger.tags=[again]"])
    _, (second, _, _) = logged(tmp_path / "run")
    assert (second.project, list(second.tags)) == ("own", ["again"])


def test_an_option_of_the_logger_does_not_turn_it_on(trained):
    assert "has no logger" in failure("train", f"resume={trained}", "logger.project=own")


def test_without_a_network_it_logs_offline(options, tmp_path, monkeypatch):
    init = wandb.init

    def unreachable(mode, **given):
        if mode == "online":
            raise wandb.errors.CommError("no route")
        return init(mode=mode, **given)

    monkeypatch.setattr(wandb, "init", unreachable)
    run("train", [*options, "logger=wandb"])
    assert [code for _, _, code in logged(tmp_path / "run")] == [0]


def test_it_is_not_even_imported_unless_asked_for(options, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "wandb", None)
    run("train", options)
    assert (tmp_path / "run/metrics.jsonl").exists() and not (tmp_path / "run/wandb").exists()
