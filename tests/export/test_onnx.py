import json
import re

import msgspec
import numpy as np
import pytest

import spotting
from spotting.cli.main import CONF, run
from tests import numbered
from tests.cli.commands import failure
from tests.spotters import save

onnxruntime = pytest.importorskip("onnxruntime")
pytest.importorskip("onnxscript")

LENGTH = 11  # odd, so that pooling it is uneven


def export(checkpoint, file):
    run("export", ["format=onnx", f"checkpoint={checkpoint}", f"output={file}"])
    return onnxruntime.InferenceSession(file)


@pytest.mark.slow
@pytest.mark.parametrize(
    "model",
    [
        {"head": "gru", "shift": "gsm", "backbone": "regnety_002"},
        {"head": "sgp_mixer", "shift": "gsf", "displacement": 2},
        {"head": "linear", "shift": "tsm", "displacement": 1, "joint": ["c"]},
        {"head": "mstcn", "shift": "tsm_skip", "heads": {"team": ["left", "right"]}},
        {"head": "asformer", "shift": "none"},
    ],
    ids=lambda model: f"{model['head']}-{model['shift']}",
)
def test_onnxruntime_gives_our_scores_at_any_size_and_batch(tmp_path, model):
    checkpoint = save(tmp_path / "a.pt", clip_length=LENGTH, framing={"height": 64}, **model)
    session, spotter = (
        export(checkpoint, tmp_path / "a.onnx"),
        spotting.load(checkpoint, device="cpu"),
    )
    for size, lengths in {(64, 48): [LENGTH], (36, 92): [LENGTH, 4, 1]}.items():
        frames = np.full((len(lengths), LENGTH, *size, 3), 77, np.uint8)
        expected = []
        for clip, length in zip(frames, lengths, strict=True):
            video = numbered.video(tmp_path / f"{size} {length}.mp4", 2 * length, size)
            expected.append(spotter.predict(video))
            clip[:length] = spotting.open_video(video).read(expected[-1].frames)
        (scores,) = session.run(None, {"frames": frames, "lengths": np.array(lengths)})
        assert expected[0].scores.std(0).max() > 1e-3
        for found, result in zip(scores, expected, strict=True):
            np.testing.assert_allclose(found[: len(result.frames), :3], result.scores, atol=1e-4)
            for head in result.heads.values():
                np.testing.assert_allclose(found[: len(result.frames), 3:], head.scores, atol=1e-4)


def test_the_manuals_example_gives_our_scores_and_the_card(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    export(save(tmp_path / "a.pt"), "model.onnx")
    numbered.video(tmp_path / "match.mp4", 12, (32, 48))
    page, names = (CONF.parent / "docs/exporting.md").read_text(encoding="utf-8"), {}
    exec(re.search(r"```python\n(.*?)```", page, re.S)[1], names)
    spotter = spotting.load("a.pt", device="cpu")
    np.testing.assert_allclose(
        names["scores"][0, :6], spotter.predict("match.mp4").scores, atol=0.02
    )
    assert names["card"] == json.loads(msgspec.json.encode(spotter.card))
    assert str(CONF.parent).encode() not in (tmp_path / "model.onnx").read_bytes()
    assert "overwrite" in failure("export", "format=onnx", "checkpoint=a.pt", "output=.")


def test_a_model_needs_both_options():
    assert "checkpoint=" in failure("export", "format=onnx", "output=a.onnx")
    assert "format=onnx" in failure("export", "checkpoint=a.pt", "output=a.onnx")
