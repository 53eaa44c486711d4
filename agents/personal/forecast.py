"""Go through each person's trials in order, and take an agent's belief before each one."""

import contextlib
import copy
import functools
import inspect
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from caromlab.agents.agent import Agent, Estimates, Learns
from caromlab.agents.data.conditions import observed_condition, question_of
from caromlab.agents.data.dataset import Dataset
from caromlab.agents.loading.checked import AgentError
from caromlab.agents.loading.names import is_address
from caromlab.agents.personal.agent import Personal
from caromlab.agents.predict import play_alone, predict, seeded_alone
from caromlab.agents.registry import AgentLike, AgentSpec, build_agent, find_agent
from caromlab.envs.arrays import Floats, Ints, Observation
from caromlab.envs.draws import check_seed
from caromlab.envs.errors import InputError
from caromlab.envs.responses.base import ResponseType
from caromlab.envs.task import Episode


class PersonTrial(NamedTuple):
    """A trial that counts, as far as it was shown."""

    participant: str
    scene: Any
    condition: str
    """The task's condition or question in which agents are shown it."""
    episode: Episode
    outcomes: Ints
    rt_s: float


def trials_by_person(data: Dataset) -> list[list[PersonTrial]]:
    """Each person's trials that count, in every condition, in the order in which they were run."""
    data.person_indices([])  # Counts alone are refused.
    table, task = data.counted, data.task
    practice = table.get_column("practice", default=None)
    if practice is not None and set(practice) == {True, False}:
        table = table.filter(practice=False)
    episode = functools.cache(lambda index, shown: task.episode(data.scenes[index], shown))
    people: dict[str, list[PersonTrial]] = {person: [] for person in data.people}
    columns = table.sort("order", maintain_order=True)[
        "participant", "scene_index", "condition", "outcomes", "rt_ms"
    ]
    for person, index, condition, outcomes, rt_ms in columns.iter_rows():
        shown = question_of(task, condition) or observed_condition(task, condition)
        made = np.array(outcomes, np.int64)
        made = made[: np.flatnonzero(made >= 0)[-1] + 1]
        seen, answered = (
            _start_of(episode(index, shown), len(made)),
            (made, (rt_ms or math.nan) / 1000),
        )
        people[person].append(PersonTrial(person, data.scenes[index], shown, seen, *answered))
    return [trials for trials in people.values() if trials]


def _start_of(episode: Episode, decisions: int) -> Episode:
    return Episode(episode.observations[:decisions], episode.time_s[:decisions], episode.answer)


def forecast_trials(
    agent: AgentLike, data: Dataset, settings: Mapping[str, Any] | None = None, seed: int = 0
) -> list[tuple[PersonTrial, Floats]]:
    """Each trial, with the beliefs that the agent held before it knew the response."""
    people, seed = trials_by_person(data), check_seed(seed)
    trials = [trial for person in people for trial in person]
    spec = None if is_address(agent) else find_agent(agent, data.task.name, settings)
    if spec and isinstance(spec.source, Learns):
        beliefs = [belief for person in people for belief in _learning(spec, person, seed)]
    else:
        run = functools.partial(predict, agent, data.task, seed=seed, settings=settings)
        beliefs = _alike_for_all(run, trials)
    return [(t, _possible(data.task.response, b)) for t, b in zip(trials, beliefs, strict=True)]


def _possible(response: ResponseType, belief: Floats) -> Floats:
    """A belief that rules an outcome out gets the lapse rate, since a person may give any."""
    return np.where(belief.min(axis=1, keepdims=True) > 0, belief, response.with_lapse(belief))


def new_learner(spec: AgentSpec) -> Agent:
    """An agent that has learnt of no one. An object is copied, so the user's own stays as it is."""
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
    """Tell an agent what a person did. Equal trials and seeds teach it the same."""
    agent.reset(seed)
    with (
        contextlib.nullcontext()
        if isinstance(agent, Personal)
        else seeded_alone(seed, observations[0])
    ):
        return agent.learn(observations, outcomes, rt_s) or {}


def _learning(spec: AgentSpec, trials: Sequence[PersonTrial], seed: int) -> Iterator[Floats]:
    agent = new_learner(spec)
    for trial in trials:
        observations = trial.episode.observations
        try:
            if isinstance(agent, Personal):
                yield agent.beliefs(observations, seed)
            else:
                yield play_alone(agent, trial.episode, seed).belief
            teach(agent, observations, trial.outcomes, trial.rt_s, seed)
        except AgentError as error:
            place = f"for {trial.participant}, on the scene {trial.scene.name}"
            raise AgentError(f"{place}: {error}") from None


def _alike_for_all(run: Callable[..., Any], trials: Sequence[PersonTrial]) -> list[Floats]:
    """An agent that does not learn is shown each scene once, as far as anyone saw it."""
    by_length = sorted(trials, key=lambda trial: len(trial.outcomes))
    longest = {(id(trial.scene), trial.condition): trial for trial in by_length}
    episodes = [trial.episode for trial in longest.values()]
    belief = run([trial.scene for trial in longest.values()], episodes=episodes).belief
    parts = np.split(belief, np.cumsum([len(episode.time_s) for episode in episodes]))
    of_scene = dict(zip(longest, parts, strict=False))
    return [of_scene[id(t.scene), t.condition][: len(t.outcomes)] for t in trials]
