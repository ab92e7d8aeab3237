import numpy as np
import pytest
import torch
from msgspec.structs import replace

from spotting.augment.layers import InputFormat, Normalize
from spotting.engine.predict import predict
from spotting.loading.batches import Loader, Plan
from spotting.loading.windows import Windows, window_batches
from spotting.sampling.clips import RandomClips
from spotting.sampling.framing import Framing
from spotting.sampling.targets import event_targets
from spotting.sources import pieces
from spotting.sources.settings import DecodeSettings
from spotting.sources.videos import Videos
from tests import numbered, recipes

FORM = InputFormat(8, Normalize((0, 0, 0), (1, 1, 1)), torch.float32)
PLAIN = Windows(overlap=0.5, pad_tail=False, flip=False, multi_crop=False, batch_size=3)
WHOLE = Framing(None, None, None)


@pytest.fixture
def source():
    with Videos(torch.device("cpu"), DecodeSettings("pyav")) as videos:
        yield videos


@pytest.fixture(scope="module")
def tracks(tmp_path_factory):
    folder, events = tmp_path_factory.mktemp("videos"), [(0, 0), (6, 1), (30, 2)]
    paths = [numbered.video(folder / f"{length}.mp4", length, (32, 48)) for length in (75, 9, 32)]
    return [numbered.track_of(path, stride=2, events=events) for path in paths]


def loader(tracks, source, augment):
    plan = Plan(
        RandomClips(tracks, recipes.default("clips.length=8").clips), tracks[0].size, augment, 0
    )
    return Loader(plan, source, FORM, lambda clip, flipped: event_targets(clip, 3, 0))


def test_labels_lie_on_the_pictures_of_their_events(tracks, source):
    (batch,) = loader(tracks, source, None).batches(0, [range(60)])
    targets = batch.targets.flatten(0, 1)
    shown = np.array(numbered.numbers(batch.inputs.flatten(0, 1) * 255))
    padding = ~batch.inputs.flatten(0, 1).flatten(1).any(1)
    assert padding.any() and torch.equal(padding, targets.sum(1) == 0)
    for column, frame in ((1, 0), (2, 6), (3, 30)):
        assert (targets[:, column] == 1).tolist() == ((shown == frame) & ~padding.numpy()).tolist()
        assert targets[:, column].any()


def test_mixup_blends_labels_as_it_blends_pictures(tracks, source):
    (batch,) = loader(tracks, source, recipes.default().augment).batches(0, [range(20)])
    for (first, second), targets in zip(batch.samples, batch.targets, strict=True):
        assert first.weight + second.weight == pytest.approx(1)
        blend = sum(part.weight * event_targets(part.clip, 3, 0) for part in (first, second))
        np.testing.assert_allclose(targets, blend, atol=1e-6)
    assert any(a.look != b.look and a.clip != b.clip for a, b in batch.samples)


def test_samples_do_not_depend_on_how_they_are_batched(tracks, source):
    batches = loader(tracks, source, recipes.default().augment).batches
    (whole,), parts = batches(3, [range(6)]), batches(3, [range(4), range(4, 6)])
    assert torch.equal(whole.inputs, torch.cat([part.inputs for part in parts]))


def scores(tracks, source, model, windows=PLAIN, framing=WHOLE):
    batches = window_batches(tracks, source, windows, framing, FORM)
    return [found for _, found in predict(model, batches, lambda steps: None)]


def read_numbers(clips):
    return torch.tensor(numbered.numbers(clips.flatten(0, 1) * 255)).float().view(-1, 8, 1)


@pytest.mark.parametrize("overlap", [0, 0.5, 0.9])
@pytest.mark.parametrize("pad_tail", [False, True])
def test_every_frame_gets_its_own_score(tracks, source, monkeypatch, overlap, pad_tail):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 3 * 32 * 48 * 3)
    found = scores(tracks, source, read_numbers, replace(PLAIN, overlap=overlap, pad_tail=pad_tail))
    assert [each[:, 0].tolist() for each in found] == [t.timeline.frames.tolist() for t in tracks]


def test_windows_count_once_whatever_the_batch_size(tracks, source):
    def place_in_window(clips):
        return torch.arange(1.0, 9).expand(len(clips), 8)[..., None]

    for size in (1, 2, 5):
        (found,) = scores(tracks[2:], source, place_in_window, replace(PLAIN, batch_size=size))
        assert (found[:, 0] - 1).tolist() == [0, 1, 2, 3, 2, 3, 4, 5, 2, 3, 4, 5, 4, 5, 6, 7]


@pytest.mark.parametrize(
    ("options", "columns"),
    [({}, [8]), ({"flip": True}, [8, 39]), ({"multi_crop": True}, [0, 8, 16])],
)
def test_views_are_applied_and_averaged(tracks, source, options, columns):
    windows, cropped = replace(PLAIN, **options), Framing(None, None, 32)
    (found,) = scores(tracks[:1], source, lambda clips: clips[:, :, 4, 0], windows, cropped)
    pictures = tracks[0].footage.read(tracks[0].timeline.frames)
    np.testing.assert_allclose(found, pictures[:, 4, columns].mean(1) / 255, atol=1e-6)
