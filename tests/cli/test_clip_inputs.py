"""A model that names clips reads new files as its run read them, or says why it cannot."""

import shutil
import subprocess
import sys

import numpy as np
import pytest

import spotting
from spotting import SpottingError
from spotting.annotations import Entry
from spotting.cli.jobs import compose_job
from spotting.cli.main import CONF, run
from spotting.sampling.features import open_features
from tests import numbered
from tests.annotations.test_spans import write
from tests.cli.commands import failure, load
from tests.cli.test_clips import table
from tests.scenes import ANTICIPATION, FEWSHOT, SIZE, TINY, clip_lists, segment_tables

SHORT = [*TINY, "train.epochs=1", "train.batch_size=2"]
ONLY = ["dataset.splits.val=null"]


def train(folder, *options):
    run("train", [*options, *SHORT, f"hydra.run.dir={folder}"])
    return folder


def infer(model, source, output, *options):
    run("infer", [f"checkpoint={model}", f"input={source}", f"output={output}", *options])
    return output


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    segment_tables(root := tmp_path_factory.mktemp("segments"))
    return root


@pytest.fixture(scope="module")
def job(data):
    return [*ANTICIPATION, "dataset=segments", f"dataset.root={data}"]


@pytest.fixture(scope="module")
def model(job, tmp_path_factory):
    return train(tmp_path_factory.mktemp("run"), *job)


@pytest.fixture(scope="module")
def features(model, data, tmp_path_factory):
    """From the root, so each file lies a folder deeper than its video's name says."""
    return infer(model, data, tmp_path_factory.mktemp("features"), "extract=backbone", "every=0.2")


@pytest.fixture(scope="module")
def student(job, features, tmp_path_factory):
    return train(tmp_path_factory.mktemp("run"), *job, f"dataset.features={features}")


