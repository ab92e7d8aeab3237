"""The way in to every command. It imports nothing slow, so that help comes at once."""

import gc
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import yaml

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
    arguments = sys.argv[1:] if arguments is None else arguments
    if {"-h", "--help"} & set(arguments):
        config = yaml.safe_load((CONF / f"{command}.yaml").read_bytes())
        print(config["hydra"]["help"]["header"], end="")
    else:
        imported("launch").launch(command, arguments)


def imported(module: str) -> Any:
    if (name := f"spotting.cli.{module}") not in sys.modules:
        gc.disable()  # importing makes a million objects that stay: searching them takes seconds
        try:
            import_module(name)
        finally:
            gc.freeze()
            gc.enable()
    return sys.modules[name]
