"""The package as users install it, run outside the checkout.

The new environment borrows this one's libraries through a path file, so nothing is downloaded.
"""

import json
import os
import shutil
import site
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from tests import numbered

ROOT = Path(__file__).parents[1]
OFFLINE = "--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir", "--quiet"
EXPERIMENT = """\
# @package _global_
model: {backbone: test_resnet, pretrained: false}
clips: {length: 6}
train: {batch_size: 2, epochs: 1, epoch_frames: 24}
"""
SETTINGS = "# @package _global_\nsubtitles: true\nevents: {threshold: 0}\n"

pytest.importorskip("hatchling")


def call(*command, cwd=None):
    own = {k: v for k, v in os.environ.items() if k != "PYTHONPATH" and not k.startswith("GIT_")}
    done = subprocess.run(command, cwd=cwd, env=own, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def wheel(folder):
    call(sys.executable, "-m", "pip", "wheel", *OFFLINE, "--wheel-dir", folder, ROOT)
    (file,) = folder.glob("*.whl")
    return file


def git_url(folder):
    """Of the working tree, without what git ignores."""
    if not shutil.which("git"):
        pytest.skip("needs git")
    call("git", "init", "--quiet", folder)
    git = "git", f"--git-dir={folder / '.git'}", f"--work-tree={ROOT}"
    call(*git, "add", "spotting", "conf", "pyproject.toml", "README.md", "LICENSE", cwd=ROOT)
    who = "-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false"
    call(*git, *who, "commit", "--quiet", "--no-verify", "-m", "Test", cwd=ROOT)
    return f"git+{folder.as_uri()}"


def install(package, folder):
    venv.create(folder, symlinks=True)
    (libraries,) = folder.glob("lib/python*/site-packages")
    (libraries / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    call(folder / "bin/python", "-m", "pip", "install", *OFFLINE, "--ignore-installed", package)
    return folder / "bin"


def project(folder):
    """A user's data and configs."""
    for split in ("train", "val", "test"):
        numbered.video(folder / f"data/videos/{split}.mp4", 12, (32, 32))
        listed = [{"video": split, "fps": 25, "events": [{"frame": 5, "label": "hit"}]}]
        (folder / f"data/{split}.json").write_text(json.dumps(listed))
    (folder / "data/class.txt").write_text("hit\n")
    for name, text in {"experiment/mine.yaml": EXPERIMENT, "site/mine.yaml": SETTINGS}.items():
        (file := folder / "my conf" / name).parent.mkdir(parents=True)
        file.write_text(text)
    return folder


@pytest.mark.parametrize("package", [wheel, git_url])
def test_an_installed_package_trains_and_infers_with_a_users_configs(package, tmp_path):
    programs, home = (
        install(package(tmp_path / "source"), tmp_path / "env"),
        project(tmp_path / "me"),
    )
    probe = "import spotting, sys; print(spotting.__file__, 'torch' in sys.modules)"
    file, loads_torch = call(programs / "python", "-c", probe, cwd=home).rsplit(maxsplit=1)
    assert Path(file).is_relative_to(tmp_path / "env") and loads_torch == "False"
    for name in ("py.typed", "augment/kernel.cu", "annotations/soccernet_splits.json"):
        assert (Path(file).parent / name).is_file()

    def spotting(command, *options):
        own = "--config-dir", "my conf", "device=cpu"
        return call(programs / "spotting", command, *own, *options, cwd=home)

    spotting("train", "experiment=mine", "dataset=e2e", "dataset.root=data", "hydra.run.dir=run")
    assert "mAP@1" in json.loads((home / "run/metrics.json").read_text())["test"]
    assert "test_resnet" in (home / "run/config.yaml").read_text()
    table = spotting("infer", "+site=mine", "checkpoint=run", "input=data/videos/t*", "output=out")
    assert "hit" in table and "hit" in (home / "out/subtitles/test.vtt").read_text()
