import logging
import os
from pathlib import Path

import numpy as np
import pytest
import torch
from packaging.version import Version

from spotting.sources import dali

if not torch.cuda.is_available():
    os.environ["TRITON_INTERPRET"] = "1"  # the kernels then run on a CPU, slowly


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not (torch.cuda.is_available() and dali.is_installed()):
        pytest.skip("needs an NVIDIA card with DALI")
    if item.get_closest_marker("triton") and not torch.cuda.is_available():
        triton = Version(pytest.importorskip("triton").__version__)
        if triton < Version("3.8") and Version(np.__version__) >= Version("2.4"):
            pytest.skip("this Triton's interpreter cannot run a loop under this NumPy")


@pytest.fixture(scope="session", autouse=True)
def _own_folders(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPOTTING_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("SPOTTING_DATA", str(tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture(autouse=True)
def _plain_logging(caplog):
    """Commands take the logger over, which would hide later tests' messages from `caplog`."""
    logger = logging.getLogger("spotting")
    logger.handlers, logger.propagate = [], True
    caplog.set_level(logging.INFO, "spotting")


@pytest.fixture(scope="session")
def reference():
    """Real videos, labels and predictions, whose licences keep them out of the repository."""
    if not (folder := os.environ.get("SPOTTING_REFERENCE")):
        pytest.skip("SPOTTING_REFERENCE is not set")
    return Path(folder) / "data"
