"""Imported models against the recorded outputs of the projects' own code."""

import json
import runpy

import numpy as np
import pytest
import torch

import spotting
from spotting.annotations import read_e2e
from spotting.cli.main import run
from spotting.scoring.detections import Truth
from spotting.scoring.frames import average_precisions, mean
from spotting.sources.settings import DecodeSettings
from spotting.sources.videos import Videos

SMALL = ["e2e_spot_rny002_gsm", "e2e_spot_rny002_tsm", "e2e_spot_rn18_gsm", "t_deed_rny002_gsf"]
LARGE = ["e2e_spot_rny008_gsm", "e2e_spot_convnextt_gsm", "t_deed_rny008_gsf"]


@pytest.fixture(scope="module")
def oracles(reference):
    folder = reference.parent / "oracles"
    assert sorted(file.stem for file in folder.glob("*.json")) == sorted(SMALL + LARGE)
    return runpy.run_path(str(folder / "cases.py"))


def check(oracles, name, folder, *options):
    (folder / "class.txt").write_text("a\nb\nc\nd\n")
    paths = f"run={folder}", f"classes={folder}/class.txt", f"output={folder}/out/model.pt"
    run("import", [*paths, *options])
    spotter = spotting.load(folder / "out/model.pt", device="cpu")
    normalize = spotter.card.normalize
    clip = (oracles["clip"](name) / 255 - torch.tensor(normalize.mean)) / torch.tensor(
        normalize.std
    )
    with torch.no_grad():
        ours = spotter.network.eval()(clip[None])[0]
    theirs = torch.cat([torch.tensor(v) for v in oracles["case"](name)["outputs"].values()], dim=1)
    scale = theirs.abs().max() if name.startswith("t_deed") else 1
    assert ours.shape == theirs.shape
    assert (ours - theirs).abs().max() < 1e-4 * scale


@pytest.mark.parametrize(
    "name", [*SMALL, *(pytest.param(n, marks=pytest.mark.slow) for n in LARGE)]
)
def test_outputs_are_the_projects_own(oracles, name, tmp_path):
    file = "checkpoint_best.pt" if name.startswith("t_deed") else "checkpoint_007.pt"
    torch.save(oracles["state_dict"](name), tmp_path / file)
    (tmp_path / "config.json").write_text(json.dumps(oracles["case"](name)["config"]))
    check(oracles, name, tmp_path)


@pytest.mark.parametrize("name", SMALL[:2])
def test_so_they_are_in_the_osl_libraries_layout(oracles, name, tmp_path):
    state = {
        ("backbone." if key.startswith("_features") else "head.") + key: value
        for key, value in oracles["state_dict"](name).items()
    }
    content = {"model_state_dict": state, "epoch": 3, "best_criterion_valid": np.float64(0.5)}
    torch.save(content, tmp_path / "best_checkpoint.pt")
    torch.save({}, tmp_path / "latest_checkpoint.pt")
    check(oracles, name, tmp_path, "stride=12", "clip_length=16")


def test_joint_training_keeps_the_target_data_sets_classifier(oracles, tmp_path):
    name = "t_deed_rny002_gsf"
    state = oracles["state_dict"](name)
    for part, shape in {"weight": (18, 368), "bias": (18,)}.items():
        state[f"_pred_fine._fc1._fc_out.{part}"] = state.pop(f"_pred_fine._fc_out.{part}")
        state[f"_pred_fine._fc2._fc_out.{part}"] = torch.randn(shape)
    torch.save(state, tmp_path / "checkpoint_best.pt")
    check(oracles, name, tmp_path, "stride=2")


@pytest.mark.slow
def test_a_trained_run_keeps_its_score(reference, tmp_path):
    paths = f"run={reference}/golf_e2e_spot_run", f"classes={reference}/golf/class.txt"
    run("import", [*paths, f"output={tmp_path}/golf.pt"])
    spotter = spotting.load(tmp_path / "golf.pt", device="cpu")
    tracks = spotter.open(read_e2e(reference / "golf", "test.json"))
    with Videos(spotter.device, DecodeSettings("auto")) as source:
        predictions = spotter.predict_tracks(tracks, source)
    pairs = [
        (Truth(track.positions, track.labels), prediction.suppressed)
        for track, prediction in zip(tracks, predictions, strict=True)
    ]
    assert mean(average_precisions(pairs, spotter.card.classes, 1)) == pytest.approx(
        0.575, abs=0.02
    )
