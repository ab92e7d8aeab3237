"""A stream into an output folder, event by event."""

import csv
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from spotting.errors import SpottingError
from spotting.export.predictions import COLUMNS, EVENTS, event_row
from spotting.export.subtitles import HEADER, cues, subtitle_file
from spotting.files import as_text
from spotting.inference.live import Live
from spotting.inference.output import DECISION
from spotting.scoring.prediction import Spot
from spotting.spotter import Spotter
from spotting.video.stream import STANDARD_INPUT, Stream, follow

log = logging.getLogger(__name__)


def spot_stream(
    spotter: Spotter,
    path: Path,
    folder: Path,
    show: Callable[[Sequence[str]], None],
    *,
    patience: float,
    subtitles: bool,
) -> int:
    """Append each event to the files, and `show` its row, at once. Returns their number."""
    name = "stream" if path == STANDARD_INPUT else path.stem
    files = [folder / EVENTS, *[subtitle_file(folder, name)] * subtitles]
    if taken := [file for file in [*files, folder / DECISION] if file.exists()]:
        raise SpottingError(f"{taken[0]} is there already: a stream needs an output of its own")
    with follow(path, patience) as stream, ExitStack() as stack:
        files[-1].parent.mkdir(parents=True, exist_ok=True)
        table, *texts = (
            stack.enter_context(file.open("x", buffering=1, encoding="utf-8", newline=""))
            for file in files
        )

        def write(row: Sequence[str], cue: str) -> None:
            csv.writer(table).writerow(map(as_text, row))
            for text in texts:
                text.write(cue)
            show(row)

        live, count = Live(spotter, stream.clock), 0
        log.info(f"Events are listed {live.delay:.1f} s of video after they happen")
        write((*COLUMNS, *spotter.card.heads), HEADER)
        for event in _events(live, stream):
            write(event_row(name, event), cues([event]))
            count += 1
    return count


def _events(live: Live, stream: Stream) -> Iterator[Spot]:
    """A stream that breaks, or is interrupted while it is waited for, ends there."""
    while True:
        try:
            ticks, frame = next(stream.frames)
        except StopIteration:
            break
        except (SpottingError, KeyboardInterrupt):
            yield from live.finish()
            raise
        yield from live.feed_at(ticks, frame)
    yield from live.finish()
