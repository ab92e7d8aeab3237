import json

import pytest

from spotting.cli.main import run
from tests import numbered
from tests.cli.commands import QUICK


@pytest.fixture(scope="session")
def root(tmp_path_factory):
    """A small data set in E2E-Spot's layout, at a path that Hydra's grammar cannot take."""
    root = tmp_path_factory.mktemp("e2e") / "Zoë's data [v=2], 100%"
    for split, lengths in {"train": (40, 5), "val": (30,), "test": (33, 6)}.items():
        listed = []
        for length in lengths:
            name = f"{split} {length}"
            numbered.video(root / "videos" / f"{name}.mp4", length, (64, 64))
            events = [{"frame": n, "label": ["=even", "odd"][n % 2]} for n in range(0, length, 3)]
            listed.append({"video": name, "num_frames": length, "fps": 25, "events": events})
        (root / f"{split}.json").write_text(json.dumps(listed))
    (root / "class.txt").write_text("=even\nodd\n")
    return root


@pytest.fixture(scope="session")
def job(root):
    """The options of a run of two epochs of two steps, without its folder."""
    return [
        *QUICK,
        "dataset=e2e",
        "experiment=e2e_spot",
        f"dataset.root={root}",
        "dataset.stride=2",
    ]


@pytest.fixture
def options(job, tmp_path):
    return [*job, f"hydra.run.dir={tmp_path}/run"]


@pytest.fixture(scope="session")
def trained(job, tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs") / "my run (1)"
    run("train", [*job, f"hydra.run.dir={folder}"])
    return folder
