"""Predict each person's trials in order, each from only that person's earlier trials."""

import contextlib
import copy
import functools
import inspect
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from caromlab.agents.agent import Agent, Estimates, Learns, ReadsGaze
from caromlab.agents.data.conditions import shown_condition
from caromlab.agents.data.dataset import Dataset
from caromlab.agents.loading.checked import AgentError
from caromlab.agents.loading.names import is_address
from caromlab.agents.predict import predict, seeded_alone
from caromlab.agents.registry import AgentLike, AgentSpec, build_agent, find_agent
from caromlab.envs.arrays import Floats, Ints, Observation
from caromlab.envs.draws import check_seed
from caromlab.envs.errors import InputError
from caromlab.envs.responses.base import Rates, ResponseType
from caromlab.envs.task import Episode


class PersonTrial(NamedTuple):
    """One trial of one person, with its episode cut to the part that was shown."""

    participant: str
    scene: Any
    condition: str
    """The task's condition or question in which agents are shown it."""
    episode: Episode
    outcomes: Ints
    rt_s: float
    place: int = 0
    """The trial's row in the data's `counted`."""


@runtime_checkable
class _BuiltinLearner(Protocol):
    """A built-in agent that learns. It needs no global seeding, and caches scenes."""

    def beliefs(self, observations: Observation, seed: int) -> Floats: ...


def trials_by_person(data: Dataset) -> list[list[PersonTrial]]:
    """Each person's trials that count, in every condition, in the order in which they were run."""
    data.person_indices([])  # Counts alone are refused.
    table, task = data.counted.with_row_index("_place"), data.task
    if data.mixes_practice:
        table = table.filter(practice=False)
    episode = functools.cache(lambda index, shown: task.episode(data.scenes[index], shown))
    people: dict[str, list[PersonTrial]] = {person: [] for person in data.people}
    columns = table.sort("order", maintain_order=True)[
        "participant", "scene_index", "condition", "outcomes", "rt_ms", "_place"
    ]
    for person, index, condition, outcomes, rt_ms, place in columns.iter_rows():
        shown = shown_condition(task, condition)
        made = np.array(outcomes, np.int64)
        made = made[: np.flatnonzero(made >= 0)[-1] + 1]
        seen, rt_s = episode(index, shown).first(len(made)), (rt_ms or math.nan) / 1000
        trial = PersonTrial(person, data.scenes[index], shown, seen, made, rt_s, place)
        people[person].append(trial)
    return [trials for trials in people.values() if trials]


def forecast_trials(
    agent: AgentLike, data: Dataset, settings: Mapping[str, Any] | None = None, seed: int = 0
) -> list[tuple[PersonTrial, Floats]]:
    """Return each trial with the agent's beliefs, from before it knew the response."""
    people, seed = trials_by_person(data), check_seed(seed)
    trials = [trial for person in people for trial in person]
    spec = None if is_address(agent) else find_agent(agent, data.task.name, settings)
    if spec and differs_by_person(spec, data):
        beliefs = [belief for person in people for belief in _follow(spec, data, person, seed)]
    else:
        run = functools.partial(predict, agent, data.task, seed=seed, settings=settings)
        beliefs = _shared_beliefs(run, trials)
    possible = functools.partial(_with_lapses, data.task.response, spec.rates if spec else None)
    return list(zip(trials, map(possible, beliefs), strict=True))


def decision_beliefs(spec: AgentSpec, data: Dataset, seed: int) -> Floats:
    """Return the belief that the agent held before each of `data.decisions`."""
    found = {
        trial.place: belief[trial.outcomes >= 0]
        for trials in trials_by_person(data)
        for trial, belief in zip(trials, _follow(spec, data, trials, seed), strict=True)
    }
    return np.concatenate([found[place] for place in range(len(data.counted))])


