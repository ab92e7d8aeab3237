"""Running a command: arguments to Hydra, and errors to one message."""

import os
import sys
from collections.abc import Sequence
from keyword import iskeyword
from typing import Any

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig
from omegaconf.errors import OmegaConfBaseException

import spotting.cli.options  # noqa: F401, for its resolver
from spotting.cli.arguments import prepare
from spotting.cli.console import log_to_console
from spotting.cli.main import CONF, imported
from spotting.cli.waking import wake
from spotting.errors import SpottingError

FAULTS = (SpottingError, HydraException, OmegaConfBaseException, OSError)


def launch(command: str, arguments: Sequence[str]) -> None:
    def job(config: DictConfig) -> Any:
        log_to_console()
        try:
            if command == "infer" and "LOCAL_RANK" not in os.environ:
                wake(str(config.device))
            # Imported this late, so that a mistyped option does not wait for torch.
            return imported(command + "_" * iskeyword(command)).execute(config)
        except FAULTS as error:
            if HydraConfig.get().mode == RunMode.MULTIRUN:
                raise  # Hydra runs the other jobs, and then says which one failed
            sys.exit(f"Error: {_message(error)}")

    os.environ["HYDRA_FULL_ERROR"] = "1"  # so that exceptions arrive here
    given = sys.argv
    try:
        sys.argv = [command, *prepare(arguments, CONF)]
        hydra.main(str(CONF), command, version_base="1.3")(job)()
    except FAULTS as error:
        sys.exit(f"Error: {_message(error)}")
    except MemoryError as error:
        sys.exit(f"Error: There is not enough memory for this input. {error}".strip())
    except KeyboardInterrupt:
        print("Interrupted", file=sys.stderr)
        sys.exit(130)
    finally:
        sys.argv = given


def _message(error: Exception) -> str:
    text = str(error)
    if override := getattr(error, "override", None):
        return f"Cannot read {override!r}: options are written KEY=VALUE. {text.splitlines()[0]}"
    for noise in ("\nTo append to your config", "\nConfig search path", "\n    full_key"):
        text = text.partition(noise)[0]
    if text.startswith("Could not override"):
        text += f" {str(error.__cause__ or '').partition(chr(10))[0]}"
        text = text.replace("is not in struct", "is not an option: `--cfg job` lists them")
    return text.strip()
