"""The files of a classifier's predictions."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import msgspec
import numpy as np

from spotting.annotations.vocabulary import IGNORE
from spotting.checkpoint import ClipCard
from spotting.files import atomic, write_csv, write_json
from spotting.sampling.regions import Dropped
from spotting.scoring.labels import TOP, Labels, best
from spotting.tasks.label import Submission

ACTIONS_SUBMITTED = 100
TABLE, SCORES, DROPPED, SUBMISSION = "labels.csv", "scores.npz", "dropped.csv", "submission.json"
FILES = TABLE, SCORES, DROPPED, SUBMISSION, "metrics.json"


def write_labels(folder: Path, labels: Labels, card: ClipCard) -> None:
    ids = np.array([region.id for region in labels.regions], str)
    arrays = {"ids": ids, "outputs": labels.scores[labels.vocabulary.main]}
    for head, classes in labels.vocabulary.heads.items():
        arrays[f"classes/{head}"] = np.array(classes)
        if head != labels.vocabulary.main:
            arrays[f"outputs/{head}"] = labels.scores[head]
    with atomic(folder / SCORES) as file:
        np.savez(file, allow_pickle=False, **arrays)
    write_csv(folder / TABLE, label_table(labels))
    write_dropped(folder / DROPPED, labels.dropped)
    (folder / SUBMISSION).unlink(missing_ok=True)
    if card.submission:
        write_json(folder / SUBMISSION, _submission(labels, card, card.submission))


def write_dropped(file: Path, dropped: Sequence[Dropped]) -> None:
    file.unlink(missing_ok=True)
    if dropped:
        write_csv(file, [("id", "video", "cause"), *(each[:3] for each in dropped)])


def label_table(labels: Labels, count: int = TOP) -> Iterator[list[str]]:
    """A header, and a row for each region: what was seen of it, its truth and the best guesses."""
    heads = labels.vocabulary.heads
    main = labels.vocabulary.main
    tops = {head: labels.top(count if head == main else 1, head) for head in heads}
    header = ["id", "video", "start", "end", "truth"]
    for head, classes in heads.items():
        for rank in range(1, min(count if head == main else 1, len(classes)) + 1):
            ending = f"_{rank}" * (rank > 1)
            header += [f"{head}{ending}", f"{head}_score{ending}"]
    yield header
    for number, region in enumerate(labels.regions):
        truth = "" if region.labels[0] == IGNORE else heads[main][region.labels[0]]
        row = [region.id, region.scene.track.name, f"{max(0, region.start):.3f}"]
        guesses = (guess for top in tops.values() for guess in top[number])
        cells = (cell for label, score in guesses for cell in (label, f"{score:.4f}"))
        yield [*row, f"{region.end:.3f}", truth, *cells]


def _submission(labels: Labels, card: ClipCard, entry: Submission) -> dict[str, object]:
    """EPIC-Kitchens' form. It wants every id, so a dropped one gets the classes' priors."""
    ids = [*(region.id for region in labels.regions), *(each.id for each in labels.dropped)]
    guessed = np.tile(np.array(card.priors, np.float32), (len(labels.dropped), 1))
    scores = Labels(labels.vocabulary, (), np.vstack([labels.learned, guessed])).scores
    parts, actions = labels.vocabulary.parts, scores[labels.vocabulary.main]
    pairs = [f"{verb},{noun}" for verb, noun in zip(parts["verb"], parts["noun"], strict=True)]
    results = {
        name: {
            "verb": _by_number(scores["verb"][row].tolist()),
            "noun": _by_number(scores["noun"][row].tolist()),
            "action": {pairs[number]: float(actions[row, number]) for number in top},
        }
        for row, (name, top) in enumerate(zip(ids, best(actions, ACTIONS_SUBMITTED), strict=True))
    }
    facts = {key: fact for key, fact in msgspec.structs.asdict(entry).items() if fact is not None}
    challenge = "action_anticipation" if card.regions.gap is not None else "action_recognition"
    return facts | {"challenge": challenge, "results": results}


def _by_number(scores: Sequence[float]) -> Mapping[str, float]:
    return {str(number): score for number, score in enumerate(scores)}