def _with_lapses(response: ResponseType, rates: Rates | None, belief: Floats) -> Floats:
    """Add lapses if their rate was set, or if a belief rules out an outcome."""
    as_it_is = (belief.min(axis=1, keepdims=True) > 0) & (rates in (None, response.rates))
    return np.where(as_it_is, belief, response.with_lapse(belief, rates))


def differs_by_person(spec: AgentSpec, data: Dataset) -> bool:
    """Return whether the agent learns from these people, or reads their gaze."""
    reads = isinstance(spec.source, ReadsGaze) and data.counted["gaze_x"].count() > 0
    return bool(data.people) and (reads or isinstance(spec.source, Learns))


def new_learner(spec: AgentSpec) -> Agent:
    """Make an agent that has learnt nothing yet. A user's object is copied first."""
    if inspect.isroutine(spec.source):
        raise InputError(
            f"{spec.name}: an agent that learns is a class or an object, not a function"
        )
    try:
        source = copy.deepcopy(spec.source)
    except TypeError as error:
        cause = f"it cannot be copied for each person ({error}); give its class"
        raise InputError(f"{spec.name}: {cause}") from None
    return build_agent(spec._replace(source=source))


def teach(
    agent: Any, observations: Observation, outcomes: Ints, rt_s: float, seed: int
) -> Estimates:
    """Tell an agent what a person did in a trial, in a way that can be repeated exactly."""
    agent.reset(seed)
    with (
        contextlib.nullcontext()
        if isinstance(agent, _BuiltinLearner)
        else seeded_alone(seed, observations[0])
    ):
        return agent.learn(observations, outcomes, rt_s) or {}


def _follow(
    spec: AgentSpec, data: Dataset, trials: Sequence[PersonTrial], seed: int
) -> Iterator[Floats]:
    """One agent follows one person through their trials."""
    agent = new_learner(spec)
    for trial in trials:
        observations = trial.episode.observations
        try:
            if isinstance(agent, _BuiltinLearner):
                belief = agent.beliefs(observations, seed)
            else:
                with seeded_alone(seed, observations[0]):
                    belief = np.array(list(_trial_beliefs(agent, data, trial, seed)))
            yield belief
            if isinstance(spec.source, Learns):
                teach(agent, observations, trial.outcomes, trial.rt_s, seed)
        except AgentError as error:
            place = f"for {trial.participant}, on the scene {trial.scene.name}"
            raise AgentError(f"{place}: {error}") from None


def _trial_beliefs(agent: Agent, data: Dataset, trial: PersonTrial, seed: int) -> Iterator[Floats]:
    """Yield a trial's beliefs. Gaze is passed on as a live session would pass it."""
    gaze = data.gaze_of_trial(trial.place)
    rt_s = gaze[0].max(initial=0) if math.isnan(trial.rt_s) else trial.rt_s
    deadlines_s = data.task.response.deadlines_s(trial.episode.time_s, rt_s)
    stretches = np.split(gaze, np.searchsorted(gaze[0], np.append(0, deadlines_s)), axis=1)[1:]
    agent.reset(seed)
    for step, observation in enumerate(trial.episode.observations):
        if isinstance(agent, ReadsGaze):
            time_s, x, y = stretches[step]
            agent.look(time_s, x, y, float(deadlines_s[step]))
        yield agent.act(observation).belief


def _shared_beliefs(run: Callable[..., Any], trials: Sequence[PersonTrial]) -> list[Floats]:
    """An agent that does not learn is shown each scene once, as far as anyone saw it."""
    by_length = sorted(trials, key=lambda trial: len(trial.outcomes))
    longest = {(id(trial.scene), trial.condition): trial for trial in by_length}
    episodes = [trial.episode for trial in longest.values()]
    scenes, conditions = [t.scene for t in longest.values()], [name for _, name in longest]
    belief = run(scenes, episodes=episodes, conditions=conditions).belief
    parts = np.split(belief, np.cumsum([len(episode.time_s) for episode in episodes]))
    of_scene = dict(zip(longest, parts, strict=False))
    return [of_scene[id(t.scene), t.condition][: len(t.outcomes)] for t in trials]
