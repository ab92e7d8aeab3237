"""The shipped defaults, for tests of single parts."""

from spotting.cli.train import compose_job


def default(*overrides):
    return compose_job("dataset=e2e", *overrides)
