import numpy as np
import pytest
import torch
from torch.nn.functional import cross_entropy, kl_div

from spotting import SpottingError
from spotting.annotations.vocabulary import Vocabulary
from spotting.cli.jobs import compose_job
from spotting.models.clips import Outputs, build_clip_network
from spotting.sampling.picking import PickSettings
from spotting.tasks.label import Labelling
from spotting.tasks.teacher import history
from tests.scenes import ANTICIPATION, TINY, region, scene

KNOWN = Vocabulary({"action": tuple("abc"), "verb": tuple("xy")}, 2, {}, {})
SCENE = scene(spans=[(0, 1, 2, 0), (1, 2, 2, 0), (2, 3, 0, 1), (3, 4, 1, 1)])
CLIPS = PickSettings(4, "strided", "last", 1)


def task(*options, ends=(0,)):
    return Labelling(KNOWN, compose_job(*ANTICIPATION, *options).task, list(ends))


def targets(task, *regions):
    return torch.tensor(np.array([task.targets(CLIPS.clip(each)) for each in regions]))


def test_a_head_without_a_label_has_no_loss():
    logits, labelling = torch.randn(2, 1, 5), task()
    given = targets(labelling, region(0, 1, labels=(2, -1)), region(0, 1, labels=(0, 1)))
    actions = cross_entropy(logits[:, 0, :3], torch.tensor([2, 0]))
    verbs = cross_entropy(logits[1:, 0, 3:], torch.tensor([1])) / 2
    torch.testing.assert_close(labelling.loss(Outputs(logits, None), given), actions + verbs)


def test_each_real_step_anticipates_and_predicts_the_next_features():
    labelling = task(ends=range(4))
    given = targets(labelling, region(-2, 2.5, SCENE, span=(3, 4), labels=(1, 1)))
    assert given[0, :, :3].tolist() == [[0, 0, 0], [0, 0, 1], [1, 0, 0], [0, 1, 0]]
    losses = [labelling.loss(Outputs(torch.zeros(1, 4, 5), d[None]), given) for d in torch.eye(3)]
    plain = np.log(6) * (1 + 2 / 3)
    assert losses == pytest.approx([plain, plain + 1 / 3, plain + 1 / 3])


def test_several_teachers_are_averaged_and_an_absent_id_is_masked(tmp_path):
    taught = torch.randn(1, 5, 3)
    np.savez(tmp_path / "t.npz", ids=["a"], outputs=taught)
    options = [f"file={tmp_path}/t.npz", "holds=logits", "temperature=2"]
    labelling, logits = task(*(f"task.teacher.{each}" for each in options)), torch.randn(2, 1, 5)
    given = targets(labelling, *(region(0, 1, labels=(-1, -1), name=name) for name in "ab"))
    student, mean = (logits[0, 0, :3] / 2).log_softmax(-1), (taught[0] / 2).softmax(-1).mean(0)
    expected = 4 * kl_div(student, mean, reduction="sum") / 2
    torch.testing.assert_close(labelling.loss(Outputs(logits, None), given), expected)


def test_a_teachers_features_by_history(tmp_path):
    np.savez(tmp_path / "t.npz", ids=["2 0"], outputs=np.full((1, 768), 3))
    options = [f"file={tmp_path}/t.npz", "holds=features", "key=history"]
    labelling = task(*(f"task.teacher.{each}" for each in options))
    regions = [region(0, end, SCENE, labels=(-1, -1)) for end in (3, 2)]
    assert list(map(history, regions)) == ["2 0", "2"] and labelling.outputs == 773
    loss = labelling.loss(Outputs(torch.ones(2, 1, 773), None), targets(labelling, *regions))
    assert loss == pytest.approx(4 / 2)


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"ids": np.array([{}]), "outputs": np.ones((1, 3))}, "Cannot read the teacher"),
        ({"ids": ["a"]}, "no array 'outputs'"),
        ({"ids": ["a"], "outputs": np.ones((1, 4))}, "has 4 classes"),
    ],
)
def test_an_unfit_teacher_is_refused(tmp_path, arrays, cause):
    np.savez(tmp_path / "t.npz", **arrays)
    with pytest.raises(SpottingError, match=cause):
        task(f"task.teacher.file={tmp_path}/t.npz")


@pytest.mark.parametrize(
    ("options", "unchanged"),
    [([], 3), (["clips.subclips.frames=2", "model.shift=tsm"], 2)],
)
def test_no_step_sees_a_later_one(options, unchanged):
    job = compose_job(*ANTICIPATION, *TINY, *options)
    network = build_clip_network(job.model, job.clips, 5, stepwise=True, given=None).eval()
    clips = torch.randn(2, 4, 32, 32, 3)
    clips[1, :3] = clips[0, :3]
    with torch.no_grad():
        first, second = network(clips).logits
    torch.testing.assert_close(first[:unchanged], second[:unchanged])
    assert len(first) == unchanged + 1 and not torch.allclose(first[-1], second[-1])
