import gc
import re
from pathlib import Path

import hydra
import numpy as np
import pytest
import torch

import spotting
from spotting import SpottingError
from tests import numbered
from tests.scenes import ANTICIPATION, FEWSHOT, FRAMES, clip_lists, segment_tables

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]
WHOLE = ["dataset.crop=null", "augment.flip=0", "device=cpu"]


def numbers(frames):
    return [numbered.numbers(clip.permute(0, 2, 3, 1) * 255) for clip in frames]


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    return clip_lists(tmp_path_factory.mktemp("clips"))


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    root, random = tmp_path_factory.mktemp("videos"), np.random.default_rng(0)
    for name, shape in {"a": (20, 48, 64), "b": (12, 64, 48), "short": (3, 48, 48)}.items():
        numbered.encode(root / f"{name}.mp4", random.integers(0, 256, (*shape, 3), np.uint8))
    (root / "notes.txt").write_text("not a video")
    return root


@pytest.mark.parametrize("device", DEVICES)
def test_sequences_are_the_videos_own_pixels_under_one_crop(videos, device):
    options = {"hop": 3, "crop": 32, "batch_size": 4, "scale": 255, "device": device}
    with spotting.sequences(videos, 5, **options) as batches:
        found = list(batches)
        parts = [batches.loader.plan.sample(0, number)[0] for number in range(9)]
        assert [len(batch) for batch in found] == [4, 4, 1] and len(batches) == 3
        assert not torch.equal(next(iter(batches)), found[0])
    starts = sorted((clip.track.name, clip.start) for clip, _, _ in parts)
    assert starts == [*(("a", n) for n in range(0, 16, 3)), ("b", 0), ("b", 3), ("b", 6)]
    assert len({look[:2] for _, look, _ in parts}) > 6 and found[0].device.type == device
    for sequence, (clip, look, _) in zip(torch.cat(found).cpu(), parts, strict=True):
        pixels = clip.track.footage.read(range(clip.start, clip.start + 5))
        crop = pixels[:, look.top :, look.left :][:, :32, :32].transpose(0, 3, 1, 2)
        np.testing.assert_allclose(sequence, crop, atol=1e-3)


def test_an_epoch_of_sequences_may_have_any_length_and_ranks_share_it(tmp_path, monkeypatch):
    numbered.video(tmp_path / "a.mp4", 13, (32, 48))

    def starts(**options):
        with spotting.sequences(tmp_path, 4, batch_size=2, device="cpu", **options) as batches:
            return [[clip[0] for clip in numbers(batch)] for batch in batches]

    assert starts(shuffle=False, samples=5) == [[0, 4], [8, 0], [4]]
    whole, shares = starts(samples=4), []
    monkeypatch.setenv("WORLD_SIZE", "2")
    for rank in "01":
        monkeypatch.setenv("RANK", rank)
        shares.append(starts())
    assert [a + b for a, b in zip(*shares, strict=True)] == whole


@pytest.mark.parametrize(
    ("options", "cause"),
    [({}, "differ in size"), ({"crop": 50}, "does not fit 'a', 'b'"), ({"hop": -1}, "hop")],
)
def test_sequences_that_cannot_be(videos, options, cause):
    with pytest.raises(SpottingError, match=cause):
        spotting.sequences(videos, 5, **options)


def test_the_denoiser_of_the_manual_learns(tmp_path):
    page = (Path(__file__).parents[2] / "docs/tasks.md").read_text()
    (code,) = (
        each for each in re.findall(r"```python\n(.*?)```", page, re.S) if "denoiser" in each
    )
    exec(code, names := {})
    numbered.video(tmp_path / "a.mp4", 75, (48, 64))
    torch.manual_seed(0)
    _, losses = names["train_denoiser"](tmp_path, epochs=16)
    assert len(losses) == 48 and np.mean(losses[-3:]) < 0.2**2 / 2


def test_every_epoch_of_random_frames_has_the_same_batches_and_new_draws(clips):
    options = [*FRAMES, *clips, "samples.repeat=12", "train.batch_size=16", "device=cpu"]
    frozen = gc.get_freeze_count()
    with spotting.loader(*options) as batches:
        epochs = [list(batches) for _ in range(3)]
        looks = [batches.loader.plan.sample(0, number)[0].look for number in range(64)]
        batches.epoch = 1
        assert torch.equal(list(batches)[2].frames, epochs[1][2].frames)
    assert gc.get_freeze_count() <= frozen
    assert len(batches) == 4 and batches.counts == {"label": {"0": 3, "1": 3}}
    assert [[b.frames.shape for b in epoch] for epoch in epochs] == 3 * [4 * [(16, 1, 3, 32, 32)]]
    picks = [clip for epoch in epochs for batch in epoch for clip in batch.clips]
    assert len({int(pick.frames[0]) for pick in picks if pick.track.name == "train 4"}) > 15
    assert len({(look.flip, look.upend, round(look.angle / 90)) for look in looks}) > 12
    assert len({look.angle for look in looks}) == len({look.brightness for look in looks}) == 64


