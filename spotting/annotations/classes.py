"""Lists of classes, and the ways in which one name gets spelled."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from pathlib import Path

from spotting.annotations.faults import fault
from spotting.errors import SpottingError
from spotting.files import read_text

CLASS_FILE = "class.txt"
# The teams and visibilities that scoring and mirroring look for.
KEYWORDS = ("left", "right", "home", "away", "not applicable", "visible", "not shown")


def read_classes(file: Path) -> tuple[str, ...]:
    """One name a line."""
    lines: dict[str, int] = {}
    for line, text in enumerate(read_text(file).splitlines(), start=1):
        if (name := tidy(text)) and lines.setdefault(name, line) != line:
            fault(SpottingError(f"{file}, line {line}: {name!r} is on line {lines[name]} too"))
    return tuple(lines)


def classes_beside(file: Path) -> tuple[str, ...]:
    listing = file.with_name(CLASS_FILE)
    return read_classes(listing) if listing.exists() else ()


def tidy(name: str | int) -> str:
    """Without what cannot be seen: spaces around it, and the two ways to store an accent."""
    return unicodedata.normalize("NFC", str(name).strip())


def folded(name: str) -> str:
    """One spelling for `Free kick`, `free_kick` and `FREE-KICK`."""
    return re.sub(r"(?<=\w)[\s_-]+(?=\w)", " ", name.casefold().replace("_", " "))


def spellings(names: Iterable[str]) -> dict[str, list[str]]:
    """The names, grouped by what they fold to."""
    groups = defaultdict(list)
    for name in names:
        groups[folded(name)].append(name)
    return dict(groups)


def speller(listed: Sequence[str]) -> Callable[[str | int], str]:
    """A function that spells a name as the list does, wherever that is beyond doubt."""
    groups = spellings(listed)

    @lru_cache(maxsize=1 << 16)
    def spell(label: str | int) -> str:
        alike = groups.get(folded(name := tidy(label)), ())
        return alike[0] if len(alike) == 1 else name

    return spell


keyword = speller(KEYWORDS)
