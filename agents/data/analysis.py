"""How a task is modelled, scored against people, fitted and benchmarked."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib.resources.abc import Traversable
from pathlib import Path
from types import MappingProxyType
from typing import Any, ClassVar, NamedTuple

import numpy as np

from caromlab.agents.agent import Output
from caromlab.agents.data.dataset import Dataset
from caromlab.agents.stats.bootstrap import Statistic
from caromlab.agents.stats.measures import Measure
from caromlab.agents.stats.moments import Moments
from caromlab.envs.arrays import Bools, Floats, Ints
from caromlab.envs.errors import InputError
from caromlab.envs.plugins import load_plugin, plugins
from caromlab.envs.task import Task, get_task, tasks

Signal = Callable[[Output], float]

_GROUP = "caromlab.analyses"


class Suite(NamedTuple):
    """A fixed set of scenes on which `bench` scores agents.

    The scenes are either the first ones of a split, or those of a public study. With a study,
    agents are also compared with its participants.

    Attributes
    ----------
    name
        The suite's name, ending in a version such as `-v1`. Raise the version whenever the scenes
        or their scoring change.
    summary
        One sentence for the leaderboard.
    split
        The split that the scenes come from: `"train"`, `"test"` or `"ood"`.
    size
        The number of scenes.
    options
        Options for the task's generator.
    study
        The name of a study whose scenes are used in place of a split.
    task
        The task's name. You can leave it out when a `TaskAnalysis` lists the suite.
    moments_s
        If given, an agent is asked only at these times, in seconds from the onset.

    Examples
    --------
    >>> cl.Suite("ramps-test-v1", "Ramps of the test split.", size=50).split
    'test'
    """

    name: str
    summary: str
    split: str = "test"
    size: int = 200
    options: Mapping[str, Any] = {}
    study: str | None = None
    task: str = ""
    moments_s: tuple[float, ...] = ()


class PublishedStudy(NamedTuple):
    """Published responses of people, with their scenes."""

    credit: str
    licence: str
    origins: Mapping[str, str]
    """From a subfolder here to `owner/repository/commit/folder/` on GitHub, most specific first."""
    checksums: Traversable
    """A JSON file that gives, under the study's name, each of its files with its SHA-256."""
    read: Callable[[Path, Dataset], Dataset]
    """Fills a data set that has only the scenes, from the study's folder."""
    check_shape: Callable[[Path], None] = lambda file: None
    """Refuses a wrong download of a file that has no checksum."""
    read_scenes: Callable[[Path], Sequence[Any]] | None = None
    """Reads the scenes from the study's folder. By default they are its `.json` files."""
    personal_files: str | None = None
    """A pattern for files that each hold one person. The study loads with any number of them."""
    anonymise: Callable[[bytes], bytes] = lambda content: content
    """Takes the personal details out of such a file, before a download is written anywhere."""
    task: str = ""
    """Filled in when it is looked up."""


GazeUnits = Mapping[tuple[str, str], Callable[[Floats, Floats], tuple[Floats, Floats]]]


class CsvConventions(NamedTuple):
    """How a task's own literature writes tables, beyond what every task accepts."""

    aliases: Mapping[str, tuple[str, ...]] = {}
    """Further headers for a column."""
    scene_prefix: str = ""
    """The start of a scene's name that a table may omit."""
    gaze_units: GazeUnits = MappingProxyType({})
    """Further pairs of columns for gaze, each with what turns it into scene units."""


class Mirror(NamedTuple):
    """A change that alters a scene's numbers, but leaves the problem the same for people."""

    scene: Callable[[Any], Any]
    outcomes: tuple[int, ...] = ()
    """For a choice, the index of the option that each option becomes, if they change."""


