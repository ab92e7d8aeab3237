"""`spotting report`"""

import logging
from pathlib import Path

from omegaconf import DictConfig

from spotting.cli.options import ORIGIN, plain
from spotting.cli.score import TruthSettings
from spotting.errors import SpottingError
from spotting.report.content import fill_page
from spotting.report.finding import find_footage
from spotting.report.page import Page
from spotting.report.results import read_results, threshold_used
from spotting.report.verdicts import judge
from spotting.settings import Amount, Share, convert

log = logging.getLogger(__name__)


class Job(TruthSettings, frozen=True):
    predictions: str
    truth: str | None
    output: str | None
    videos: str | None
    threshold: Share | None
    embed: Amount


def execute(config: DictConfig) -> None:
    job = convert(plain(config), Job, ORIGIN)
    if job.videos and not Path(job.videos).is_dir():
        raise SpottingError(f"videos={job.videos} is not a folder")
    given = Path(job.predictions)
    folder = given.parent if given.name == "predictions.json" else given
    page = Page(Path(job.output or folder / "report.html"), room=job.embed * 1e6)

    truth = job.read(job.truth) if job.truth else None
    results = read_results(folder, truth.classes if truth else ())
    judgement = judge(results, truth, job, folder) if truth else None
    entries = {n: verdict.entry for n, verdict in judgement.verdicts.items()} if judgement else {}
    footage = find_footage(results, entries, Path(job.videos) if job.videos else None)
    threshold = threshold_used(folder, results) if job.threshold is None else job.threshold
    fill_page(page, folder.resolve().name, results, footage, judgement, threshold)
    size = page.path.stat().st_size / 1e6
    log.info(f"The report is {page.path} ({size:.1f} MB). Open {page.path.resolve().as_uri()}")
