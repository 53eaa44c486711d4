"""Run the analyses of the paper that a data set's task comes from."""

import importlib
from typing import Any, Protocol, runtime_checkable

from caromlab.agents.data.conditions import observed_condition
from caromlab.agents.data.dataset import Dataset
from caromlab.agents.data.studies import all_studies
from caromlab.envs.draws import check_seed
from caromlab.envs.errors import InputError
from caromlab.services.datasets import remarks, resolve_data, summary
from caromlab.services.pages.page import Notice, Text
from caromlab.services.reports.reproduce.report import Published, Reproduction
from caromlab.services.reports.reproduce.verdicts import verdict_blocks
from caromlab.services.rig.procedure import get_procedure

_GUIDE = (
    "Published values stand in columns that name their source; all others were computed in this "
    "run. Brackets hold 95% intervals from resampling groups of related scenes, if there are five "
    "or more. The noise ceiling is what a perfect model would score against this many people; for "
    "an error, it is the lowest that can be expected."
)


@runtime_checkable
class Paper(Protocol):
    """The interface of a module that reproduces a paper. A task's presentation names it."""

    TITLE: str
    CITATION: str
    CONDITIONS: tuple[str, ...]
    """Those of the task's conditions that the analyses can take."""

    def published(self, name: str) -> Published:
        """What the authors reported, under headings that say whether it is from the data `name`."""

    def analyse(self, report: Reproduction, data: Dataset, seed: int) -> None:
        """Add the paper's sections, numbers, figures and verdicts to the report."""


def reproduce(data: Any, seed: int = 0, **options: Any) -> Reproduction:
    """Run a paper's analyses on a data set, and show the results beside the published ones.

    Parameters
    ----------
    data
        A `Dataset`, or anything that `load_data` accepts as its first argument. The task of the
        data decides which paper is used.
    seed
        The random seed for the models' simulations and for the folds.
    **options
        Further arguments for `load_data`, such as `scenes` or `exclude`. If you name `conditions`,
        they are pooled. Otherwise the data's only condition is used, or else the task's default.

    Returns
    -------
    Reproduction
        The report, which a notebook shows as a page. `verdicts` says which of the paper's findings
        held, `to_frame()` gives the numbers, `limits` lists the analyses that the data did not
        allow, and `write(folder)` saves its files.

    Examples
    --------
    >>> cl.reproduce(stored_recording).to_frame().columns[:3]
    ['measure', 'model', 'ours']
    """
    data = resolve_data(data, **options)
    paper = _paper(data)
    report = Reproduction(
        title=f"{paper.TITLE}: {data.name}",
        subtitle=f"The analyses of {paper.CITATION}, on {_size(data)}. Seed {check_seed(seed)}.",
        published=paper.published(data.name),
        blocks=[*map(Notice, remarks(data)), *_credit(data), Text(_GUIDE)],
    )
    paper.analyse(report, data, seed)
    report.blocks[:0] = verdict_blocks(report.verdicts)
    return report


def _paper(data: Dataset) -> Paper:
    if not (module := get_procedure(data.task.name).paper):
        raise InputError(f"{data.name}: the task {data.task.name} has no paper to reproduce")
    paper = importlib.import_module(module)
    if not isinstance(paper, Paper):
        raise InputError(f"the module {module} lacks part of what `{__name__}.Paper` asks for")
    for condition in (observed_condition(data.task, name) for name in data.conditions):
        if condition not in ("", *paper.CONDITIONS):
            cause = f"the analyses of {paper.CITATION} cannot take the condition {condition!r}"
            raise InputError(f"{data.name}: {cause}")
    return paper


def _size(data: Dataset) -> str:
    size = summary(data)
    nouns = {"people": "person", "scenes": "scene", "trials": "trial"}
    counts = [f"{size[many]:,} {one if size[many] == 1 else many}" for many, one in nouns.items()]
    return "{}, {} and {}".format(*counts)


def _credit(data: Dataset) -> list[Text]:
    study = all_studies().get(data.name)
    return [Text(f"Data: {study.credit}. Licence: {study.licence}.")] if study else []