class TaskAnalysis:
    """A task's models, studies, measures and benchmark suites.

    Subclass this when you add a task. The defaults suit any task, so a subclass often sets only
    `agents`. Register an instance in the entry-point group `caromlab.analyses`, under the task's
    name.

    Parameters
    ----------
    task
        The task that is analysed.

    Examples
    --------
    >>> class RampAnalysis(cl.TaskAnalysis):
    ...     agents = {"slide": "ramps.agents:slide"}
    >>> RampAnalysis(cl.get_task("plinko")).suites[0].name
    'plinko-test-v1'
    """

    agents: ClassVar[Mapping[str, str]] = {}
    """The task's agents, as a mapping from a name to the `module:attribute` of the code."""
    env_adapters: ClassVar[Mapping[str, str]] = {}
    """For each of `Task.other_env_ids`, the `module:class` that turns its policies into agents."""
    paper_agents: ClassVar[tuple[str, ...]] = ()
    """The names of the published models, which every comparison includes."""
    baselines: ClassVar[tuple[str, ...]] = ("random",)
    """The names of the simple agents that the benchmark shows for comparison."""
    tuned: ClassVar[Mapping[str, tuple[str, ...]]] = {}
    """For each study, the built-in agents whose defaults were fitted to its data."""
    moments_s: ClassVar[tuple[float, ...]] = (1.0, 2.0, 3.0, 4.0)
    """The times at which a short suite asks the agent, if the response changes over time."""
    mirror: ClassVar[Mirror | None] = None
    """How the benchmark alters a scene, to detect an agent that has memorised the answers.

    By default, the scene's numbers are changed by up to 1%. That detects only exact lookups.
    """
    measures: ClassVar[Mapping[str, Measure]] = {
        "log_loss": Measure("log loss", higher_is_better=False),
        "judgment_r": Measure("judgment r", ceiling="r"),
        "judgment_rmse": Measure("judgment RMSE", higher_is_better=False, ceiling="error"),
        "rt_r": Measure("response-time r", ceiling="r"),
        "rt_rmse": Measure("response-time RMSE", higher_is_better=False),
    }
    """The measures that `statistics` can return."""
    headline: ClassVar[tuple[str, ...]] = ("log_loss", "judgment_r", "judgment_rmse", "rt_r")
    """The measures that tables show, the most important first."""
    csv: ClassVar[CsvConventions] = CsvConventions()
    """Further column names that the task accepts in CSV files of people's responses."""
    gaze: ClassVar[str] = ""
    """The `module:attribute` of the task's `TaskGaze`, for `gaze_map` and `interpret_gaze`."""
    prompt: ClassVar[str] = ""
    """The `module:attribute` of the task's `Prompt` for language models."""

    def __init__(self, task: Task[Any]) -> None:
        self.task = task

    @property
    def suites(self) -> Sequence[Suite]:
        """The task's benchmark suites. The default is one suite, named `TASK-test-v1`."""
        return [Suite(f"{self.task.name}-test-v1", "Scenes of the test split.")]

    @property
    def studies(self) -> Mapping[str, PublishedStudy]:
        """The task's public studies, by name."""
        return {}

    def statistics(
        self, data: Dataset, belief: Floats, log_effort: Floats, log_rt: Floats | None
    ) -> dict[str, Statistic]:
        """Compare a model with people. The arrays have one row for each row of `data`."""
        response, scene = self.task.response, data.scene_of_row
        losses = -(data.shares * response.log_probabilities(belief)).sum(axis=1)
        ours, theirs = response.means(belief), response.means(data.shares)
        judgments = ours, theirs, np.repeat(scene, ours.shape[1])
        # Shares have one scale, but axes differ in their means, which any model would "explain".
        level = judgments if ours.shape == belief.shape else (*_level(ours, theirs), judgments[2])
        error, predictor = (
            (Moments.residual_rmse, log_effort) if log_rt is None else (Moments.rmse, log_rt)
        )
        responses = data.counts.sum(axis=1).astype(float)
        return {
            "log_loss": Statistic(Moments.mean, losses, losses, scene, responses),
            "judgment_r": Statistic(Moments.r, *level),
            "judgment_rmse": Statistic(Moments.rmse, *judgments),
            "rt_r": Statistic(Moments.r, log_effort, data.mean_log_rt, scene),
            "rt_rmse": Statistic(error, predictor, data.mean_log_rt, scene),
        }

    def residuals(self, data: Dataset, output: Output) -> Floats:
        """Return the values whose sum of squares a fit minimises.

        By default, that sum is the negative log-likelihood of people's responses.
        """
        losses = -(data.counts * self.task.response.log_probabilities(output.belief)).sum(axis=1)
        roots: Floats = np.sqrt(np.maximum(losses, 0))
        return roots

    def signals(self, data: Dataset) -> Mapping[str, Signal]:
        """Return an error function for each kind of response. A grid search ranks by these."""
        return {"responses": lambda output: float(np.square(self.residuals(data, output)).sum())}

    def reference_beliefs(self, data: Dataset, folds: Ints) -> Iterator[tuple[str, str, Floats]]:
        """Yield the name, method and held-out beliefs of each baseline made from the data."""
        return iter(())

    def skill(self, taken: Floats, data: Dataset) -> dict[str, Floats]:
        """Return the task scores of each scene. The first score is the one that ranks agents.

        `taken` gives, for each decision, the share of the agent's runs that chose each outcome.
        """
        response, parts = self.task.response, np.split(taken, data.starts[1:-1])
        return {response.score_name: np.array([*map(response.expected_score, parts, data.answers)])}

    def difficulty(self, scenes: Sequence[Any]) -> Mapping[str, Bools]:
        """Return, for each level of difficulty, which of the scenes belong to it."""
        return {}

    def prediction_columns(
        self, belief: Floats, log_effort: Floats, time_s: Floats
    ) -> Mapping[str, Any]:
        """Return the columns that `caromlab predict` writes after `scene`."""
        beliefs = self.task.response.belief_columns(belief)
        return {"time_s": time_s, **beliefs, "log_effort": log_effort}

    def flags(self, data: Dataset) -> Iterator[str]:
        """Yield any signs that the one person in `data` did not do the task properly."""
        return iter(())


@functools.cache
def get_analysis(task: str) -> TaskAnalysis:
    """The analysis that is installed for a task, or else the default one."""
    if get_task(task).name in plugins(_GROUP):
        return load_plugin(_GROUP, task, TaskAnalysis)
    return TaskAnalysis(get_task(task))


def analyses() -> Iterator[TaskAnalysis]:
    """Yield the analysis of each task. One whose plug-in fails to load is skipped."""
    for task in tasks():
        with contextlib.suppress(InputError):
            yield get_analysis(task.name)


def measure_label(name: str) -> str:
    """Return the heading of a measure in tables. It is the same in every task."""
    labels = (each.measures[name].label for each in analyses() if name in each.measures)
    return next(labels, name.replace("_", " "))


def _level(first: Floats, second: Floats) -> list[Floats]:
    """Remove the differences between the columns' means, using the rows that both arrays have."""
    known = np.isfinite(first + second).all(axis=1)
    if not known.any():
        return [first, second]
    return [each - each[known].mean(axis=0) + each[known].mean() for each in (first, second)]
