"""From Hydra's configs to plain data."""

from typing import Any, cast

from omegaconf import DictConfig, OmegaConf

from spotting.errors import SpottingError

ORIGIN = "Wrong option"

OmegaConf.register_new_resolver("nonzero", bool, replace=True)


def plain(config: DictConfig) -> dict[str, Any]:
    if missing := sorted(OmegaConf.missing_keys(config)):
        raise SpottingError(f"Please give {' and '.join(f'{key}=...' for key in missing)}")
    options = cast(dict[str, Any], OmegaConf.to_container(config, resolve=True))
    # A key that begins with an underscore only lends its values to others.
    return {key: value for key, value in options.items() if not key.startswith("_")}
