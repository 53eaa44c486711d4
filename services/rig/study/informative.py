"""The adaptive rule "information": show next the scene that will tell most about this person."""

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
"""Every scene is weighed before each trial, which takes about a millisecond for a table."""


def population_for(task: str, scenes: int) -> "Population":
    """The population by which the rule works. A block that it cannot serve is refused."""
    from caromlab.agents.personal.population import find_population

    if (population := find_population(task)) is None:
        raise InputError(f"the rule needs the agent personal, which {task} does not have")
    if scenes > MAX_SCENES:
        raise InputError(f"it chooses among at most {MAX_SCENES} scenes, and not {scenes}")
    return population


def trial_cues(trial: PlannedTrial, task: str, condition: str) -> Floats:
    """What a person's traits act on in a trial. `condition` is that of the rig."""
    shown = condition if trial.condition is None else trial.condition
    return population_for(task, 0).cues(get_task(task).episode(trial.scene, shown))


class InformativeOrder:
    """Learns one person from the history, as `personal` does, and chooses scenes by that."""

    def __init__(self, task: str, history: History) -> None:
        self._task, self._history = get_task(task), history
        self._posterior = self._prior = population_for(task, 0).prior
        self._read = 0
        self._shown = Counter[tuple[str, str]]()
        self._cues: dict[tuple[str, str], Floats] = {}

    def choose(self, pool: Sequence[PlannedTrial]) -> PlannedTrial:
        """No scene comes again before all have come. A trial that was run keeps its scene."""
        least = min(self._shown[_key(trial)] for trial in pool)
        left = [trial for trial in pool if self._shown[_key(trial)] == least]
        position = 1 + sum(not past.trial.practice for past in self._history.trials)
        name = self._history.recorded.get(position)
        chosen = next((trial for trial in left if trial.scene.name == name), None)
        chosen = chosen or self._most_telling(left)
        self._shown[_key(chosen)] += 1
        return chosen

    def _most_telling(self, trials: Sequence[PlannedTrial]) -> PlannedTrial:
        self._learn()
        nats = self._posterior.expected_information([*map(self._cues_of, trials)])
        note = f"it is expected to tell {nats.max() / math.log(2):.2f} bits about this person"
        return replace(trials[int(nats.argmax())], note=note)

    def _learn(self) -> None:
        kind = self._task.response
        for past in self._history.trials[self._read :]:
            if past.responses and not (
                past.trial.practice or past.trial.labels.get("catch") is True
            ):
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
