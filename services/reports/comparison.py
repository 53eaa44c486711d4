"""Save a comparison of models as a page and as tables."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from caromlab.agents.data.csv_writer import write_csv
from caromlab.agents.data.dataset import SIMULATED
from caromlab.agents.data.levels import level_name
from caromlab.agents.fitting.compare import Comparison
from caromlab.agents.fitting.per_level import PerLevel
from caromlab.agents.loading.fit_format import versions_text
from caromlab.envs.files.outputs import PathLike, Permission, writing_folder
from caromlab.services.pages.html import write_page
from caromlab.services.pages.page import Block, Chart, Details, Heading, Notice, Text
from caromlab.services.reports import comparison_tables as tables

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_METHOD = (
    "Each model was fitted inside each fold of scenes, and scored on the scenes that it had not "
    "seen. Brackets and lines are 95% intervals from resampling groups of related scenes. A dash "
    "is a figure that is undefined. An agent that reads gaze or learns also used the person's own "
    "gaze or earlier trials. With each person fitted, the log likelihood uses their own values, "
    "and the other measures use everyone's."
)


def save_comparison(
    result: Comparison | PerLevel[Comparison], folder: PathLike, overwrite: Permission = False
) -> list[Path]:
    """Save a comparison of models as an HTML page and two CSV tables.

    Parameters
    ----------
    result
        A result of `compare`, with or without `by`.
    folder
        The folder to write to. `comparison.html` is the page, `comparison.csv` has every score,
        and `people.csv` has each person's held-out log-likelihood under each model.
    overwrite
        Whether to replace files that exist.

    Returns
    -------
    list of pathlib.Path
        The paths of the three files.

    Examples
    --------
    >>> worlds = cl.get_task("plinko").generate(4)
    >>> rows = {"participant": "a", "scene": [w.name for w in worlds], "response": [1, 2, 2, 3]}
    >>> result = cl.compare("random", cl.load_data(rows, worlds), folds=2, baselines=False, jobs=1)
    >>> [file.name for file in cl.save_comparison(result, "models")]
    ['comparison.html', 'comparison.csv', 'people.csv']
    """
    found = result if isinstance(result, PerLevel) else PerLevel((), {(): result})
    with writing_folder(folder, overwrite) as draft:
        page, scores, people = comparison_files(draft)
        write_csv(scores, found.to_frame())
        write_csv(people, found.people_frame())
        first = next(iter(found.values()))
        names = ", ".join(model.name for model in first.models)
        write_page(page, "Model comparison", page_blocks(found), names)
    return comparison_files(folder)


def comparison_files(folder: PathLike) -> list[Path]:
    """Return the paths that `save_comparison` writes."""
    return [Path(folder, name) for name in ("comparison.html", "comparison.csv", "people.csv")]


def page_blocks(found: PerLevel[Comparison]) -> Iterator[Block]:
    """Return the contents of the comparison's page."""
    notes = dict.fromkeys(note for each in found.values() for note in each.data.notes)
    if SIMULATED in notes:
        yield Notice(SIMULATED)
    for level, comparison in found.levels.items():
        yield Heading(level_name(found.by, level) or comparison.data.name)
        yield from _section(comparison)
    yield Heading("Method")
    yield Text(f"{_METHOD} Seed: {comparison.seed}. Versions: {versions_text()}.")
    if notes:
        yield Details("Notes on the data", [Text(note) for note in notes])


def _section(comparison: Comparison) -> Iterator[Block]:
    caption = "How far each model's held-out log likelihood lies below that of the best model."
    dots = " In the second panel, each dot is one person." * bool(comparison.data.people)
    yield Chart(partial(_ranking, comparison), caption + dots)
    yield tables.ranking_table(comparison)
    yield tables.score_table(comparison)
    if comparison.each_person:
        yield tables.people_table(comparison)
        yield tables.unidentified_table(comparison)
    elif comparison.data.people:
        yield Details("Person by model", [tables.people_table(comparison)])
    if (differences := tables.difference_table(comparison)).rows:
        yield Details("Paired differences", [differences])
    yield Details("What was fitted", [tables.procedure_table(comparison)])


def _ranking(comparison: Comparison) -> list["Figure"]:
    from caromlab.services.reports.comparison_chart import ranking  # Only this needs Matplotlib.

    return ranking(comparison)
