"""Which scenes a participant gets, and in what order."""

import hashlib
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np

from caromlab.agents.agent import run_episode
from caromlab.envs.arrays import Floats
from caromlab.envs.errors import InputError
from caromlab.envs.scene_files import load_scenes
from caromlab.envs.shapes import draw
from caromlab.envs.task import BaseScene, Task, get_task
from caromlab.services.live.model import open_agent
from caromlab.services.live.presentation import get_presentation
from caromlab.services.live.screen.display import place
from caromlab.services.rig.settings import MAX_TRIALS, ModelSettings, Rig


class Planned(NamedTuple):
    """A trial to come."""

    position: int
    """From 1; 0 in practice."""
    scene: Any
    swapped: bool
    disagreement: float = math.nan

    @property
    def key(self) -> tuple[int, str]:
        return self.position, self.scene.name


class TrialList(NamedTuple):
    practice: list[Planned]
    trials: list[Planned]
    digest: str
    """Equal for equal scenes in an equal order, with equal swaps."""


def make_plan(rig: Rig, participant: str) -> TrialList:
    """The plan depends on the rig and the id alone, so a resumed session gets it again."""
    task, stimuli = get_task(rig.task), rig.stimuli
    practice, scenes = _load(rig, task)
    count = stimuli.trials or len(scenes) * stimuli.repeats
    if count > len(scenes) * stimuli.repeats:
        raise InputError(
            f"stimuli.trials is {count}, but there are {len(scenes)} scenes; raise stimuli.repeats"
        )
    if count > MAX_TRIALS:
        raise InputError(f"stimuli.repeats makes {count} trials, and the limit is {MAX_TRIALS}")
    for scene in practice + scenes if rig.window.scene_height_deg else ():
        place(draw(rig.task, scene), rig)  # One that does not fit is refused now, and not midway.
    gaps = disagreements(rig, scenes) if stimuli.adaptive else {}
    rounds = range(math.ceil(count / len(scenes)))
    order = [s for n in rounds for s in _ordered(scenes, rig, (participant, n), gaps)][:count]

    def planned(position: int, scene: BaseScene) -> Planned:
        heads = _hash(stimuli.seed, participant, "swap", position, scene.name)[0] % 2 == 1
        swapped = rig.protocol.swap_colours and heads
        return Planned(position, scene, swapped, gaps.get(scene.name, math.nan))

    first, rest = [planned(0, s) for s in practice], [planned(n, s) for n, s in enumerate(order, 1)]
    content = [(p.key, p.swapped, task.to_document(p.scene)) for p in first + rest]
    return TrialList(first, rest, _hash(content).hex())


def _load(rig: Rig, task: Task[Any]) -> tuple[list[Any], list[Any]]:
    stimuli, practice = rig.stimuli, get_presentation(rig.task).practice_trials
    if stimuli.scenes:
        scenes = load_scenes(stimuli.scenes, task)[1]
    elif stimuli.generate and stimuli.trials:
        scenes = task.generate(stimuli.trials, stimuli.seed)
    else:
        scenes = task.default_scenes()[practice:]
    if stimuli.practice is None:
        return task.default_scenes()[:practice] if practice else [], scenes
    return load_scenes(stimuli.practice, task)[1] if stimuli.practice else [], scenes


def _ordered(scenes: Sequence[Any], rig: Rig, salt: object, gaps: Mapping[str, float]) -> list[Any]:
    if rig.stimuli.shuffle:
        scenes = sorted(scenes, key=lambda scene: _hash(rig.stimuli.seed, salt, scene.name))
    return sorted(scenes, key=lambda scene: -gaps.get(scene.name, 0.0))


def _hash(*values: object) -> bytes:
    """Random bytes that, unlike a generator's, no version of any library can change."""
    return hashlib.sha256(msgspec.json.encode(values)).digest()


def disagreements(rig: Rig, scenes: Sequence[Any]) -> dict[str, float]:
    """The total variation distance between the two beliefs, averaged over a scene's decisions."""
    task, models = get_task(rig.task), {model.label: model for model in rig.models}
    episodes = [task.episode(scene, rig.protocol.condition).observations for scene in scenes]

    def beliefs(model: ModelSettings) -> list[Floats]:
        with open_agent(model, rig.task) as agent:
            runs = (run_episode(agent, episode, rig.stimuli.seed) for episode in episodes)
            return [np.array([decision.belief for decision in run]) for run in runs]

    first, second = (beliefs(models[name]) for name in rig.stimuli.adaptive)
    return {
        scene.name: float(np.abs(p - q).sum(axis=1).mean() / 2)
        for scene, p, q in zip(scenes, first, second, strict=True)
    }
