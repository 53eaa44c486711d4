"""Work out the power of a study."""

import math
import os
from collections.abc import Mapping, Sequence
from typing import Any

from caromlab.agents.fitting.workers import Compute
from caromlab.agents.loading.names import is_address
from caromlab.agents.loading.parameters import dotted, settings_by_agent
from caromlab.agents.personal.population import find_population
from caromlab.agents.registry import AgentLike, find_agent, label_agents
from caromlab.envs.checks import check_whole
from caromlab.envs.draws import check_seed
from caromlab.envs.errors import InputError, naming
from caromlab.envs.files.outputs import Permission, check_outputs, protecting, writing_file
from caromlab.envs.progress import Progress
from caromlab.envs.task import get_task
from caromlab.services.pages.html import write_page
from caromlab.services.power.analysis import PlannedTest, analyse_contrast, analyse_models
from caromlab.services.power.comparison import ModelComparison
from caromlab.services.power.contrast import ContrastLike, make_contrast
from caromlab.services.power.design import outline
from caromlab.services.power.page import page_blocks
from caromlab.services.power.people import PopulationModels
from caromlab.services.power.result import PowerAnalysis
from caromlab.services.power.sessions import COHORT, StudySimulation, simulate_pools
from caromlab.services.rig.file import load_rig, make_rig
from caromlab.services.rig.procedure import get_procedure
from caromlab.services.rig.settings import Rig
from caromlab.services.rig.study.base import Study
from caromlab.services.rig.study.loading import StudyLike, load_study

_FEWEST_STUDIES = 20
"""Enough people are simulated to fill this many separate studies of the largest size."""
_MOST_SIMULATED, _MOST_TRIALS_IN_ALL = 1_000_000, 50_000_000


