"""An agent and a data set, and the workers that evaluate parameters on them."""

import inspect
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from caromlab.agents.agent import Agent, Free, Output
from caromlab.agents.data.analysis import Signal, get_analysis
from caromlab.agents.data.dataset import Dataset
from caromlab.agents.fitting.journal import Result, digest
from caromlab.agents.fitting.plan import Plan, PredictsTrials, has_plan
from caromlab.agents.fitting.space import Space, Values
from caromlab.agents.fitting.workers import Compute, Job, Run, open_workers
from caromlab.agents.forecast import decision_beliefs, differs_by_person
from caromlab.agents.loading.parameters import RATE, free_parameters, free_rates, replace
from caromlab.agents.loading.shipping import code_identity
from caromlab.agents.predict import join, play, play_alone
from caromlab.agents.registry import AgentLike, build_agent, find_agent
from caromlab.agents.scoring.likelihood import Responses, responses_of
from caromlab.envs.arrays import Bools, Floats, Ints
from caromlab.envs.responses.base import Rates
from caromlab.envs.task import Episode

WHOLE = -1
"""The split that trains on every scene. Split `k` trains on all but fold `k`."""

Loss = Literal["default", "likelihood"]

_TRIAL_COLUMNS = ("order", "condition", "practice", "rt_ms")  # Learners read these too.
_KEPT_BELIEFS = 30_000_000  # How many probabilities are kept for reuse.


class Training(NamedTuple):
    """The people and scenes that one split is fitted to."""

    data: Dataset
    rows: Ints
    """Where its rows stand in the whole data set."""

    def select(self, output: Output) -> Output:
        effort, traces = output.log_effort, output.traces
        return Output(
            output.belief.take(self.rows, axis=0),
            None if effort is None else effort.take(self.rows),
            None if traces is None else [traces[row] for row in self.rows],
        )