def test_clips_show_the_frames_and_labels_that_they_name(clips):
    with spotting.loader(*FEWSHOT, *clips, *WHOLE, "train.batch_size=3") as batches:
        for batch in batches:
            assert numbers(batch.frames) == [clip.frames.tolist() for clip in batch.clips]
            labels = [int(clip.track.name[-1]) % 2 for clip in batch.clips]
            assert batch.labels["label"].tolist() == batch.targets.argmax(1).tolist() == labels


def test_evaluation_is_in_order_and_loses_nothing(clips):
    with spotting.loader(*FEWSHOT, *clips, *WHOLE, "windows.batch_size=4", split="val") as batches:
        first, second = ([(c.region.id, c.steps) for b in batches for c in b.clips] for _ in "12")
    assert first == second and [name for name, _ in first] == [f"val {n}" for n in range(6)]


def test_a_loader_leaves_the_callers_hydra_as_it_was(clips, tmp_path):
    (tmp_path / "own.yaml").write_text("size: 3")
    with hydra.initialize_config_dir(str(tmp_path), version_base="1.3"):
        with spotting.loader(*FRAMES, *clips, "device=cpu") as batches:
            assert len(batches) == 1
        assert hydra.compose("own").size == 3


def test_colours_are_rgb_unless_asked_and_portraits_fit_by_their_width(tmp_path):
    numbered.encode(tmp_path / "a.mp4", np.full((4, 96, 48, 3), (200, 100, 20), np.uint8))
    (tmp_path / "train.txt").write_text("a.mp4,0")
    options = [*FEWSHOT, "dataset=clips", f"dataset.root={tmp_path}", "train.batch_size=1"]
    options += ["dataset.splits.val=null", "dataset.splits.test=null", "device=cpu"]
    for more, colour in [({}, (200, 100, 20)), ({"bgr": True, "std": [0.5] * 3}, (40, 200, 400))]:
        with spotting.loader(*options, **more) as batches:
            (batch,) = batches
        assert batch.clips[0].track.size == (64, 32) and batch.frames.shape == (1, 4, 3, 32, 32)
        np.testing.assert_allclose(batch.frames.mean((0, 1, 3, 4)) * 255, colour, atol=8)


def test_future_clips_teachers_and_a_subset_that_keeps_every_label(tmp_path):
    np.savez(tmp_path / "t.npz", ids=["val3"], outputs=np.ones((1, 5, 6)))
    options = [*ANTICIPATION, *segment_tables(tmp_path), *WHOLE, "samples.only.val=[val6,val3]"]
    future = {"next": {"offset": 0}, "all": {"offset": "span", "whole": True}}
    options.append(f"task.teacher.file={tmp_path}/t.npz")
    with spotting.loader(*options, split="val", future=future) as batches:
        (batch,) = batches
    assert numbers(batch.frames) == [[54, 59, 64, 69], [17, 22, 27, 32]]
    assert numbers(batch.future["next"]) == [[70, 75, 80, 85], [33, 38, 43, 48]]
    assert numbers(batch.future["all"]) == [list(range(75, 85)), list(range(38, 48))]
    assert batch.teacher.shape == (2, 5, 6) and batch.teacher[:, 0, 0].tolist() == [-1, 1]
    assert batch.clips[0].frame_labels()[:, 1].tolist() == [0, 0, 1, 1]


def test_spotting_in_a_loop_of_ones_own(tmp_path):
    for split in ("train", "test"):
        numbered.video(tmp_path / f"videos/{split}.mp4", 21, (32, 48))
        (tmp_path / f"{split}.csv").write_text(f"video,frame,label\n{split},9,hit\n")
    options = ["dataset=csv", f"dataset.root={tmp_path}", "clips.length=8", "device=cpu"]
    options.append("task.sigma=0")
    with spotting.loader(*options, "train.epoch_frames=200") as batches:
        assert [batch.targets.shape for batch in batches] == 3 * [(8, 8, 2)]
    with spotting.loader(*options, split="test") as batches:
        (batch,) = batches
    shown = np.array(numbers(batch.frames))
    assert set(shown.ravel()) == set(range(21)) and batches.counts == {"label": {"hit": 1}}
    assert (batch.targets[..., 1].numpy() == (shown == 9)).all()


def test_sequences_in_order_go_on_where_the_last_epoch_ended(tmp_path):
    numbered.video(tmp_path / "a.mp4", 13, (32, 48))
    with spotting.sequences(tmp_path, 4, samples=2, shuffle=False, device="cpu") as batches:
        starts = [[clip[0] for clip in numbers(next(iter(batches)))] for _ in range(3)]
    assert starts == [[0, 4], [8, 0], [4, 8]]
