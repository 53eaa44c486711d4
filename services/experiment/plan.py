"""Which scenes a participant gets, and in what order."""

import hashlib
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import msgspec

from caromlab.envs.errors import InputError
from caromlab.envs.scene_files import load_scenes
from caromlab.envs.shapes import draw
from caromlab.envs.task import Scene, Task, get_task
from caromlab.services.experiment.adaptive import disagreements
from caromlab.services.experiment.display import place
from caromlab.services.rig.settings import MAX_TRIALS, Rig
from caromlab.services.tasks.adapter import get_adapter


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


class Plan(NamedTuple):
    practice: list[Planned]
    trials: list[Planned]
    digest: str
    """Equal for equal scenes in an equal order, with equal swaps."""


def make_plan(rig: Rig, participant: str) -> Plan:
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

    def planned(position: int, scene: Scene) -> Planned:
        heads = _hash(stimuli.seed, participant, "swap", position, scene.name)[0] % 2 == 1
        swapped = rig.protocol.swap_colours and heads
        return Planned(position, scene, swapped, gaps.get(scene.name, math.nan))

    first, rest = [planned(0, s) for s in practice], [planned(n, s) for n, s in enumerate(order, 1)]
    content = [(p.key, p.swapped, task.to_document(p.scene)) for p in first + rest]
    return Plan(first, rest, _hash(content).hex())


def _load(rig: Rig, task: Task[Any]) -> tuple[list[Any], list[Any]]:
    stimuli, adapter = rig.stimuli, get_adapter(rig.task)
    if stimuli.scenes:
        scenes = load_scenes(stimuli.scenes, task)[1]
    elif stimuli.generate:
        scenes = task.generate(stimuli.trials, stimuli.seed)
    else:
        scenes = adapter.test_scenes()
    if stimuli.practice is None:
        return adapter.practice_scenes(), scenes
    return load_scenes(stimuli.practice, task)[1] if stimuli.practice else [], scenes


def _ordered(scenes: Sequence[Any], rig: Rig, salt: object, gaps: Mapping[str, float]) -> list[Any]:
    if rig.stimuli.shuffle:
        scenes = sorted(scenes, key=lambda scene: _hash(rig.stimuli.seed, salt, scene.name))
    return sorted(scenes, key=lambda scene: -gaps.get(scene.name, 0.0))


def _hash(*values: object) -> bytes:
    """Random bytes that, unlike a generator's, no version of any library can change."""
    return hashlib.sha256(msgspec.json.encode(values)).digest()