class Problem:
    """An agent, a data set and its folds, with caches of what has been simulated.

    It is pickled as its arguments only, so each worker builds its own caches.
    """

    def __init__(
        self,
        agent: AgentLike,
        settings: Values,
        data: Dataset,
        people: tuple[str, ...] | None,
        fold_of_scene: Ints,
        seed: int,
        loss: Loss = "default",
    ) -> None:
        self.recipe = find_agent(agent, data.task.name, settings)
        self.data, self.people, self.fold_of_scene, self.seed = data, people, fold_of_scene, seed
        self.loss = loss
        self.threads = 1
        """How many threads may simulate scenes at once."""
        self.training = lru_cache(maxsize=None)(self._training)
        self.signals = lru_cache(maxsize=None)(self._signals)
        self.responses = lru_cache(maxsize=256)(self._responses)
        size = len(data.task.response.outcomes) * len(data.time_s)
        room = 2 if self.by_trial else 2 + _KEPT_BELIEFS // size
        self._decided = lru_cache(maxsize=room)(self._decide)
        self._kept = lru_cache(maxsize=6)(lambda items: self.simulate(dict(items)))
        self._agent = lru_cache(maxsize=2)(self._build)  # Loading may be slow.
        self._keeping = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        split = self.people, self.fold_of_scene
        return Problem, (self.recipe, {}, self.data, *split, self.seed, self.loss)

    @cached_property
    def by_trial(self) -> bool:
        """Whether beliefs have a row for each of `data.decisions`, and not the data's rows."""
        return self.loss == "likelihood" and differs_by_person(self.recipe, self.data)

    @cached_property
    def staged(self) -> bool:
        """Whether one simulation serves many settings."""
        return has_plan(self.recipe.source) and not self.by_trial

    @cached_property
    def plan(self) -> Plan:
        """The agent's own plan, or else one in which every evaluation runs the agent."""
        if self.staged:
            plan: Plan = self.recipe.source.fitting
            return plan
        return Plan(
            simulate=lambda params, episode, seed: play_alone(self._agent(params), episode, seed),
            gather=join,
            decide=lambda params, played: Output(played.belief, played.log_effort),
        )

    @cached_property
    def free(self) -> dict[str, tuple[Free, type[Any]]]:
        """What can be fitted: the agent's `Free` parameters, and the rates of a likelihood."""
        own = free_parameters(type(self.recipe.params))
        if self.loss != "likelihood":
            return own
        if isinstance(self.recipe.source, PredictsTrials) and not self.by_trial:
            own = {}  # They say how gaze is read, and there is none.
        rates = free_rates(self.data.task.response)
        return own | {RATE + name: rates[RATE + name] for name in self.every_response.rate_names()}

    @cached_property
    def every_response(self) -> Responses:
        return responses_of(self.data, self.by_trial)

    @cached_property
    def _places_by_person(self) -> list[Ints]:
        person = self.every_response.person
        counts = np.bincount(person, minlength=len(self.data.people))
        return np.split(np.argsort(person, kind="stable"), np.cumsum(counts)[:-1])

    def mask(self, split: int, held_out: bool = False) -> Bools:
        """Which of `every_response` a split is fitted to or, with `held_out`, tested on."""
        every = self.every_response
        keep: Bools = (self.fold_of_scene[every.scene] == split) == held_out
        if self.people is not None and not held_out:
            keep &= np.isin(every.person, self.data.person_indices(self.people))
        return keep

    def space(self, names: Iterable[str]) -> Space:
        return Space(self.free, names)

    def is_policy(self, name: str) -> bool:
        """Whether a parameter leaves the simulation as it is."""
        return name in self.plan.policy or name.startswith(RATE)

    @cached_property
    def episodes(self) -> list[Episode]:
        return self.data.episodes()

    def params(self, values: Values) -> Any:
        """The agent's parameters with these values in place."""
        return replace(self.recipe.params, dict(_own(values)))

    def rates(self, values: Values) -> Rates:
        """The likelihood's rates with these values in place."""
        return {name: values.get(RATE + name, own) for name, own in self.recipe.rates.items()}

    def simulate(self, values: Values) -> Any:
        """The costly stage, on every scene."""
        params, plan = self.params(values), self.plan
        if self.by_trial:
            return Output(
                decision_beliefs(self.recipe._replace(params=params), self.data, self.seed)
            )
        with ThreadPoolExecutor(self.threads) as threads:
            parts = threads.map(lambda each: plan.simulate(params, each, self.seed), self.episodes)
            return plan.gather(list(parts))

    def simulation(self, values: Values) -> Any:
        """As `simulate`, but made once for all the jobs that differ only in their policy."""
        costly = sorted(item for item in values.items() if not self.is_policy(item[0]))
        with self._keeping:
            return self._kept(tuple(costly))

    def output(self, values: Values) -> Output:
        """The agent's decisions. They are kept, so that people and folds share them."""
        return self._decided(_own(values))

    def probabilities(self, values: Values, responses: Responses) -> Floats | None:
        """Return the likelihood's probabilities, or None if the values are invalid."""
        if self.valid_params(values) is None:
            return None
        found = responses.probabilities(self.output(values).belief, self.rates(values))
        return found if np.isfinite(found).all() else None

    def residuals(self, simulation: Any, split: int) -> Callable[[Values], Floats]:
        """The function from values to one split's residuals; none where the agent refuses them."""
        measure = self.plan.residuals or get_analysis(self.data.task.name).residuals

        @lru_cache(maxsize=2)  # A step in a rate of the likelihood changes no decision.
        def decide(own: tuple[tuple[str, Any], ...]) -> Output | None:
            params = self.valid_params(dict(own))
            return None if params is None else self.plan.decide(params, simulation)

        def at(values: Values) -> Floats:
            if (output := decide(_own(values))) is None:
                return np.empty(0)
            if self.loss == "likelihood":
                return self.responses(split).residuals(output.belief, self.rates(values))
            training = self.training(split)
            return measure(training.data, training.select(output))

        return at

    def traced(self, values: Values) -> Output:
        """The agent's decisions with their traces, for which the agent itself must run."""
        agent = self._build(self.params(values))
        played = join([play(agent, episode, self.seed, traces=True) for episode in self.episodes])
        traces = played.traces if played.traces and played.traces[0] is not None else None
        return Output(played.belief, played.log_effort, traces)

    def valid_params(self, values: Values) -> Any:
        """As `params`, but None for values that are each in range and cannot go together."""
        try:
            return self.params(values)
        except ValueError:
            return None

    def identity(self) -> str:
        """Return a hash of the agent, code, data, folds and seed, for resuming safely."""
        data, ours = self.data, Path(__file__).parents[1]
        code = [*ours.rglob("*.py"), *Path(inspect.getfile(Episode)).parent.rglob("*.py")]
        return digest(
            [self.recipe.name, self.recipe.settings, self.people, self.seed, self.loss],
            code_identity([self.recipe.source, type(get_analysis(data.task.name))]),
            [file.read_bytes() for file in sorted(code) if file.is_file()],
            [episode.observations for episode in self.episodes],
            [data.counts, data.actions, data.rt_ms, data.gaze, self.fold_of_scene],
            [*data.decisions, data.person_of_trial] if data.people else [],
            [column.to_list() for column in data.counted if column.name in _TRIAL_COLUMNS],
        )

    def _build(self, params: Any) -> Agent:
        return build_agent(self.recipe._replace(params=params))

    def _decide(self, own: tuple[tuple[str, Any], ...]) -> Output:
        belief, effort, _ = self.plan.decide(self.params(dict(own)), self.simulation(dict(own)))
        return Output(belief, effort)

    def _responses(
        self, split: int, person: int | None = None, held_out: bool = False
    ) -> Responses:
        every = self.every_response
        if person is None:
            return every.where(self.mask(split, held_out))
        own = self._places_by_person[person]
        return every.where(own[(self.fold_of_scene[every.scene[own]] == split) == held_out])

    def _training(self, split: int) -> Training:
        data = self.data if split == WHOLE else self.data.select_scenes(self.fold_of_scene != split)
        if self.people is not None:
            data = data.select_people(self.people)
        index = {id(scene): place for place, scene in enumerate(self.data.scenes)}
        starts = self.data.starts[[index[id(scene)] for scene in data.scenes]]
        return Training(data, starts[data.scene_of_row] + data.step_of_row)

    def _signals(self, split: int) -> dict[str, Signal]:
        return dict(get_analysis(self.data.task.name).signals(self.training(split).data))


