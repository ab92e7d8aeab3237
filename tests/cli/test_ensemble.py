import numpy as np
import pytest
from msgspec.structs import replace

import spotting
from spotting.checkpoint import read_checkpoint
from spotting.cli.main import run
from spotting.sampling.timeline import Sampling
from tests.cli.commands import failure


@pytest.fixture
def variant(trained, tmp_path):
    """The trained checkpoint with another card."""

    def save(name, **changes):
        checkpoint = read_checkpoint(trained)
        checkpoint._replace(card=replace(checkpoint.card, **changes)).save(tmp_path / name)
        return tmp_path / name

    return save


def test_scores_are_averaged_by_class_name(trained, root, variant, tmp_path):
    card, video = read_checkpoint(trained).card, root / "videos/test 33.mp4"
    other = variant("a, é.pt", classes=card.classes[::-1], framing=replace(card.framing, height=32))
    options = f"input={video}", f"output={tmp_path}/out", "device=cpu"
    run("infer", [f"checkpoint=[{trained}, '{other}']", *options])
    one, two = (spotting.load(path, device="cpu").predict(video) for path in (trained, other))
    written = np.load(tmp_path / "out/scores/test 33.npz")
    assert written["classes"].tolist() == ["background", *card.classes]
    np.testing.assert_allclose(written["scores"], (one.scores + two.scores[:, [0, 2, 1]]) / 2)
    assert not np.allclose(written["scores"], (one.scores + two.scores) / 2)


def test_members_that_do_not_fit_together_are_refused(trained, root, variant, tmp_path):
    options = f"input={root}/test.json", f"output={tmp_path}/out", "device=cpu"
    for other, words in (
        (variant("rate.pt", sampling=Sampling(1, (25,))), "12.5 a second and 25 a second"),
        (variant("classes.pt", classes=("odd", "new")), "'=even', 'new'"),
        (trained, "twice"),
    ):
        message = failure("infer", f"checkpoint=[{trained},{other}]", *options)
        assert words in message and str(other) in message
    assert not (tmp_path / "out").exists()
