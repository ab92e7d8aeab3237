"""The plain defaults, for tests of single parts."""

from spotting.cli.jobs import compose_job


def default(*overrides):
    return compose_job("dataset=e2e", "experiment=e2e_spot", *overrides)
