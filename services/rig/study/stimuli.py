"""Read a block's scenes, make its trials, and put them in order for one person."""

import contextlib
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from caromlab.envs.errors import InputError, count_of, listing, naming
from caromlab.envs.labels import Labels, label_text
from caromlab.envs.scene_files import load_scenes
from caromlab.envs.task import get_task
from caromlab.services.rig.procedure import get_procedure
from caromlab.services.rig.settings import MAX_TRIALS
from caromlab.services.rig.study.informative import population_for
from caromlab.services.rig.study.orders import digest, spread
from caromlab.services.rig.study.settings import NO_HOOK, BlockSettings, StudySettings
from caromlab.services.rig.study.steps import PlannedTrial

Ranking = Callable[[Sequence[Any]], Mapping[str, tuple[float, str]]]
"""A function that gives each scene's priority and the reason for it, by the scene's name."""

_PRACTICE_SEEDS = 2**33
"""Added to the seed of generated practice scenes, so that they differ from all other scenes."""


class Stimuli:
    """Reads the scenes of a study's blocks. Files that several blocks name are read only once."""

    def __init__(self, study: StudySettings) -> None:
        self.task, self._seed = get_task(study.task), study.seed
        self._varied = {key for part in (study, *study.groups, *study.blocks) for key in part.vary}
        self._read: dict[object, list[Any]] = {}

    def of(self, block: BlockSettings) -> list[Any]:
        if block.scenes:
            scenes = self.files(block.scenes)
        elif block.generate:
            scenes = self.task.generate(
                block.generate, self._seed + _PRACTICE_SEEDS * block.practice
            )
        else:
            count, built_in = get_procedure(self.task.name).practice_trials, self._built_in()
            if not (scenes := built_in[:count] if block.practice else built_in[count:]):
                raise InputError(f"{self.task.name} has no practice scenes; name some, or generate")
        return _matching(scenes, block.where)

    def files(self, paths: Sequence[str] | str) -> list[Any]:
        if paths not in self._read:
            self._read[paths] = load_scenes(paths, self.task)[1] if paths else []
        return self._read[paths]

    def vary(self, scene: Any, block: BlockSettings) -> Any:
        """Apply a block's variations to a scene.

        A scene that changes gets a new name, so that analyses do not confuse it with the original.
        """
        varied = self.task.vary(scene, **block.vary)
        if not _same_but_for_labels(varied, scene):
            ends = (f"{key}-{label_text(varied.labels[key])}" for key in sorted(block.vary))
            varied = replace(varied, name="_".join([scene.name, *ends]))
        for key in sorted(self._varied - varied.labels.keys()):
            varied = self._with_own_value(varied, key)
        # A block may have its own word for a setting, such as "fast".
        return varied.with_labels({k: v for k, v in block.labels.items() if k in self._varied})

    def _with_own_value(self, scene: Any, key: str) -> Any:
        """Label a scene with the value that leaves it as it is, such as a speed of 1."""
        for value in 1, 0:
            with contextlib.suppress(InputError):
                if _same_but_for_labels(labelled := self.task.vary(scene, **{key: value}), scene):
                    return labelled
        return scene

    def _built_in(self) -> list[Any]:
        if None not in self._read:
            self._read[None] = self.task.default_scenes()
        return self._read[None]


class Block(NamedTuple):
    """A block for one group, with the settings that it inherits from the group and the study."""

    settings: BlockSettings
    pool: list[PlannedTrial]
    catch: list[PlannedTrial]
    priority: Mapping[str, float]

    @property
    def length(self) -> int:
        """The greatest number of trials in the block, without catch trials."""
        settings = self.settings
        if settings.criterion:
            return settings.criterion.limit
        return settings.trials or len(self.pool) * settings.repeats

    def trials(self, seed: int, person: str) -> list[PlannedTrial]:
        """Return one person's trials in order. No scene is repeated before all have been shown."""
        salt = [person, self.settings.name] if self.settings.name else [person]
        trials = list(itertools.islice(self._rounds(seed, salt), self.length))
        catch = self._ordered(self.catch, seed, (*salt, "catch"))
        return spread(catch, trials, seed, salt, "catch")

    def _rounds(self, seed: int, salt: list[str]) -> Iterator[PlannedTrial]:
        for number in itertools.count():
            yield from self._ordered(self.pool, seed, (*salt, number))

    def _ordered(self, trials: list[PlannedTrial], seed: int, salt: object) -> list[PlannedTrial]:
        if self.settings.shuffle:
            trials = sorted(trials, key=lambda trial: digest(seed, salt, trial.scene.name))
        return sorted(trials, key=lambda trial: -self.priority.get(trial.scene.name, 0.0))


def make_block(settings: BlockSettings, stimuli: Stimuli, ranking: Ranking | None) -> Block:
    """Read and vary every scene now, so that none can fail in the middle of a session."""
    where = f"blocks.{settings.name}" if settings.name else "stimuli"
    with naming(f"{where}.scenes"):
        scenes = stimuli.of(settings)
    with naming(f"{where}.catch"):
        catch = stimuli.files(settings.catch)
    _check_length(settings, len(scenes), where)
    if settings.adaptive:
        with naming(f"{where}.adaptive"):
            population_for(stimuli.task.name, len(scenes))
    ranks = ranking(scenes) if ranking and not settings.practice else {}
    as_it_is = replace(settings, vary={})
    with naming(where):
        pool = [_trial(settings, stimuli.vary(s, settings)) for s in scenes]
        catches = [_trial(settings, stimuli.vary(s, as_it_is), catch=True) for s in catch]
    pool = [replace(t, note=ranks[t.scene.name][1]) for t in pool] if ranks else pool
    return Block(settings, pool, catches, {name: rank[0] for name, rank in ranks.items()})


def _same_but_for_labels(one: Any, other: Any) -> bool:
    return bool(one == replace(other, labels=one.labels))


def _trial(block: BlockSettings, scene: Any, **labels: bool) -> PlannedTrial:
    return PlannedTrial(
        scene,
        block.name,
        block.labels | labels,
        block.practice,
        block.condition,
        block.feedback,
        block.time_limit_s,
        "" if block.hook in (None, NO_HOOK) else block.hook,
        block.set,
        block.ask or (),
        block.swap_colours,
    )


def _matching(scenes: list[Any], wanted: Labels) -> list[Any]:
    for name, value in wanted.items():
        found = sorted({label_text(scene.labels[name]) for scene in scenes if name in scene.labels})
        text = label_text(value)
        scenes = [s for s in scenes if name in s.labels and label_text(s.labels[name]) == text]
        if not scenes:
            others = f"they have {listing(found)}" if found else "none has that label"
            raise InputError(f"no scene fits where.{name} = {text}; {others}")
    return scenes


def _check_length(block: BlockSettings, scenes: int, where: str) -> None:
    count = block.trials or scenes * block.repeats
    if count > scenes * block.repeats:
        raise InputError(
            f"{where}.trials is {count}, with only {count_of(scenes, 'scene')}; "
            f"raise {where}.repeats"
        )
    if count > MAX_TRIALS:
        raise InputError(f"{where}.repeats makes {count} trials, and the limit is {MAX_TRIALS}")
