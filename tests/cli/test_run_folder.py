"""What is in a run's folder is never lost to a later command."""

import shutil

import pytest

from spotting.cli.jobs import compose_job
from spotting.cli.main import run
from tests.cli.commands import failure, load
from tests.cli.test_resume import stop
from tests.inference.test_batch import contents


@pytest.fixture
def copy(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "run")


@pytest.mark.parametrize("name", ["events.csv", "config.yaml", "val/labels.csv"])
def test_a_run_does_not_take_the_place_of_a_users_file(options, tmp_path, name):
    (file := tmp_path / "run" / name).parent.mkdir(parents=True)
    file.write_text("mine")
    assert "would overwrite" in failure("train", *options)
    assert contents(tmp_path / "run") == {name: b"mine"}


def test_a_run_shares_its_folder_with_a_schedulers_log(options, tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "run/slurm.out").write_text("mine")
    run("train", options)
    assert (tmp_path / "run/slurm.out").read_text() == "mine"


def test_a_run_whose_checkpoints_were_deleted_is_not_begun_again(copy, options):
    (copy / "last.pt").unlink()
    before = contents(copy)
    assert "last.pt is gone" in failure("train", f"resume={copy}")
    assert contents(copy) == before
    (copy / "best.pt").unlink()
    assert "already holds a run" in failure("train", *options)


def test_a_sweep_counts_such_a_job_as_finished(trained, job, tmp_path):
    folder = shutil.copytree(trained, tmp_path / "0")
    (folder / "last.pt").unlink()
    before = contents(folder)
    run("train", ["-m", *job, f"hydra.sweep.dir={tmp_path}"])
    assert contents(folder) == before
    assert (
        f"{load(folder / 'metrics.json')['val']['mAP']:.3f}" in (tmp_path / "sweep.csv").read_text()
    )


def test_a_refused_resume_leaves_a_finished_run_finished(copy, root, tmp_path):
    other = shutil.copytree(root, tmp_path / "other")
    (other / "class.txt").write_text("odd\n=even\n")
    status = load(copy / "status.json")
    assert "data changed" in failure("train", f"resume={copy}", f"dataset.root={other}")
    assert load(copy / "status.json") == status


def test_a_run_goes_on_from_another_working_folder(trained, options, tmp_path, monkeypatch):
    monkeypatch.chdir(trained)
    stop([*options, "start_from=best.pt"], monkeypatch)
    assert str(trained.parent) in (tmp_path / "run/config.yaml").read_text()
    monkeypatch.chdir(tmp_path)
    run("train", ["resume=run", "logger=null"])
    assert load(tmp_path / "run/status.json")["state"] == "finished"


def test_resuming_takes_a_folder_and_no_sweep(trained):
    assert "the folder of a run" in failure("train", f"resume={trained}/last.pt")
    assert "hydra.sweep.dir" in failure("train", "-m", f"resume={trained}")
    assert compose_job("resume=null").resume is None


@pytest.mark.parametrize("experiment", ["e2e_spot", "fewshot", "anticipation"])
def test_demo_data_is_never_generated_among_a_users_files(tmp_path, experiment):
    (tmp_path / "train.json").write_text("mine")
    given = f"experiment={experiment}", f"dataset.root={tmp_path}", f"hydra.run.dir={tmp_path}/run"
    assert "dataset=NAME" in failure("train", *given)
    assert contents(tmp_path) == {"train.json": b"mine"}
