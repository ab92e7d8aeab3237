"""The command, on small runs that are laid out as the other projects lay out theirs."""

import json

import numpy as np
import pytest
import timm
import torch
import yaml
from msgspec.structs import replace

import spotting
from spotting.checkpoint import read_checkpoint
from spotting.cli.main import run
from spotting.importing.files import find_weights
from spotting.sampling.framing import Framing
from spotting.sampling.timeline import Sampling
from tests import numbered
from tests.cli.commands import failure

CONFIG = {"dataset": "tennis", "feature_arch": "rny002", "clip_len": 4, "crop_dim": 224}
FLAT = {"classes": ["b", "a"], "clip_len": 4, "input_fps": 29.97, "extract_fps": 5}
FLAT |= {"target_height": 100, "target_width": 200, "crop_dim": -1}
NESTED = {
    "common": {"classes": ["b", "a"], "splits": {"train": {"type": "VideoGameWithDali"}}},
    "inputs": {
        "video": {
            "sampling": {"clip_len": 4, "input_fps": 29.97, "extract_fps": 5},
            "transform": {"resize": {"height": 100, "width": 200}},
        }
    },
}


@pytest.fixture(scope="module")
def state():
    torch.manual_seed(0)
    backbone = timm.create_model("regnety_002", num_classes=0).state_dict()
    head = torch.nn.Linear(368, 3).state_dict()
    return {f"_features.{key}": value for key, value in backbone.items()} | {
        f"_pred_fine._fc_out.{key}": value for key, value in head.items()
    }


@pytest.fixture
def folder(tmp_path, state):
    folder = tmp_path / "their run (1)"
    folder.mkdir()
    torch.save(state, folder / "checkpoint_000.pt")
    (folder / "config.json").write_text(json.dumps(CONFIG))
    (folder / "class.txt").write_text("b\n\na\n")
    return folder


def arguments(folder, *options):
    return [f"run={folder}", f"classes={folder}/class.txt", f"output={folder}.pt", *options]


def imported(folder, *options):
    run("import", arguments(folder, *options))
    return read_checkpoint(folder.with_suffix(".pt")).card


def test_the_card_follows_the_config_and_assumptions_are_told(folder, capsys):
    card = imported(folder)
    assert (card.classes, card.clip_length, card.sampling) == (("b", "a"), 4, Sampling(1))
    assert (card.framing, card.model.shift) == (Framing(224, None, 224), "none")
    assert "assumed: stride=1 offset=0 height=224 width=0." in "".join(capsys.readouterr())
    assert "exists already" in failure("import", *arguments(folder))


def test_soccernet_has_its_stride_and_an_unusual_order_is_pointed_out(folder, capsys):
    (folder / "config.json").write_text(json.dumps(CONFIG | {"dataset": "soccernetv2"}))
    card = imported(folder)
    assert (card.sampling, card.decision.window) == (Sampling(12, (2.08,)), 2)
    assert "alphabetical order" in "".join(capsys.readouterr())


def test_the_stride_of_an_unknown_data_set_must_be_given(folder):
    (folder / "config.json").write_text(json.dumps(CONFIG | {"dataset": "curling"}))
    assert "stride=1" in failure("import", *arguments(folder))
    card = imported(folder, "stride=3", "crop=0")
    assert (card.sampling, card.framing.crop) == (Sampling(3), None)


@pytest.mark.parametrize("config", [{"dali": True, "DATA": FLAT}, {"DATA": NESTED}])
def test_opensportslibs_config_gives_all_but_the_offset(folder, state, config):
    wrapped = {("backbone." if "_features" in k else "head.") + k: v for k, v in state.items()}
    torch.save({"model_state_dict": wrapped}, folder / "best_checkpoint.pt")
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    assert "offset=1" in failure("import", *arguments(folder))
    (folder / "class.txt").write_text("a\nb\n")
    assert "lists the classes as 'b', 'a'" in failure("import", *arguments(folder, "offset=1"))
    card = imported(folder, "offset=1", "classes=null")
    assert (card.classes, card.offset, card.clip_length) == (("b", "a"), 1, 4)
    assert (card.sampling, card.framing) == (Sampling(6, (29.97 / 6,)), Framing(100, 200, None))


def test_an_offset_moves_the_scores_later(folder, tmp_path):
    imported(folder, "offset=1")
    numbered.video(tmp_path / "video.mp4", 6, (64, 64))
    spotter = spotting.load(folder.with_suffix(".pt"), device="cpu")
    later = spotter.predict(tmp_path / "video.mp4").scores
    spotter.card = replace(spotter.card, offset=0)
    plain = spotter.predict(tmp_path / "video.mp4").scores
    np.testing.assert_array_equal(later, [[1, 0, 0], *plain[:-1]])


def test_the_best_epoch_is_taken_and_never_guessed(tmp_path):
    for name in ("checkpoint_000.pt", "checkpoint_001.pt", "checkpoint_002.pt", "optim_002.pt"):
        (tmp_path / name).touch()
    with pytest.raises(spotting.SpottingError, match="run=FILE"):
        find_weights(tmp_path)
    history = [{"epoch": n, "val_mAP": score} for n, score in enumerate([0, 0.6, 0.5])]
    (tmp_path / "loss.json").write_text(json.dumps(history))
    assert find_weights(tmp_path).name == "checkpoint_001.pt"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("class.txt", "a\n", "has 2 classes, but 1"),
        ("class.txt", "a\na\n", "is on line 1 too"),
        ("config.json", '{"modality": "flow"}', "only RGB"),
        ("config.json", '{"dataset": "tennis", "clip_len": "long"}', "clip_length"),
        ("config.yaml", "a: [", "not plain YAML"),
        ("checkpoint_000.pt", "text", "damaged"),
    ],
)
def test_wrong_files_are_named(folder, name, content, message):
    (folder / name).write_text(content)
    assert message in failure("import", *arguments(folder))


def test_weights_that_would_be_left_over_are_refused(folder, state):
    torch.save(state | {"_pred_team.weight": torch.ones(1)}, folder / "checkpoint_000.pt")
    assert "_pred_team.weight" in failure("import", *arguments(folder))


def test_a_checkpoint_runs_no_code(folder, state, tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "sprung"), "w")

    torch.save({"model_state_dict": state, "epoch": Trap()}, folder / "checkpoint_000.pt")
    assert "plain tensors" in failure("import", *arguments(folder))
    assert not (tmp_path / "sprung").exists()


def test_a_rate_may_be_given_with_a_stride(folder):
    assert imported(folder, "stride=12", "rate=2.08").sampling == Sampling(12, (2.08,))


def test_finediving_is_cropped_from_its_own_height(folder):
    (folder / "config.json").write_text(json.dumps(CONFIG | {"dataset": "finediving"}))
    assert imported(folder).framing == Framing(256, None, 224)
