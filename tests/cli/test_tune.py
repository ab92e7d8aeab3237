from dataclasses import replace

import msgspec
import pytest
import yaml

from spotting.annotations.soccernet import official_games
from spotting.cli.jobs import compose_job
from spotting.cli.main import run
from spotting.scoring.evaluation import evaluate
from spotting.scoring.prediction import Decision
from tests.cli.commands import failure, load
from tests.scoring.runs import noisy_split


@pytest.mark.parametrize("metric", ["frames", "tight"])
def test_the_best_suppression_on_validation_is_chosen(tmp_path, metric):
    job = compose_job("dataset=soccernet", "dataset.root=moved", f"score.metric={metric}")
    games = official_games("v2", "valid")[:2]
    tracks, predictions = noisy_split(tmp_path, job.events, games, "run/val")
    config = {key: getattr(job, key) for key in ("dataset", "score", "events")}
    (tmp_path / "run/config.yaml").write_bytes(msgspec.yaml.encode(config))
    options = [f"run={tmp_path}/run", "rules=[none,greedy,soft]", "windows=[1,6]"]
    assert "moved" in failure("tune", *options)

    # Only the validation games exist, so opening any other split would fail.
    run("tune", [*options, f"root={tmp_path}/truth", f"output={tmp_path}/tuned.json"])
    tuned = load(tmp_path / "tuned.json")
    expected = {}
    for trial in tuned["trials"]:
        decision = Decision(trial["nms"], trial["window"], None)
        result = evaluate(job.score, tracks, [replace(p, decision=decision) for p in predictions])
        expected[decision.nms, decision.window] = result
        assert trial["mAP"] == pytest.approx(result.metrics["mAP"])
    best = max(expected, key=lambda choice: expected[choice].metrics["mAP"])
    assert len(expected) == 6 and tuple(tuned["suppression"].values()) == best
    assert tuned["threshold"] == expected[best].threshold
    assert tuned["mAP"] > expected["none", 0].metrics["mAP"]


def test_a_real_run_is_tuned_from_its_own_figure(trained, tmp_path):
    run("tune", [f"run={trained}", f"output={tmp_path}/tuned.json"])
    own = load(tmp_path / "tuned.json")["trials"][0]
    assert own["mAP"] == pytest.approx(load(trained / "metrics.json")["val"]["mAP"])


def test_a_run_without_validation_is_refused(trained, tmp_path):
    assert "not a run" in failure("tune", f"run={tmp_path}")
    config = yaml.safe_load((trained / "config.yaml").read_bytes())
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(config))
    assert "no validation predictions" in failure("tune", f"run={tmp_path}")
    assert "overwrite" in failure("tune", f"run={trained}", f"output={trained}/metrics.json")
