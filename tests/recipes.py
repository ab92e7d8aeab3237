"""The shipped defaults, for tests of single parts."""

from hydra import compose, initialize_config_dir

from spotting.cli.main import CONF
from spotting.cli.options import plain
from spotting.cli.train import Job
from spotting.settings import convert


def job(*overrides):
    with initialize_config_dir(str(CONF), version_base="1.3"):
        return convert(plain(compose("train", list(overrides))), Job, "config")


def default(*overrides):
    return job("dataset=e2e", *overrides)