FORMS = {
    "events": (["dataset=csv"], "{}.csv", "video,time,label\na,0,x\na,0.4,y\na,0.8,x\n"),
    "frames": (["dataset=clips", "dataset.reader.unit=frames"], "{}.txt", "a 0 0 5\na 1 5 20\n"),
    "bundle": (["dataset=salads", "dataset.reader.rate=25"], "splits/{}.split1.bundle", "a.txt\n"),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_split_file_gives_the_runs_own_results(tmp_path, form):
    options, name, text = FORMS[form]
    numbered.video(tmp_path / "data/videos/a.mp4", 30, SIZE)
    files = {"mapping.txt": "0 x\n1 y\n", "groundTruth/a.txt": "x\n" * 10 + "y\n" * 20}
    root = write(tmp_path / "data", files | {name.format(s): text for s in ("train", "test")})
    folder = train(tmp_path / "run", *FEWSHOT, *options, f"dataset.root={root}", *ONLY)
    found = table(infer(folder, root / name.format("test"), tmp_path / "out") / "labels.csv")
    assert len(found) == 2 and found == table(folder / "labels.csv")


def test_rulstms_table_without_labels_is_no_list(model, data, tmp_path):
    write(tmp_path, {"test.csv": "07,test,60,75\n", "actions.csv": "0, 0_0, cut egg\n"})
    out = infer(model, tmp_path / "test.csv", tmp_path / "out", f"videos={data}/videos")
    assert [(row["video"], row["end"]) for row in table(out / "labels.csv")] == [("test", "1.800")]


def test_a_table_without_verbs_and_nouns_is_scored_and_unknown_classes_are_counted(
    model, job, data, tmp_path, capsys
):
    rows = "video,start,end,label\ntest,1,2,Cut Egg\ntest,2,3,fry egg\n"
    listing = write(tmp_path, {"plain.csv": rows}) / "plain.csv"
    out = infer(model, listing, tmp_path / "out", f"videos={data}/videos")
    assert [row["truth"] for row in table(out / "labels.csv")] == ["cut egg", ""]
    assert load(out / "metrics.json")["unscored"] == 1 and "'fry egg'" in capsys.readouterr().err
    listing.write_text(rows.lower())
    folder = train(tmp_path / "run", *job, f"dataset.splits.val={listing}")
    assert "recall5" in load(folder / "metrics.json")["val"]


def test_a_range_limits_the_guesses_and_not_what_they_see(model, student, features, data, tmp_path):
    def guesses(checkpoint, *more):
        out = infer(checkpoint, data / "videos/test.mp4", tmp_path, "every=0.5", *more)
        return table(out / "labels.csv")

    for given in ([model], [student, f"features={features}"]):
        assert guesses(*given, "start=1", "end=3") == guesses(*given)[2:6]


def test_features_of_another_making_are_refused(job, model, student, features, data, tmp_path):
    for other in (["extract=head", "every=0.2"], ["extract=backbone"]):
        mixed = shutil.copytree(features, tmp_path / other[0])
        infer(model, data / "videos/test.mp4", mixed / "videos", *other)
        given = f"checkpoint={student}", f"input={data}/test.csv", f"output={tmp_path}/out"
        assert "another checkpoint" in failure("infer", *given, f"features={mixed}")
        with pytest.raises(SpottingError, match="another checkpoint"):
            spotting.loader(*job, f"dataset.features={mixed}")


def test_namesakes_do_not_overwrite_each_others_features(model, data, tmp_path):
    infer(model, data / "videos/test.mp4", tmp_path / "f", "extract=head", "every=1")
    other = numbered.video(tmp_path / "test.mp4", 10, SIZE)
    given = f"checkpoint={model}", f"input={other}", "extract=head", f"output={tmp_path}/f"
    assert "would be overwritten" in failure("infer", *given, "every=1")
    assert "whole videos" in failure("infer", *given, "start=0.1")


def test_arrays_that_end_early_or_hold_nan(job, tmp_path):
    for split in ("train", "val", "test"):
        np.save(tmp_path / f"{split}.npy", np.full((20, 3), np.nan if split == "test" else 1.0))
    options = [*job, f"dataset.features={tmp_path}", "dataset.feature_rate=10", "regions.observe=9"]
    dropped = compose_job(*options).course().splits.selections["val"].dropped
    assert [each.id for each in dropped if "past the end" in each.cause] == ["val7"]
    assert "test.npy is not finite" in failure(
        "train", *options, *SHORT, f"hydra.run.dir={tmp_path}/r"
    )


def test_a_teachers_classes_are_matched_by_name(tmp_path):
    options = [*FEWSHOT, *clip_lists(tmp_path), f"task.teacher.file={tmp_path}/t.npz"]

    def taught(outputs, classes):
        np.savez(
            tmp_path / "t.npz", ids=["train 0"], outputs=[outputs], **{"classes/label": classes}
        )
        return compose_job(*options).course().task().teacher.outputs.tolist()

    assert taught([0.25, 0.75], ["1", "0"]) == [[0.75, 0.25]]
    with pytest.raises(SpottingError, match="differ in the classes"):
        taught([0.25, 0.75], ["0", "2"])
    with pytest.raises(SpottingError, match="holds=logits"):
        taught([-0.25, -0.75], ["0", "1"])


def test_chosen_classes_may_be_numbers_but_no_slips(tmp_path):
    options = [*FEWSHOT, *clip_lists(tmp_path)]
    assert list(compose_job(*options, "dataset.classes=[1]").course().counts("val")["label"]) == [
        "1"
    ]
    with pytest.raises(SpottingError, match="there is no 'l'"):
        compose_job(*options, "dataset.classes=[0,l]").course()


def test_segments_in_seconds_need_a_frame_rate(tmp_path):
    numbered.folder(tmp_path / "videos/a", 5)
    write(tmp_path, {"train.csv": "video,start,end,label\na,0.2,1,x\n"})
    options = "dataset=segments", f"dataset.root={tmp_path}", *ONLY, "dataset.splits.test=null"
    with pytest.raises(SpottingError, match=r"fps\.txt"):
        compose_job(*FEWSHOT, *options).course()


def test_an_edit_that_leaves_no_frame_is_passed_over(job, monkeypatch):
    monkeypatch.setattr(spotting, "nothing", lambda region, random: None, raising=False)
    frames = []
    for more in ([], ["clips.edit=spotting.nothing"]):
        with spotting.loader(*job, *more) as batches:
            frames.append([clip.steps for batch in batches for clip in batch.clips])
    assert frames[0] == frames[1]


def test_a_users_labels_are_not_overwritten_and_a_loader_does_not_resume(model, data, tmp_path):
    (tmp_path / "labels.csv").write_text("mine")
    given = f"checkpoint={model}", f"input={data}/test.csv", f"output={tmp_path}"
    assert "would be overwritten" in failure("infer", *given)
    with pytest.raises(SpottingError, match="not `resume`"):
        spotting.loader(f"resume={model}")


@pytest.mark.slow
def test_a_rank_with_a_broken_video_lets_the_others_finish(model, tmp_path):
    numbered.video(tmp_path / "in/a.mp4", 3000, SIZE)
    (tmp_path / "in/b.mp4").write_text("not a video")
    ranks = ["-m", "torch.distributed.run", "--standalone", "--local-addr=localhost"]
    given = f"checkpoint={model}", f"input={tmp_path}/in", "extract=head", f"output={tmp_path}/f"
    command = [sys.executable, *ranks, "--nproc-per-node=2", CONF.parent / "infer.py", *given]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode and "b.mp4" in done.stderr and (tmp_path / "f/a.npy").exists()


def test_a_video_without_features_gets_no_namesakes(student, features, tmp_path):
    listing = write(tmp_path, {"a.csv": "video,start,end\nP77/test,2,2.4\n"}) / "a.csv"
    given = f"checkpoint={student}", f"input={listing}", f"output={tmp_path}/out"
    assert "P77/test.npy" in failure("infer", *given, f"features={features}")


def test_the_features_of_a_frame_folder_serve_its_copy(model, tmp_path):
    (numbered.folder(tmp_path / "a/videos/one", 30) / "fps.txt").write_text("25")
    features = infer(model, tmp_path / "a/videos", tmp_path / "f", "extract=head", "every=1")
    entry = Entry("one", shutil.copytree(tmp_path / "a", tmp_path / "b") / "videos/one")
    assert len(open_features(entry, features / "one.npy", None)) == 2


def test_a_labelled_list_is_predicted_again_into_its_folder(model, data, tmp_path):
    plain = table(infer(model, data / "test.csv", tmp_path) / "labels.csv")
    assert (
        table(infer(model, data / "test.csv", tmp_path, "windows.flip=true") / "labels.csv")
        != plain
    )


def test_frame_numbers_count_the_video_and_not_the_rows_of_an_array(tmp_path):
    write(tmp_path, {"train.csv": "video,frame,label\na,10,x\na,25,y\na,45,x\n"})
    np.save(tmp_path / "a.npy", np.ones((10, 3)))
    data = "dataset=csv", f"dataset.root={tmp_path}", "dataset.features=.", "dataset.feature_rate=5"
    job = compose_job(*FEWSHOT, *data)
    with pytest.raises(SpottingError, match="count frames"):
        job.course()
    numbered.video(tmp_path / "videos/a.mp4", 50, SIZE)
    assert [region.span for region in job.course().splits.train.regions] == [(0.4, 1), (1, 1.8)]


def test_the_features_of_a_replaced_video_are_refused(student, features, tmp_path):
    given = f"checkpoint={student}", f"features={features}/videos", f"output={tmp_path}/out"
    video = numbered.video(tmp_path / "test.mp4", 30, SIZE)
    assert "another video" in failure("infer", *given, f"input={video}")


def test_a_runs_validation_results_are_no_output(model, data):
    given = f"checkpoint={model}", f"input={data}/train.csv", f"output={model}/val"
    assert "validation predictions" in failure("infer", *given)
