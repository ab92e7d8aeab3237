"""All the checks of a data set, of which none stops the next."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from spotting.annotations import Catalog
from spotting.annotations.catalog import occurring_labels
from spotting.checking.classes import coverage_problems, name_problems
from spotting.checking.events import event_problems
from spotting.checking.problems import Problem
from spotting.checking.videos import leak_problems, leftover_problems, open_readable
from spotting.errors import SpottingError, some
from spotting.sampling.framing import Framing
from spotting.sampling.timeline import Sampling
from spotting.sampling.tracks import Track, as_trained, make_track
from spotting.video import Footage


@dataclass
class Inspection:
    splits: Mapping[str, Catalog]  # with the events of any class
    classes: tuple[str, ...]
    problems: list[Problem]

    def check_labels(self, listed: Collection[str], wanted: Collection[str]) -> None:
        """`listed` are the classes that the label files declare, if any do."""
        self.problems += name_problems(self.splits, {*listed, *self.classes} if listed else ())
        occurring = occurring_labels(self.splits.values())
        if not listed and (others := sorted(occurring - set(self.classes))):
            self.problems.append(Problem("classes that are left out", some(others, 20), False))
        self.problems += coverage_problems(self.splits, self.classes, wanted)

    def check_videos(self, folder: Path, *, every_frame: bool) -> dict[Path, Footage]:
        """Returns those that can be read."""
        entries = [entry for catalog in self.splits.values() for entry in catalog.entries]
        videos, problems = open_readable(entries, every_frame=every_frame)
        self.problems += [
            *problems,
            *leak_problems(self.splits),
            *leftover_problems(folder, entries),
        ]
        return videos

    def check_events(
        self, videos: Mapping[Path, Footage], sampling: Sampling, framing: Framing
    ) -> dict[str, list[Track]]:
        """Returns the videos whose labels fit them, sampled as a run would sample them."""
        tracks: dict[str, list[Track]] = {name: [] for name in self.splits}
        for name, catalog in sorted(self.splits.items(), key=lambda split: split[0] != "train"):
            # Unknown classes come last, so that their events are checked too.
            classes = (*self.classes, *sorted(catalog.counts().keys() - self.classes))
            for entry in (entry for entry in catalog.entries if entry.path in videos):
                try:
                    track = make_track(entry, videos[entry.path], classes, sampling, framing)
                except SpottingError as error:
                    self.problems.append(Problem("labels that do not fit their video", str(error)))
                else:
                    self.problems += event_problems(track)
                    tracks[name].append(track)
            if name == "train" and tracks[name]:
                sampling, _ = as_trained(tracks[name], sampling, framing)
        return tracks
