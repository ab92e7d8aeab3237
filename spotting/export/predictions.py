"""The folder that prediction fills."""

import io
import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from spotting.errors import SpottingError
from spotting.files import atomic, write_csv, write_json
from spotting.sampling.record import TimelineRecord
from spotting.scoring.detections import Detections
from spotting.scoring.prediction import Prediction, Spot

COLUMNS = "video", "time", "seconds", "frame", "label", "score"
CANDIDATES, PREDICTIONS, EVENTS = TABLES = "candidates.json.gz", "predictions.json", "events.csv"


def write_predictions(folder: Path, predictions: Sequence[Prediction]) -> None:
    for prediction in predictions:
        write_scores(folder, prediction)
    write_tables(folder, predictions)


def write_scores(folder: Path, prediction: Prediction, **further: Any) -> None:
    archive = io.BytesIO()  # or it takes dozens of seeks and small writes
    np.savez(
        archive,
        scores=prediction.scores,
        frames=prediction.frames,
        times=prediction.times,
        classes=np.array(["background", *prediction.classes]),
        **_head_arrays(prediction),
        **further,
    )
    with atomic(scores_file(folder, prediction.name)) as file:
        file.write(archive.getbuffer())


def write_tables(folder: Path, predictions: Sequence[Prediction]) -> None:
    write_json(folder / CANDIDATES, [_listing(p, p.candidates) for p in predictions])
    write_json(folder / PREDICTIONS, [_listing(p, p.suppressed) for p in predictions])
    write_csv(folder / EVENTS, [event_columns(predictions), *event_rows(predictions)])


def read_scores(folder: Path, name: str) -> tuple[tuple[str, ...], NDArray[np.float32]]:
    """The classes and the per-frame scores that `write_predictions` wrote for a video."""
    file = scores_file(folder, name)
    try:
        with np.load(file) as arrays:
            return tuple(arrays["classes"][1:].tolist()), arrays["scores"]
    except (OSError, ValueError, KeyError, EOFError, BadZipFile) as error:
        raise SpottingError(f"Cannot read the scores in {file}: {error}") from None


def event_columns(predictions: Sequence[Prediction]) -> tuple[str, ...]:
    return *COLUMNS, *(predictions[0].heads if predictions else ())


def event_rows(predictions: Sequence[Prediction]) -> Iterable[tuple[str, ...]]:
    return (event_row(each.name, event) for each in predictions for event in each.events)


def event_row(video: str, event: Spot) -> tuple[str, ...]:
    label, frame, seconds, score, notes = event
    times = ("", "") if math.isnan(seconds) else (clock_time(seconds), f"{seconds:.3f}")
    return video, *times, str(frame), label, f"{score:.3f}", *notes.values()


def _listing(prediction: Prediction, detections: Detections) -> dict[str, Any]:
    clock = prediction.timeline.clock
    return {
        "video": prediction.name,
        "path": prediction.path and str(prediction.path),
        "fps": float(clock.rate) if clock.timed else -1,
        "num_frames": len(clock),
        "sampling": TimelineRecord.of(prediction.timeline),
        "events": [
            {"label": label, "frame": frame, "seconds": seconds, "score": score, **notes}
            for label, frame, seconds, score, notes in prediction.spots(detections)
        ],
    }


def _head_arrays(prediction: Prediction) -> dict[str, Any]:
    arrays: dict[str, Any] = {}
    for name, (labels, scores) in prediction.heads.items():
        arrays |= {f"{name}_labels": np.array(labels), f"{name}_scores": scores}
    return arrays


def clock_time(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"


def scores_file(folder: Path, name: str) -> Path:
    return folder / "scores" / f"{inside(name)}.npz"


def inside(name: str) -> str:
    """A video's name as a path that cannot leave its folder."""
    escapes = {"": "%2F", ".": "%2E", "..": "%2E%2E"}
    return "/".join(escapes.get(part, part) for part in name.split("/"))
