"""Starting a command: arguments to Hydra, and errors to one message."""

import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from keyword import iskeyword
from pathlib import Path
from typing import Any

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig
from omegaconf.errors import OmegaConfBaseException

from spotting.cli.arguments import prepare
from spotting.cli.console import log_to_console
from spotting.errors import SpottingError

COMMANDS = {
    "check": "list the problems of a data set, and draw its labels",
    "train": "train a spotter, and test its best epoch",
    "infer": "spot events in a video, a folder or a split",
    "report": "show predictions over their videos, as one HTML page",
    "score": "score predictions against the truth",
    "tune": "choose the suppression on validation predictions",
    "export": "write annotations, predictions or a model in another format",
    "import": "convert another project's checkpoint",
}
FAULTS = (SpottingError, HydraException, OmegaConfBaseException, OSError)

# In a wheel the configs lie inside the package, and in a checkout beside it.
_PACKAGE = Path(__file__).absolute().parents[1]
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"


def main() -> None:
    command, *arguments = sys.argv[1:] or ["--help"]
    if command in COMMANDS:
        return run(command, arguments)
    listing = "\n".join(f"  {name:8}{purpose}" for name, purpose in COMMANDS.items())
    usage = f"Usage: spotting COMMAND [KEY=VALUE ...]\n\n{listing}\n\nEach has its own --help."
    if command not in ("-h", "--help"):
        sys.exit(f"Error: there is no command {command!r}\n\n{usage}")
    print(usage)


def run(command: str, arguments: Sequence[str] | None = None) -> None:
    """Run a command. A fault in its input ends the process with one message."""

    def job(config: DictConfig) -> Any:
        log_to_console()
        try:
            return _imported(command).execute(config)
        except FAULTS as error:
            if HydraConfig.get().mode == RunMode.MULTIRUN:
                raise  # Hydra runs the other jobs, and then says which one failed
            sys.exit(f"Error: {_message(error)}")

    os.environ["HYDRA_FULL_ERROR"] = "1"  # so that exceptions arrive here
    given = sys.argv
    try:
        sys.argv = [command, *prepare(given[1:] if arguments is None else arguments, CONF)]
        hydra.main(str(CONF), command, version_base="1.3")(job)()
    except FAULTS as error:
        sys.exit(f"Error: {_message(error)}")
    except KeyboardInterrupt:
        print("Interrupted", file=sys.stderr)
        sys.exit(130)
    finally:
        sys.argv = given


def _imported(command: str) -> Any:
    """This late, so that `--help` and a mistyped option do not wait for torch."""
    name = f"spotting.cli.{command}{'_' * iskeyword(command)}"
    if name not in sys.modules:
        gc.disable()  # importing makes a million objects that stay: searching them takes seconds
        try:
            import_module(name)
        finally:
            gc.freeze()
            gc.enable()
    return sys.modules[name]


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
