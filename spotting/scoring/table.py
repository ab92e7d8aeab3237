"""Scores as a table for people."""

from collections.abc import Mapping

from tabulate import tabulate

from spotting.scoring.frames import mean


def class_table(per_class: Mapping[str, dict[str, float]]) -> str:
    """A column for each metric, a row for each class and one for their mean, in percent."""
    columns = per_class.values()
    rows = [[name, *(100 * column[name] for column in columns)] for name in next(iter(columns))]
    rows.append(["mean", *(100 * mean(column) for column in columns)])
    return tabulate(rows, ["class", *per_class], floatfmt=".2f", disable_numparse=[0])