def power(
    study: StudyLike,
    contrast: ContrastLike | None = None,
    *,
    models: Any = None,
    measure: str | None = None,
    effect: float = 0.0,
    effect_sd: float = 0.0,
    agent: AgentLike = None,
    settings: Mapping[str, Any] | None = None,
    people: int = 100,
    trials: int | Sequence[int] | None = None,
    alpha: float = 0.05,
    target: float = 0.8,
    simulations: int = 2000,
    rig: Rig | str | os.PathLike[str] | None = None,
    seed: int = 0,
    out: str | os.PathLike[str] | None = None,
    overwrite: Permission = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = lambda stage, done, total: None,
) -> PowerAnalysis:
    """Work out how many people and trials a study needs, by simulating it many times.

    Give either a `contrast` between the levels of a label, or two `models` to tell apart.

    Parameters
    ----------
    study
        A `Study`, or anything that `load_study` takes.
    contrast
        A label with two levels, such as "occluders", or a label and two of its levels, such as
        "speed=1,2" or `{"speed": (1, 2)}`. Several labels give their interaction. The default is
        the study's groups, or its blocks if it has no groups.
    models
        Two agents to tell apart.
    measure
        The dependent variable: "accuracy", "score" or "rt". The default is the task's score.
    effect
        An effect to add to the second level, on top of what the model predicts. For "rt" it is a
        natural logarithm, so 0.1 means about 10% slower.
    effect_sd
        The standard deviation of `effect` between people.
    agent
        The model that the simulated people follow in a contrast. The default is the task's best.
    settings
        Values for the agents' parameters. The key `AGENT:key` sets only one of the two `models`.
    people
        The largest number of people to try.
    trials
        Numbers of trials to try, besides the study's own. The default is a quarter, half and twice
        the study's number.
    alpha
        The significance level of the test.
    target
        The power that you want to reach.
    simulations
        How many people to simulate. At least 20 times `people` are simulated.
    rig
        A rig or its file. Give it if the study leaves settings, such as the condition, to the rig.
    seed
        The random seed. The same seed gives the same results on any number of cores.
    out
        The HTML page to write. By default none is written.
    overwrite
        Whether the page may replace an existing file.
    jobs
        How many cores to use. The default is all of them.
    scheduler
        The address of a Dask scheduler, to run on a cluster.
    progress
        A function that is called with the stage's name, the work done and the total work.

    Returns
    -------
    PowerAnalysis
        Its `to_frame()` gives the power of every design. `needed` has the fewest people for each
        number of trials, and `smallest` is the design with the fewest trials in total.

    Examples
    --------
    >>> class Hints(cl.Study):
    ...     task = "plinko"
    ...     worlds = cl.get_task("plinko").generate(8)
    ...     def steps(self, history):
    ...         for hint in (False, True):
    ...             yield from (cl.PlannedTrial(w, labels={"hint": hint}) for w in self.worlds)
    >>> found = cl.power(Hints, "hint", effect=0.25, people=20, simulations=400, jobs=1)
    >>> found.lengths, found.needed[-1].people < 20
    ([4, 8, 16, 32], True)
    """
    if models is not None and (contrast or measure or effect or effect_sd or agent is not None):
        raise InputError("--models takes no --contrast, --measure, --effect or --agent")
    inputs = [each for each in (study, rig) if isinstance(each, str | os.PathLike)]
    check_outputs([out] if out else [], permission := protecting(overwrite, *inputs))
    design = load_study(study)
    task, room = get_task(design.task), _rig_for(design, rig)
    around = PopulationModels(task, _agents(task.name, models, agent, settings), check_seed(seed))
    shape = outline(design, room)
    with naming(design.source):
        sizes, lengths = shape.sizes(people), shape.lengths(trials)
        asked = None
        if models is None:
            asked = make_contrast(contrast, shape.trials, task, measure, effect, effect_sd)
        rounds = math.ceil(lengths[-1] / shape.length)
        cohorts = _cohorts(simulations, people, rounds * shape.length)
    test = PlannedTest(design, shape, sizes, lengths, alpha, target, cohorts * COHORT, seed)
    cores = min(Compute(jobs).cores, cohorts * len(around.agents))
    pools = simulate_pools(
        StudySimulation(design, room, around, rounds),
        asked or ModelComparison(task.response),
        shape.stimuli,
        cohorts,
        Compute(cores, scheduler, progress=progress),
    )
    with naming(design.source):
        result = analyse_contrast(test, asked, pools) if asked else analyse_models(test, pools)
    if out:
        _save(result, out, permission)
    return result


def _rig_for(study: Study, given: Rig | str | os.PathLike[str] | None) -> Rig:
    rig = given if isinstance(given, Rig) else load_rig(given) if given else make_rig(study.task)
    return study.on(rig)


def _agents(
    task: str, models: Any, agent: AgentLike, settings: Mapping[str, Any] | None
) -> dict[str, AgentLike]:
    """The two models, or else the one around which the people of a contrast are drawn."""
    if models is None and agent is None:
        population, usual = find_population(task), get_procedure(task).default_rig()["models"]
        agent = population.model.agent if population else usual[0]["agent"] if usual else "random"
    named = label_agents([agent] if models is None else models)
    if models is not None and len(named) != 2:
        raise InputError("--models takes two different agents")
    given = settings_by_agent(named, dotted(settings or {}))
    return {
        name: it if is_address(it) and not given[name] else find_agent(it, task, given[name])
        for name, it in named.items()
    }


def _cohorts(simulations: int, people: int, trials: int) -> int:
    simulations = check_whole("the number of simulations", simulations, 1, _MOST_SIMULATED)
    simulated = max(simulations, _FEWEST_STUDIES * people)
    if simulated * trials > _MOST_TRIALS_IN_ALL:
        raise InputError(
            f"{simulated:,} simulated people with {trials:,} trials each are too many; the "
            f"limit is {_MOST_TRIALS_IN_ALL:,} trials in all"
        )
    return math.ceil(simulated / COHORT)


def _save(result: PowerAnalysis, path: str | os.PathLike[str], overwrite: Permission) -> None:
    with writing_file(path, overwrite) as draft:
        write_page(draft, f"Power of {result.study}", page_blocks(result))
