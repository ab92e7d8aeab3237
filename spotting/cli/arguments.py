"""The command line as a shell passes it, made fit for Hydra's grammar."""

import os
import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from hydra.core.override_parser.types import Quote, QuotedString

from spotting.errors import SpottingError, some

PATH_KEY = re.compile(
    r"\+*(checkpoint|input|output|videos|truth|predictions|baseline|resume|start_from"
    r"|(dataset\.)?features|task\.teacher\.file"
    r"|head|run|root|classes|(dataset|joint)\.(root|splits\.\w+|reader\.head)|model\.pretrained|hydra\.(run|sweep)\.dir)"
)
LIST_KEYS = ("checkpoint", "input")
WORDS = ("null", "true", "false", "True", "False", "")
IN_QUOTES = re.compile(r"""'.*'|".*\"""")


def prepare(arguments: Sequence[str], bundled: Path) -> list[str]:
    _check_own_configs(arguments, bundled)
    sweeping = "-m" in arguments or "--multirun" in arguments
    prepared = [_quoted(_without_null_group(each, bundled), sweeping) for each in arguments]
    runs = [each.removeprefix("resume=") for each in arguments if each.startswith("resume=")]
    if not runs or runs[-1] == "null":
        return prepared
    if sweeping:
        raise SpottingError("A sweep goes on by its own command, with the same hydra.sweep.dir")
    if os.path.isfile(runs[-1]):  # noqa: PTH113, as it never raises
        raise SpottingError(f"resume takes the folder of a run, such as {Path(runs[-1]).parent}")
    return [word for each in prepared for word in _on_resuming(each)]


def _without_null_group(argument: str, bundled: Path) -> str:
    """Hydra takes `~logger`, but not `logger=null`."""
    key, _, value = argument.partition("=")
    return f"~{key}" if value == "null" and (bundled / key.partition("@")[0]).is_dir() else argument


def _on_resuming(argument: str) -> list[str]:
    """The run is in its own folder, and may have groups that the default config lacks."""
    if argument.startswith("resume="):
        return [argument.replace("resume", "hydra.run.dir", 1), argument]
    return [f"++{argument}" if argument.startswith(("joint.", "logger.")) else argument]


def _quoted(argument: str, sweeping: bool) -> str:
    """Hydra cannot parse spaces, accents, brackets, `~` or `=`, and takes a comma for a sweep."""
    key, _, value = argument.partition("=")
    in_brackets = value.startswith("[") and value.endswith("]")
    if key in LIST_KEYS and in_brackets and not _exists(value):
        return argument if sweeping else f"{key}=[{','.join(map(_quoted_path, _items(value)))}]"
    is_list = ".splits." in key and in_brackets
    is_quoted = IN_QUOTES.fullmatch(value) and not _exists(value)
    if not PATH_KEY.fullmatch(key) or value in WORDS or is_quoted or is_list:
        return argument
    paths = value.split(",") if sweeping and not _exists(value) else [value]
    return f"{key}=" + ",".join(path if path in WORDS else _quoted_path(path) for path in paths)


def _items(text: str) -> list[str]:
    """The paths of `[a,b]`. One that holds a comma is given in quotes."""
    found = re.findall(r"""\s*(?:'([^']*)'|"([^"]*)"|([^,]+))""", text[1:-1])
    return ["".join(forms).strip() for forms in found]


def _quoted_path(text: str) -> str:
    if text.startswith("~/") or text == "~":
        text = str(Path(text).expanduser())
    if (braced := re.match(r".*?\$\{[^/]*", text)) and _exists(
        braced[0]
    ):  # a real name, not an interpolation
        text = text.replace("${", r"\${")
    return QuotedString(text, Quote.single).with_quotes()


def _exists(text: str) -> bool:
    """Without raising for a list of paths that is too long to be one."""
    return os.path.lexists(text)


def _check_own_configs(arguments: Sequence[str], bundled: Path) -> None:
    """Hydra would silently take the bundled config where the user has one of the same name."""
    words = [word for argument in arguments for word in argument.split("=", 1)]
    for flag, folder in pairwise(words):
        if flag in ("--config-dir", "-cd") and Path(folder).resolve() != bundled.resolve():
            names = (file.relative_to(folder) for file in Path(folder).rglob("*.yaml"))
            if taken := [name for name in names if (bundled / name).exists()]:
                raise SpottingError(f"Rename {some(taken)} in {folder}: spotting has its own")
