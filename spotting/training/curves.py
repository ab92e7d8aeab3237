"""A plot of a run's losses and validation scores."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from spotting.files import atomic


def followed(keys: Iterable[str], monitor: str) -> list[str]:
    """The scores worth a look after each epoch. `mAP` sums up others, which stand for it."""
    if monitor == "mAP":
        return [key for key in keys if "mAP" in key and key != "val_mAP"]
    return [key for key in keys if key in ("val_top1", "val_top5", f"val_{monitor}")]


def plot_curves(path: Path, history: Sequence[dict[str, Any]], monitor: str) -> None:
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    figure = Figure(figsize=(10, 4), layout="constrained")
    keys = dict.fromkeys(key for row in history for key in row)
    groups = {"loss": keys.keys() & {"train_loss", "val_loss"}, "score": followed(keys, monitor)}
    for axes, (kind, group) in zip(figure.subplots(1, 2), groups.items(), strict=True):
        for key in sorted(group):
            points = [(row["epoch"], row[key]) for row in history if key in row]
            axes.plot(*zip(*points, strict=True), marker=".", label=key.replace("_", " "))
        axes.set(xlabel="epoch", ylabel=kind)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        if axes.lines:
            axes.legend()
    with atomic(path) as file:
        figure.savefig(file, format="png")
