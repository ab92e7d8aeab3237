"""Problems, and how they are listed."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Problem(NamedTuple):
    kind: str
    text: str
    is_error: bool = True  # or else a warning: it may be meant


def listing(problems: Iterable[Problem], most: int | None = None) -> str:
    """By kind, with the errors last, where a terminal leaves them in sight."""
    kinds = defaultdict(list)
    for kind, text, is_error in problems:
        kinds[is_error, kind].append(text.replace("\n", " "))
    blocks = []
    for (is_error, kind), texts in sorted(kinds.items(), key=lambda group: group[0][0]):
        lines = [f"{'Error' if is_error else 'Warning'}: {kind} ({len(texts)})", *texts[:most]]
        if most and len(texts) > most:
            lines.append(f"... and {len(texts) - most} more")
        blocks.append("\n  ".join(lines))
    return "\n\n".join(blocks)


def tally(problems: Sequence[Problem]) -> str:
    counts = Counter(problem.is_error for problem in problems)
    return f"{counted(counts[True], 'error')} and {counted(counts[False], 'warning')}"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
