"""Complete each trial that a study plans with its position, labels, condition and colours."""

import collections
import contextlib
from collections.abc import Mapping
from typing import Any

import msgspec

from caromlab.envs.errors import InputError, naming
from caromlab.envs.labels import Labels, LabelValue, check_labels
from caromlab.envs.plugins import suggest
from caromlab.envs.task import get_task
from caromlab.services.hooks.finding import hook_name
from caromlab.services.rig.procedure import get_procedure
from caromlab.services.rig.settings import Rig
from caromlab.services.rig.study.base import Participant, Study
from caromlab.services.rig.study.orders import digest
from caromlab.services.rig.study.settings import NO_HOOK
from caromlab.services.rig.study.steps import CATCH, PlacedTrial, PlannedTrial


class TrialPlacer:
    """Numbers one person's trials, and gives each its labels, its condition and its colours."""

    def __init__(self, study: Study, rig: Rig, participant: Participant) -> None:
        self._study, self._protocol, self._task = study, rig.protocol, get_task(study.task)
        self._labels = check_labels(study.labels(participant))
        self._salt = study.seed, participant.salt, f"swap{participant.session}"
        self._feedback = get_procedure(study.task).shows_feedback
        self._rounds = collections.Counter[str]()
        self.position = 0

    def place(self, trial: PlannedTrial) -> PlacedTrial:
        with naming_block(trial):
            self._check(trial)
            labels = self._all_labels(trial)
        name, protocol = trial.scene.name, self._protocol
        self.position += not trial.practice
        self._rounds[name] += trial.practice
        position = 0 if trial.practice else self.position
        swaps = protocol.swap_colours if trial.swap_colours is None else trial.swap_colours
        values: dict[str, Any] = {
            "labels": labels,
            "condition": protocol.condition if trial.condition is None else trial.condition,
            "feedback": self._feedback if trial.feedback is None else trial.feedback,
            "position": position,
            "practice_round": self._rounds[name] if trial.practice else 1,
            "swapped": swaps and digest(*self._salt, position, name)[0] % 2 == 1,
        }
        return PlacedTrial(**msgspec.structs.asdict(trial) | values)

    def _check(self, trial: PlannedTrial) -> None:
        task = self._task
        if not isinstance(trial.scene, task.scene_type):
            raise InputError(f"a trial needs a {task.name} scene, not {trial.scene!r:.60}")
        if trial.condition and trial.condition not in task.conditions:
            hint = suggest(trial.condition, task.conditions)
            raise InputError(f"{task.name} has no condition {trial.condition!r}; {hint}")
        if trial.swap_colours and not task.swap:
            raise InputError(f"swap_colours: {task.name} has no colours to swap")
        if trial.time_limit_s is not None and not trial.time_limit_s > 0:
            raise InputError(f"time_limit_s must be above 0, not {trial.time_limit_s}")

    def _all_labels(self, trial: PlannedTrial) -> Labels:
        settings: dict[str, LabelValue | None] = {
            "hook": hook_name(trial.hook) or None,
            "feedback": None if "feedback" in trial.labels else trial.feedback,
            "time_limit_s": trial.time_limit_s and float(trial.time_limit_s),
        }
        given = trial.set if trial.hook else {}
        settings |= {f"hook_{k}": v for k, v in given.items() if isinstance(v, LabelValue)}
        sources: dict[str, Mapping[str, LabelValue]] = {
            "the person": self._labels,
            f"the scene {trial.scene.name}": trial.scene.labels,
            "the trial's labels": check_labels(trial.labels),
            "the trial's settings": {k: v for k, v in settings.items() if v is not None},
        }
        labels: Labels = {}
        for source, values in sources.items():
            for name, value in values.items():
                if labels.setdefault(name, value) != value:
                    first = next(other for other in sources if name in sources[other])
                    raise InputError(
                        f"the label {name!r} is {labels[name]!r} for {first}, and {value!r} for "
                        f"{source}; give one another name"
                    )
        _check_meanings(labels, settings)
        return {**self._study.plain_labels, **labels}


def naming_block(trial: PlannedTrial) -> contextlib.AbstractContextManager[None]:
    """Put the name of the trial's block, if it has one, in front of any `InputError`."""
    return naming(f"blocks.{trial.block}") if trial.block else contextlib.nullcontext()


def _check_meanings(labels: Labels, settings: Mapping[str, LabelValue | None]) -> None:
    """Refuse labels that analyses would act on, if they contradict the trial's settings."""
    if not isinstance(catch := labels.get(CATCH, False), bool):
        raise InputError(f"the label 'catch' is true or false, not {catch!r:.60}")
    for name in "hook", "time_limit_s":
        if settings[name] is None and labels.get(name, NO_HOOK) != NO_HOOK:
            raise InputError(
                f"{name!r} is among the labels, where it has no effect; set it by itself"
            )
