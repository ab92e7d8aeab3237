"""A classifier's scores for some regions, and how right they are."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tabulate import tabulate

from spotting.annotations.vocabulary import IGNORE, Vocabulary
from spotting.sampling.regions import Dropped, Region
from spotting.video.clock import Integers

Scores = NDArray[np.float32]

TOP = 5


class Guess(NamedTuple):
    label: str
    score: float


@dataclass(frozen=True, eq=False)
class Labels:
    vocabulary: Vocabulary
    regions: Sequence[Region]
    learned: Scores  # [regions, classes] of the heads that have a classifier, side by side
    dropped: Sequence[Dropped] = ()

    @cached_property
    def scores(self) -> dict[str, Scores]:
        """Probabilities [regions, classes] for each head."""
        vocabulary = self.vocabulary
        groups = np.split(self.learned, np.cumsum(vocabulary.sizes[:-1], dtype=int), axis=1)
        scores = dict(zip(vocabulary.heads, groups, strict=False))
        for head in list(vocabulary.heads)[vocabulary.learned :]:
            holds = np.equal.outer(vocabulary.parts[head], range(len(vocabulary.heads[head])))
            scores[head] = groups[0] @ holds.astype(np.float32)
        return scores

    def top(self, count: int = TOP, head: str | None = None) -> list[list[Guess]]:
        """The likeliest classes for each region, under the main head unless another is named."""
        head = head or self.vocabulary.main
        classes, scores = self.vocabulary.heads[head], self.scores[head]
        return [
            [Guess(classes[number], float(row[number])) for number in numbers]
            for row, numbers in zip(scores, best(scores, count).tolist(), strict=True)
        ]

    @property
    def label(self) -> str:
        """The likeliest class of the last region."""
        return self.vocabulary.heads[main := self.vocabulary.main][self.scores[main][-1].argmax()]


class Evaluation(NamedTuple):
    metrics: dict[str, float]  # those of further heads begin with the head's name
    per_class: dict[str, dict[str, float]]  # of the main head

    def table(self) -> str:
        """In percent, for people."""
        rows = [(key, 100 * value) for key, value in self.metrics.items() if "loss" not in key]
        return tabulate(rows, floatfmt=".2f") if rows else ""


def best(scores: Scores, count: int) -> Integers:
    """Of equal scores, the class that is listed first."""
    return (-scores).argsort(axis=1, kind="stable")[:, :count]


def evaluate(labels: Labels) -> Evaluation:
    """A region without a label under a head does not count for it."""
    vocabulary, metrics, per_class = labels.vocabulary, dict[str, float](), {}
    for column, (head, classes) in enumerate(vocabulary.heads.items()):
        truths = np.array([region.labels[column] for region in labels.regions], np.int64)
        scores, truths = labels.scores[head][truths != IGNORE], truths[truths != IGNORE]
        if not len(truths):
            continue
        true = scores[np.arange(len(truths)), truths][:, None]
        earlier = np.arange(len(classes)) < truths[:, None]
        ranks = (~(scores <= true) | ((scores == true) & earlier)).sum(1)  # as `best` has them
        counts = np.bincount(truths, minlength=len(classes))
        present = np.flatnonzero(counts)
        first, any_of = (
            np.bincount(truths, hit, len(classes))[present] / counts[present]
            for hit in (ranks == 0, ranks < TOP)
        )
        own = {
            "top1": (ranks == 0).mean(),
            "top5": (ranks < TOP).mean(),
            "mean_top1": first.mean(),
            "mean_top1_all": first.sum() / len(classes),
            "recall5": any_of.mean(),
            "majority_top1": counts.max() / len(truths),
            "loss": -np.log(true.clip(1e-30)).mean(),
        }
        for name, subset in vocabulary.subsets.items():
            if (within := np.isin(present, subset.get(head, ()))).any():
                own[f"recall5_{name}"] = any_of[within].mean()
        metrics |= {f"{head}_" * bool(column) + key: float(value) for key, value in own.items()}
        if not column:
            names = [classes[number] for number in present]
            recalls = {"top1": first.tolist(), "top5": any_of.tolist()}
            per_class = {k: dict(zip(names, each, strict=True)) for k, each in recalls.items()}
    return Evaluation(metrics, per_class)
