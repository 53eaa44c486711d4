"""Run the analyses of the paper that a data set's task comes from."""

import importlib

from caromlab.agents.data.dataset import Dataset
from caromlab.agents.data.studies import all_studies
from caromlab.envs.draws import check_seed
from caromlab.envs.errors import InputError
from caromlab.services.datasets import remarks, summary
from caromlab.services.pages.page import Notice, Text
from caromlab.services.pages.style import paper_style
from caromlab.services.reports.reproduce.report import Report
from caromlab.services.rig.procedure import get_procedure

_GUIDE = (
    "Published values stand in columns that name their source; all others were computed in this "
    "run. Brackets hold 95% intervals from resampling groups of related scenes, if there are five "
    "or more. The noise ceiling is what a perfect model would score against this many people; for "
    "an error it is a floor."
)


def reproduce(data: Dataset, seed: int = 0) -> Report:
    """The whole report. Its `findings` hold the numbers, and `write(folder)` saves it."""
    if not (module := get_procedure(data.task.name).paper):
        raise InputError(f"{data.name}: the task {data.task.name} has no paper to reproduce")
    paper = importlib.import_module(module)
    report = Report(
        title=f"{paper.TITLE}: {data.name}",
        subtitle=f"The analyses of {paper.CITATION}, on {_size(data)}. Seed {check_seed(seed)}.",
        published=paper.published(data.name),
        blocks=[*_credit(data), Text(_GUIDE), *map(Notice, remarks(data))],
    )
    with paper_style():
        paper.analyse(report, data, seed)
    return report


def _size(data: Dataset) -> str:
    size = summary(data)
    nouns = {"people": "person", "scenes": "scene", "trials": "trial"}
    counts = [f"{size[many]:,} {one if size[many] == 1 else many}" for many, one in nouns.items()]
    return "{}, {} and {}".format(*counts)


def _credit(data: Dataset) -> list[Text]:
    study = all_studies().get(data.name)
    return [Text(f"Data: {study.credit}. Licence: {study.licence}.")] if study else []
