"""Time spotting, and beside it those of its peers that are installed."""

import argparse
import os
import sys
import tempfile
from multiprocessing import get_context
from pathlib import Path
from unittest import mock

from benchmarks.bench import CACHES, Bench
from benchmarks.measuring import measure

GLIBC_DEFAULT = {"MALLOC_ARENA_MAX": str(8 * (os.cpu_count() or 1))}  # which spotting would lower


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("keys", nargs="*", help="what to measure; by default all that can be")
    parser.add_argument("--output", type=Path, required=True, help="a JSON file to add to")
    parser.add_argument("--work", type=Path, default=Path("data/benchmarks"), help="for the videos")
    parser.add_argument("--video", type=Path, help="your own 45 minutes of 398 x 224 at 25 fps")
    parser.add_argument("--golf", type=Path, help="GolfDB's swings in E2E-Spot's layout")
    parser.add_argument("--sides", nargs="+", choices=["ours", "peer"], default=["ours", "peer"])
    given = parser.parse_args()

    given.work.mkdir(parents=True, exist_ok=True)
    failed = False
    with tempfile.TemporaryDirectory(dir=given.work) as scratch:
        os.environ.update({name: str(Path(scratch, name).absolute()) for name in CACHES})
        bench = Bench(given.work.absolute(), Path(scratch).absolute(), given.video, given.golf)
        for side in given.sides:
            # A process for each side, so that neither holds the other's memory or threads.
            arguments = side, given.keys, bench, given.output
            process = get_context("spawn").Process(target=measure, args=arguments)
            with mock.patch.dict(os.environ, GLIBC_DEFAULT if side == "peer" else {}):
                process.start()
            process.join()
            failed |= process.exitcode != 0
    sys.exit(failed)


if __name__ == "__main__":
    main()
