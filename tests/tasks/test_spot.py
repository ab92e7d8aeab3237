import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.nn.functional import cross_entropy, mse_loss, one_hot

from spotting import SpottingError
from spotting.engine.predict import predict
from spotting.loading.windows import WindowBatch
from spotting.sampling.clips import Clip
from spotting.sampling.columns import Columns
from spotting.tasks.spot import SpotSettings, Spotting, displaced_scores, frame_scores
from tests.numbered import imagined_track

PLAIN = Columns(("a", "b"))


def task(columns=PLAIN, joint=(), **changes):
    plain = {"dilate": 0, "foreground_weight": 5, "sigma": 0, "focal_gamma": 0, "displacement": 0}
    return Spotting(columns, SpotSettings(**plain | changes, heads={}, mirror={}), joint)


def test_the_loss_is_weighted_cross_entropy():
    logits, targets = torch.randn(1, 6, 3), torch.rand(1, 6, 3).softmax(-1)
    expected = cross_entropy(logits[0], targets[0], torch.tensor([1.0, 5, 5]))
    torch.testing.assert_close(task().loss(logits, targets), expected)


@pytest.mark.parametrize("changes", [{}, {"focal_gamma": 2}, {"displacement": 1}, {"sigma": 1}])
def test_padding_teaches_nothing(changes):
    spot = task(**changes)
    targets = torch.from_numpy(spot.targets(Clip(imagined_track(4, [(0, 0), (3, 1)]), -1, 6)))[None]
    outputs = torch.randn_like(targets).requires_grad_()
    (grad,) = torch.autograd.grad(spot.loss(outputs, targets), outputs)
    assert not targets[0, [0, -1]].any()
    assert grad[0].any(-1).tolist() == [False, True, True, True, True, False]


def test_stages_add_up_in_the_loss_and_the_last_predicts():
    logits, targets = torch.randn(3, 2, 6, 3), torch.rand(2, 6, 3).softmax(-1)
    expected = sum(task().loss(stage, targets) for stage in logits)
    torch.testing.assert_close(task().loss(logits, targets), expected)
    torch.testing.assert_close(frame_scores(logits, PLAIN), logits[-1].softmax(-1))


def test_focal_loss_discounts_what_is_known_and_stays_finite_when_certain():
    logits, labels = torch.randn(1, 6, 3), torch.tensor([[0, 1, 2, 0, 0, 1]])
    plain = cross_entropy(logits[0], labels[0], reduction="none")
    spot, targets = task(focal_gamma=0.5, foreground_weight=1), one_hot(labels).float()
    expected = ((1 - (-plain).exp()) ** 0.5 * plain).mean()
    torch.testing.assert_close(spot.loss(logits, targets), expected)
    certain = (100 * targets).requires_grad_()
    assert torch.autograd.grad(spot.loss(certain, targets), certain)[0].isfinite().all()


def test_gaussian_labels_fade_from_the_edge_of_the_dilation_even_into_a_clip():
    targets = task(dilate=1, sigma=1).targets(Clip(imagined_track(20, [(5, 1)]), 6, 5))
    expected = [1, math.exp(-0.5), math.exp(-2), math.exp(-4.5), 0]
    np.testing.assert_allclose(targets[:, 2], expected, atol=1e-6)
    np.testing.assert_allclose(targets[:, 0], 1 - targets[:, 2], atol=1e-6)


def test_frames_point_at_the_nearest_event_and_at_the_earlier_of_two():
    targets = task(displacement=2).targets(Clip(imagined_track(12, [(7, 1), (3, 0)]), 0, 11))
    assert targets[:, -1].tolist() == [0, -2, -1, 0, 1, 2, -1, 0, 1, 2, 0]
    assert targets[:, :-1].tolist() == np.eye(3)[[0, 1, 1, 1, 1, 1, 2, 2, 2, 2, 0]].tolist()


def test_displacement_adds_its_squared_error():
    outputs, classes, offsets = (
        torch.randn(2, 6, 4),
        torch.rand(2, 6, 3).softmax(-1),
        torch.randn(2, 6, 1),
    )
    expected = task().loss(outputs[..., :3], classes) + mse_loss(outputs[..., 3:], offsets)
    loss = task(displacement=1).loss(outputs, torch.cat([classes, offsets], -1))
    torch.testing.assert_close(loss, expected)
    with pytest.raises(SpottingError, match=r"task\.displacement"):
        task().loss(outputs, classes)


