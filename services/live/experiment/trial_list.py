"""Plan a participant's trials in advance, as far as they do not depend on the responses."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from caromlab.agents.agent import run_episode
from caromlab.envs.arrays import Floats
from caromlab.envs.shapes import draw
from caromlab.envs.task import get_task
from caromlab.services.hooks.finding import Hook, find_hook
from caromlab.services.live.model import open_agent
from caromlab.services.live.screen.display import place
from caromlab.services.rig.settings import ModelSettings, Rig
from caromlab.services.rig.study.base import Participant, Study
from caromlab.services.rig.study.loading import rig_study
from caromlab.services.rig.study.orders import digest
from caromlab.services.rig.study.rehearsal import rehearse_study
from caromlab.services.rig.study.steps import Ask, PlacedStep, PlacedTrial, PlannedTrial


class TrialList(NamedTuple):
    """A study, with the steps that it gave to a simulated stand-in for one participant."""

    study: Study
    participant: Participant
    steps: list[PlacedStep]

    @property
    def practice(self) -> list[PlacedTrial]:
        return [step for step in self.steps if isinstance(step, PlacedTrial) and step.practice]

    @property
    def trials(self) -> list[PlacedTrial]:
        return [step for step in self.steps if isinstance(step, PlacedTrial) and not step.practice]

    @property
    def planned(self) -> int:
        """The number of trials without practice, or 0 if it depends on the responses."""
        return 0 if self.study.adapts else len(self.trials)

    @property
    def conditions(self) -> list[str]:
        return list(dict.fromkeys(trial.condition for trial in self.practice + self.trials))

    @property
    def may_have_hooks(self) -> bool:
        return self.study.adapts or any(trial.hook for trial in self.practice + self.trials)

    @property
    def consent(self) -> str:
        """The name of the consent question, which is a first step that can stop the session."""
        first = next(iter(self.steps), None)
        stops = isinstance(first, Ask) and first.question.if_wrong == "stop"
        return first.question.name if isinstance(first, Ask) and stops else ""

    @property
    def digest(self) -> str:
        """A hash of the scenes, their order and their colour swaps, which must match on a resume.

        It is constant for an adaptive study, which is checked against its recorded trials instead.
        """
        document = get_task(self.study.task).to_document
        trials = [] if self.study.adapts else self.practice + self.trials
        content = [((t.position, t.scene.name), t.swapped, document(t.scene)) for t in trials]
        return digest(content).hex()


def make_plan(rig: Rig, participant: Participant | str, study: Study | None = None) -> TrialList:
    """Rehearse a study for one participant. The default study is the rig's own procedure."""
    if study is None:
        study = rig_study(rig, (lambda s: _ranking(rig, s)) if rig.stimuli.rivals else None)
        check_sizes(rig, study.possible_trials())
    if isinstance(participant, str):
        participant = Participant(participant, next(iter(study.groups), ""))
    return TrialList(study, participant, list(rehearse_study(study, rig, participant)))


def check_sizes(rig: Rig, trials: Iterable[PlannedTrial]) -> None:
    """Refuse a scene that does not fit on the screen now, and not in the middle of a session."""
    for trial in trials if rig.window.scene_height_deg else ():
        place(draw(rig.task, trial.scene), rig)


def hook_of(trial: PlannedTrial, rig: Rig, study: Study) -> Hook | None:
    """A trial's hook, with its settings checked against the rig."""
    if not trial.hook:
        return None
    models, has_gaze = [model.label for model in rig.models], rig.tracker.gives_gaze
    return find_hook(trial.hook, trial.set, models=models, has_gaze=has_gaze, folder=study.folder)


def _ranking(rig: Rig, scenes: Sequence[Any]) -> dict[str, tuple[float, str]]:
    first, second = rig.stimuli.rivals
    gaps = disagreements(rig, scenes).items()
    return {name: (gap, f"{first} and {second} disagree by {gap:.3f}") for name, gap in gaps}


def disagreements(rig: Rig, scenes: Sequence[Any]) -> dict[str, float]:
    """The total variation distance between the two beliefs, averaged over a scene's decisions."""
    task, models = get_task(rig.task), {model.label: model for model in rig.models}
    episodes = [task.episode(scene, rig.protocol.condition).observations for scene in scenes]

    def beliefs(model: ModelSettings) -> list[Floats]:
        with open_agent(model, rig.task) as agent:
            runs = (run_episode(agent, episode, rig.stimuli.seed) for episode in episodes)
            return [np.array([decision.belief for decision in run]) for run in runs]

    first, second = (beliefs(models[name]) for name in rig.stimuli.rivals)
    return {
        scene.name: float(np.abs(p - q).sum(axis=1).mean() / 2)
        for scene, p, q in zip(scenes, first, second, strict=True)
    }
