"""What in a run's saved options would run code from outside this package."""

import re
from collections.abc import Iterator
from typing import Any

from spotting.models import HEADS

# By name, because `spotting.files.os.system` begins with our package too.
OWN = re.compile(
    rf"spotting\.(models\.({'|'.join(HEADS)}|causal\.Causal)"
    r"|(annotations(\.\w+)?|demo(_shapes)?)\.read_\w+)"
)


def foreign_targets(options: Any) -> Iterator[str]:
    """Each `_target_`, at any depth, that is not one of our heads or readers."""
    if isinstance(options, dict):
        if "_target_" in options and not OWN.fullmatch(target := str(options["_target_"])):
            yield target
        if function := options.get("edit"):  # of regions or clips
            yield str(function)
        options = list(options.values())
    for value in options if isinstance(options, list) else ():
        yield from foreign_targets(value)
