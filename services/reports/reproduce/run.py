"""Run the analyses of the paper that a data set's task comes from."""

import importlib

from caromlab.agents.data.dataset import Dataset
from caromlab.agents.data.studies import STUDIES
from caromlab.envs.draws import check_seed
from caromlab.services.datasets import remarks, summary
from caromlab.services.reports.page import Notice, Text
from caromlab.services.reports.reproduce.published import published_for
from caromlab.services.reports.reproduce.report import Report
from caromlab.services.reports.style import paper_style

_GUIDE = (
    "Every value under “Ours” was computed in this run. Brackets hold 95% bootstrap intervals "
    "over five or more scenes. The noise ceiling is what a perfect model would score against "
    "this many people; for an error it is a floor."
)


def reproduce(data: Dataset, seed: int = 0) -> Report:
    """The whole report. Its `findings` hold the numbers, and `write(folder)` saves it."""
    paper = importlib.import_module(f"{__package__}.{data.task.name}")
    report = Report(
        title=f"{paper.TITLE}: {data.name}",
        subtitle=f"The analyses of {paper.CITATION}. {_describe(data)} Seed {check_seed(seed)}.",
        published=published_for(data.task.name, data.name),
        blocks=[Text(_GUIDE), *map(Notice, remarks(data))],
    )
    with paper_style():
        paper.analyse(report, data, seed)
    return report


def _describe(data: Dataset) -> str:
    size = "Analysed: {people} people, {scenes} scenes, {trials} trials.".format(**summary(data))
    if study := STUDIES.get(data.name):
        return f"Data: {study.credit}. Licence: {study.licence}. {size}"
    return size
