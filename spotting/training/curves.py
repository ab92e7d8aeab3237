"""A plot of a run's losses and validation scores."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from spotting.files import atomic


def plot_curves(path: Path, history: Sequence[dict[str, Any]]) -> None:
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    figure = Figure(figsize=(10, 4), layout="constrained")
    keys = dict.fromkeys(key for row in history for key in row)
    for axes, kind in zip(figure.subplots(1, 2), ("loss", "mAP"), strict=True):
        for key in (key for key in keys if kind in key):
            points = [(row["epoch"], row[key]) for row in history if key in row]
            axes.plot(*zip(*points, strict=True), marker=".", label=key.replace("_", " "))
        axes.set(xlabel="epoch", ylabel=kind)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        if axes.lines:
            axes.legend()
    with atomic(path) as file:
        figure.savefig(file, format="png")
