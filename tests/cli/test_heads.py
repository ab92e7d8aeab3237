"""Further label heads, and a second data set."""

import json
from collections import Counter

import numpy as np
import pytest

import spotting
from spotting.cli.main import run
from spotting.sampling.clips import JointClips, RandomClips, generator
from tests import numbered, recipes
from tests.cli.commands import QUICK, failure, load

SIDES = "+task.heads.team=[left,right]"


@pytest.fixture(scope="module")
def flashes(tmp_path_factory):
    """A flash on either side of the picture. In training it is always the left."""
    root = tmp_path_factory.mktemp("flashes")
    for split, teams in {"train": ["left"] * 6, "test": ["left", "right"] * 3}.items():
        pictures, events = np.full((30, 32, 32, 3), 40, np.uint8), []
        for frame, team in zip(range(2, 30, 5), teams, strict=True):
            pictures[frame, :, slice(0, 8) if team == "left" else slice(24, 32)] = 250
            events.append({"label": "flash", "position_ms": 40 * frame, "team": team})
        numbered.encode(root / f"{split}.mp4", pictures)
        sample = {"inputs": [{"path": f"{split}.mp4"}], "events": events}
        (root / f"{split}.json").write_text(json.dumps({"labels": ["flash"], "data": [sample]}))
    return ["dataset=osl", f"dataset.root={root}", "dataset.splits.val=null"], root


def test_flips_teach_a_side_that_training_never_shows(flashes, tmp_path):
    (data, root), folder = flashes, tmp_path / "run"
    recipe = ["train.epochs=1", "train.epoch_frames=2400", "optim.lr=3e-3", "augment.mixup=0"]
    recipe += ["model.shift=none", "windows.flip=true", "score.metric=at1", "score.grid=25"]
    run("train", [*QUICK, *data, *recipe, SIDES, f"hydra.run.dir={folder}"])
    metrics = load(folder / "metrics.json")["test"]
    assert metrics["team_accuracy"] == 1 and metrics["team_mAP"] > 0

    events = spotting.load(folder).predict(root / "test.mp4").events
    assert [event.notes["team"] for event in events] == ["left", "right"] * 3
    header, first, *_ = (folder / "events.csv").read_text().splitlines()
    assert header.endswith(",team") and first.endswith(",left")
    given = [f"truth={root}/test.json", f"predictions={folder}", "metric=at1", "grid=25"]
    run("score", [*given, "team=true", f"output={tmp_path}/score.json"])
    assert load(tmp_path / "score.json")["team_mAP"] == pytest.approx(metrics["team_mAP"])


def test_a_head_that_no_event_has_is_refused(options):
    assert "no training event has a 'team'" in failure("train", *options, SIDES)


def test_a_joint_run_predicts_its_own_classes_and_can_go_on(options, flashes, root, tmp_path):
    joint = ["dataset@joint=osl", f"joint.root={flashes[1]}"]
    run("train", [*options, *joint])
    spotter = spotting.load(tmp_path / "run")
    result = spotter.predict(root / "videos/test 6.mp4")
    assert spotter.card.joint == ("flash",) and result.classes == ("=even", "odd")
    np.testing.assert_allclose(result.scores.sum(1), 1, atol=1e-5)
    run("train", [f"resume={tmp_path}/run"])


def test_data_sets_are_drawn_equally_whatever_their_sizes():
    tracks, settings = [numbered.imagined_track(n) for n in (200, 9000)], recipes.default().clips
    clips = JointClips([RandomClips([track], settings) for track in tracks])
    drawn = Counter(clips.draw(generator(0, 0, index, "clip")).track for index in range(2000))
    assert drawn[tracks[0]] == pytest.approx(1000, abs=70)


def test_a_mirrored_pair_that_names_no_classes_is_refused(options):
    assert "'odd', 'evne'" in failure("train", *options, "+task.mirror.odd=evne")
