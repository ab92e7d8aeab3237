"""Scores as a table for people."""

from collections.abc import Mapping

from tabulate import tabulate

from spotting.scoring.frames import mean


def class_table(
    per_class: Mapping[str, dict[str, float]], means: Mapping[str, float] | None = None
) -> str:
    """A column for each metric, a row for each class and one for their mean, in percent."""
    columns = per_class.values()
    means = means or {key: mean(column) for key, column in per_class.items()}
    # The metrics in frames leave out a class without events, and those in seconds do not.
    rows = [
        [name, *(100 * column[name] if name in column else None for column in columns)]
        for name in max(columns, key=len)
    ]
    rows.append(["mean", *(100 * means[key] for key in per_class)])
    return tabulate(rows, ["class", *per_class], floatfmt=".2f", disable_numparse=[0])