def _own(values: Values) -> tuple[tuple[str, Any], ...]:
    """The agent's own values, as a key."""
    return tuple(sorted(item for item in values.items() if not item[0].startswith(RATE)))


class Jobs:
    """A problem with the workers that hold it."""

    def __init__(self, problem: Problem, compute: Compute, run: Run) -> None:
        self.problem = problem
        self._compute = compute
        self._run = run
        self._identity = problem.identity()

    def run(self, stage: str, jobs: list[Job]) -> list[Result]:
        """Each job's result, in order."""
        journal, stage = self._compute.journal, f"{self.problem.recipe.name}: {stage}"
        keys = [digest(self._identity, job[0].__name__, job[1:]) for job in jobs]
        distinct = dict(zip(keys, jobs, strict=True))
        done = {key: result for key in distinct if (result := journal.load(key)) is not None}
        missing = [key for key in distinct if key not in done]
        self._compute.progress(stage, len(done), len(distinct))
        for index, result in self._run([distinct[key] for key in missing]):
            journal.save(missing[index], result)
            done[missing[index]] = result
            self._compute.progress(stage, len(done), len(distinct))
        return [done[key] for key in keys]


@contextmanager
def open_jobs(problem: Problem, compute: Compute) -> Iterator[Jobs]:
    """An agent with a plan shares its simulations among threads. Any other gets processes."""
    problem.threads = compute.cores if problem.staged else 1
    with open_workers(problem, compute, threads=problem.staged) as run:
        yield Jobs(problem, compute, run)
