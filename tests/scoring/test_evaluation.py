import pytest

from spotting.cli.jobs import compose_job
from spotting.scoring.evaluation import ScoreSettings, evaluate
from spotting.scoring.table import class_table
from tests.scoring.games import OWN_CLASSES, score
from tests.scoring.runs import noisy_split


@pytest.mark.parametrize(
    ("dataset", "metric", "grid"),
    [("soccernet", "tight", 2), ("soccernet_ball", "at1", 25), ("tennis", "frames", None)],
)
def test_each_data_set_picks_epochs_by_its_own_metric(dataset, metric, grid):
    settings = compose_job(f"dataset={dataset}").score
    assert (settings.metric, settings.grid) == (metric, grid)


def test_rescoring_gives_the_figure_that_picked_the_epoch(tmp_path):
    result = evaluate(ScoreSettings("tight", (0, 2), 2), *noisy_split(tmp_path))
    assert result.metrics.keys() == {"mAP@0", "mAP@2", "average_mAP", "mAP"}
    for file, nms in (("", "none"), ("candidates.json.gz", "soft")):
        files = tmp_path / "truth", tmp_path / "run" / file
        again = score(*files, tmp_path, *OWN_CLASSES, "metric=tight", f"nms={nms}")
        assert 0 < result.metrics["mAP"] == again["average_mAP"]
        assert result.per_class["average_mAP"] == again["per_class"]["average_mAP"]
    assert class_table(result.per_class).splitlines()[-2].split() == ["never", "true", "0.00"]