def test_scores_move_to_where_they_point_and_padding_sends_none():
    events = torch.tensor([0.1, 0.6, 0.9, 0.3, 0.99])
    offsets = torch.tensor([3.0, -0.8, 0.2, -9, 2])
    outputs = torch.stack([(1 - events).log(), events.log(), offsets], -1)[None]
    scores = displaced_scores(outputs, Columns(("a",)), shown=torch.tensor([[True] * 4 + [False]]))
    expected = torch.tensor([[0.9, 0.1], [0, 0], [0.4, 0.9], [0, 0], [0.7, 0.3]])
    torch.testing.assert_close(scores[0], expected)


def test_a_window_that_leaves_a_step_empty_does_not_dilute_the_others():
    track = imagined_track(4, [])
    windows = torch.tensor([[[0, 0], [0, 0], [0.2, 0.8]], [[0.5, 0.5], [0.4, 0.6], [1, 0]]])
    batch = WindowBatch(windows, [Clip(track, 0, 3), Clip(track, 1, 3)], [False, False])
    ((_, scores),) = predict(lambda given: given, [batch], lambda steps: None)
    np.testing.assert_allclose(scores, [[0, 0], [0.5, 0.5], [0.3, 0.7], [1, 0]], atol=1e-6)


def with_teams(track, *teams):
    events = [replace(e, notes={"team": t}) for e, t in zip(track.entry.events, teams, strict=True)]
    return replace(track, entry=replace(track.entry, events=tuple(events)))


def test_a_head_learns_on_events_alone_and_a_flip_swaps_its_sides():
    track = with_teams(imagined_track(6, [(1, 0), (3, 1), (5, 1)]), "left", "right", "home")
    spot = task(Columns(("a", "b"), heads={"team": ("left", "right")}, mirror={"right": "left"}))
    plain, flipped = (spot.targets(Clip(track, 0, 6), flip) for flip in (False, True))
    assert plain[:, 3:].tolist() == [[0, 0], [1, 0], [0, 0], [0, 1], [0, 0], [0, 0]]
    assert flipped.tolist() == plain[:, [0, 1, 2, 4, 3]].tolist()
    assert plain[:, :3].tolist() == task().targets(Clip(track, 0, 6)).tolist()

    outputs, targets = torch.randn(1, 6, 5), torch.from_numpy(plain)[None]
    teams = cross_entropy(outputs[0, [1, 3], 3:], torch.tensor([0, 1]), reduction="sum")
    expected = task().loss(outputs[..., :3], targets[..., :3]) + 5 * teams / 6
    torch.testing.assert_close(spot.loss(outputs, targets), expected)


def test_a_flip_swaps_classes_too_in_training_and_back_in_prediction():
    columns, track = Columns(("a", "b"), mirror={"a": "b"}), imagined_track(2, [(1, 0)])
    clip = Clip(track, 0, 2)
    views = torch.from_numpy(np.array([task(columns).targets(clip, f) for f in (False, True)]))
    assert views[:, 1].tolist() == [[0, 1, 0], [0, 0, 1]]
    batch = WindowBatch(views, [clip, clip], [False, True])
    ((_, scores),) = predict(torch.clone, [batch], lambda steps: None, columns.mirrored())
    assert scores.tolist() == [[1, 0, 0], [0, 1, 0]]


def test_each_data_set_teaches_its_own_classifier_also_when_mixed():
    own, other = imagined_track(4, [(1, 1)]), imagined_track(4, [(2, 0)])
    spot = task(Columns(("a", "b"), joint=("a",)), [other], displacement=1)
    first, second = (torch.from_numpy(spot.targets(Clip(t, 0, 4)))[None] for t in (own, other))
    assert first[0, 1].tolist() == [0, 0, 1, 0, 0, 0] and second[0, 3].tolist() == [
        0,
        0,
        0,
        0,
        1,
        1,
    ]
    outputs = torch.randn_like(first).requires_grad_()
    taught = [
        torch.autograd.grad(spot.loss(outputs, targets), outputs)[0].any(1)[0].int().tolist()
        for targets in (first, second, (first + second) / 2)
    ]
    assert taught == [[1, 1, 1, 0, 0, 1], [0, 0, 0, 1, 1, 1], [1] * 6]
