"""The adaptive rule "information", which shows the scene that will tell most about the person."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from caromlab.envs.arrays import Floats
from caromlab.envs.errors import InputError
from caromlab.envs.task import get_task
from caromlab.services.rig.study.base import History
from caromlab.services.rig.study.steps import PlannedTrial

if TYPE_CHECKING:
    from caromlab.agents.personal.population import Population

MAX_SCENES = 1000
"""The most scenes in a block. Before every trial, each takes about a millisecond to rate."""


def population_for(task: str, scenes: int) -> "Population":
    """Return the population that is the rule's prior. Refuse a block with too many scenes."""
    from caromlab.agents.personal.population import find_population

    if (population := find_population(task)) is None:
        raise InputError(f"the rule needs the agent personal, which {task} does not have")
    if scenes > MAX_SCENES:
        raise InputError(f"it chooses among at most {MAX_SCENES} scenes, and not {scenes}")
    return population


def trial_cues(trial: PlannedTrial, task: str, condition: str) -> Floats:
    """Return the features of a trial that a person's traits act on. `condition` is the rig's."""
    shown = condition if trial.condition is None else trial.condition
    return population_for(task, 0).cues(get_task(task).episode(trial.scene, shown))


class InformativeOrder:
    """Infers the person's traits from the history, as `personal` does, to choose the scenes."""

    def __init__(self, task: str, history: History) -> None:
        self._task, self._history = get_task(task), history
        self._posterior = self._prior = population_for(task, 0).prior
        self._read = 0
        self._shown = Counter[tuple[str, str]]()
        self._cues: dict[tuple[str, str], Floats] = {}

    def choose(self, pool: Sequence[PlannedTrial]) -> PlannedTrial:
        """Choose the next trial from a block's pool.

        No scene is repeated before all have been shown. During a resume, a trial that has already
        run keeps its scene.
        """
        least = min(self._shown[_key(trial)] for trial in pool)
        left = [trial for trial in pool if self._shown[_key(trial)] == least]
        position = 1 + sum(not past.trial.practice for past in self._history.trials)
        name = self._history.recorded.get(position)
        chosen = next((trial for trial in left if trial.scene.name == name), None)
        chosen = chosen or self._most_informative(left)
        self._shown[_key(chosen)] += 1
        return chosen

    def _most_informative(self, trials: Sequence[PlannedTrial]) -> PlannedTrial:
        self._learn()
        nats = self._posterior.expected_information([*map(self._cues_of, trials)])
        note = f"it is expected to tell {nats.max() / math.log(2):.2f} bits about this person"
        return replace(trials[int(nats.argmax())], note=note)

    def _learn(self) -> None:
        kind = self._task.response
        for past in self._history.trials[self._read :]:
            if past.responses and past.trial.is_test:
                outcomes = kind.outcomes_of([*map(kind.decode, past.responses)])
                cues = self._cues_of(past.trial)[: len(outcomes)]
                learnt = self._posterior.updated(cues, outcomes, past.rt_s)
                self._posterior = learnt.drifted(self._prior)
        self._read = len(self._history.trials)

    def _cues_of(self, trial: PlannedTrial) -> Floats:
        if (key := _key(trial)) not in self._cues:
            condition = self._history.rig.protocol.condition
            self._cues[key] = trial_cues(trial, self._task.name, condition)
        return self._cues[key]


def _key(trial: PlannedTrial) -> tuple[str, str]:
    return trial.block, trial.scene.name
