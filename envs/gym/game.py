"""The rules and state behind an environment.

A game plays many episodes at once, each in a *slot*. A vector environment has one slot for each of
its environments, and a single environment has one slot.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal

import msgspec
import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from caromlab.envs import pixels, splits
from caromlab.envs.arrays import Bools, Floats, Image, Ints, Observation
from caromlab.envs.checks import as_list, convert
from caromlab.envs.draws import bits
from caromlab.envs.engine.jit import kernel
from caromlab.envs.errors import InputError
from caromlab.envs.graphics.picture import XY, Picture
from caromlab.envs.responses.base import ResponseType
from caromlab.envs.scene_files import load_scenes
from caromlab.envs.task import Task
from caromlab.envs.vision import SceneVision, Sight

Slots = NDArray[Any]

_SLOT: list[Any] = [
    ("stream", np.uint64),  # From the seed; with `episodes` it gives each episode's `key`.
    ("episodes", np.int64),
    ("key", np.uint64),
    ("scene", np.int64),  # The place in a fixed set, or the number in an endless series.
]
_SCENE_DRAW, OWN_DRAW = range(2)


class GameSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The arguments that all environments take. `SceneEnv` describes them."""

    scenes: Any = None
    split: str = "train"
    difficulty: str | None = None
    layout: dict[str, Any] | None = None
    obs_type: Literal["state", "pixels", "vision"] = "state"
    size: int | None = None
    history: int | None = None
    interval_s: float | None = None


class _Frozen(tuple[Any, ...]):
    """Scenes never change, so the copies that a tree search makes can share them."""

    def __deepcopy__(self, memo: object) -> "_Frozen":
        return self


class _Visions(dict[int, SceneVision]):
    """The scene of each slot, ready to be painted. A copy draws them again when it needs them."""

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return _Visions, ()


class Game(ABC):
    """The rules of one environment id, and the state of each slot."""

    task: Task[Any]
    settings_type: ClassVar[type[GameSettings]]
    frame_px: ClassVar[tuple[int, int]] = (640, 640)
    """The width and height of what `render` gives."""
    ends_unchanged: ClassVar[bool] = False
    """Whether the step that ends an episode always leaves the observation as it was."""
    slot_fields: ClassVar[list[Any]] = []
    """What a slot holds besides the common fields."""
    results: ClassVar[tuple[str, ...]] = ("answer", "scene")
    """The fields of a slot that `info` reveals when its episode ends."""

    def __init__(self, count: int, arguments: Mapping[str, Any]) -> None:
        self.settings: Any = convert(arguments, self.settings_type, type(self).__name__)
        asked = self.settings
        self.split = splits.Split(self.task.name, asked.split, asked.difficulty, asked.layout)
        self.scenes = _Frozen(self._fixed_scenes())
        self.action_space = self.response.space()
        answer = "answer", self.action_space.dtype, self.action_space.shape
        fields = np.dtype([*_SLOT, answer, *self.slot_fields], align=True)
        self.slots: Slots = np.zeros(count, (np.record, fields))
        self.ended: Bools = np.ones(count, bool)
        low, high = self._prepare()
        self.rows: Observation = np.zeros((count, len(low)), np.float32)
        """Each slot's state observation."""
        self.observation_space: spaces.Box[Any] = spaces.Box(low, high)
        self._camera = None
        if asked.obs_type == "pixels":
            self.observation_space = spaces.Box(0, 255, pixels.SHAPE, np.uint8)
            self._camera = self.task.camera(*self.rows.shape)
        self._sight, self._visions = self._choose_sight(), _Visions()
        if self._sight:
            self.observation_space = spaces.Box(0, 255, self._sight.shape, np.uint8)

    @property
    def response(self) -> ResponseType:
        """What the actions are."""
        return self.task.response

    @abstractmethod
    def _prepare(self) -> tuple[Observation, Observation]:
        """Make what `_load` needs, and return the bounds of the state observation."""

    @abstractmethod
    def _load(self, places: Ints) -> None:
        """Set these slots, and their rows, to the start of their scenes."""

    @abstractmethod
    def play(self, actions: NDArray[Any], rewards: Floats) -> None:
        """Take a valid action in each slot that has not ended, and write every slot's reward."""

    @abstractmethod
    def show(self, place: int) -> tuple[Picture, XY | None]:
        """A slot's picture, and where its ball is."""

    def steps_taken(self, place: int) -> int:
        """How far a slot's episode has got, if its picture changes from step to step."""
        return 0

    def scene(self, place: int) -> Any:
        """The scene in a slot, as it is shown."""
        number = int(self.slots["scene"][place])
        return self.scenes[number] if self.scenes else self.split.scenes(1, number)[0]

    def seed(self, place: int, generator: np.random.Generator) -> None:
        slot = self.slots[place]
        slot["stream"], slot["episodes"] = generator.integers(2**63), 0

    def start(self, places: Ints, scenes: ArrayLike | None = None) -> None:
        """Begin an episode in these slots, on scenes that are drawn at random unless given."""
        chosen = None if scenes is None else self._numbers(scenes, len(places))
        _deal(self.slots, self.ended, places, len(self.scenes) or splits.LENGTH)
        if chosen is not None:
            self.slots["scene"][places] = chosen
        self._load(places)
        for place in places.tolist() if self._visions else ():
            self._visions.pop(place, None)

    def observe(self, places: Ints | None = None) -> NDArray[Any]:
        """A new array of the observations of these slots, or of all."""
        if self._sight is not None:
            return self._see(
                self._sight, range(len(self.rows)) if places is None else places.tolist()
            )
        if self._camera is not None:
            return self._camera(self.rows, np.arange(len(self.rows)) if places is None else places)
        return self.rows.copy() if places is None else self.rows.take(places, axis=0)

    def _choose_sight(self) -> Sight | None:
        asked = {key: getattr(self.settings, key) for key in Sight._fields}
        if self.settings.obs_type == "vision":
            return Sight.of(self.task, **asked)
        if any(value is not None for value in asked.values()):
            raise InputError('size, history and interval_s apply only to obs_type="vision"')
        return None

    def _see(self, sight: Sight, places: Sequence[int]) -> Image:
        images = np.empty((len(places), *sight.shape), np.uint8)
        for place, image in zip(places, images, strict=True):
            if place not in self._visions:
                condition = getattr(self.settings, "condition", "")
                self._visions[place] = SceneVision(self.scene(place), condition, *sight)
            self._visions[place].paint(self.steps_taken(place), image)
        return images

    def _numbers(self, scenes: ArrayLike, count: int) -> list[int]:
        given = np.array(scenes, dtype=object)
        if given.shape not in ((), (count,)):
            raise InputError(f"give one scene, or one for each of the {count} episodes that start")
        return [self._number(scene) for scene in given.flat]

    def _number(self, scene: object) -> int:
        if isinstance(scene, str):
            for number, each in enumerate(self.scenes):
                if each.name == scene:
                    return number
            raise InputError(f"this environment has no fixed scene named {scene!r}")
        count = len(self.scenes) or splits.LENGTH
        if not isinstance(scene, int | np.integer) or not 0 <= scene < count:
            raise InputError(f"a scene is a name, or a number from 0 to {count - 1}; not {scene!r}")
        return int(scene)

    def _fixed_scenes(self) -> list[Any]:
        """The fixed set, which is empty if generation is endless."""
        asked, scenes = self.settings, self.settings.scenes
        if scenes is None:
            return []
        if type(scenes) is int:
            return self.split.scenes(scenes)
        if asked.split != "train" or asked.difficulty or asked.layout:
            raise InputError("split, difficulty and layout apply only to generated scenes")
        if isinstance(scenes, str) and scenes == "default":
            return self.task.default_scenes()
        given = as_list(scenes)
        if all(isinstance(each, str | os.PathLike) for each in given):
            return load_scenes(given, self.task)[1]
        if not all(isinstance(each, self.task.scene_type) for each in given):
            raise InputError(
                f"scenes is a count, 'default', paths or {self.task.scene_type.__name__} values"
            )
        return given


def check_reset_options(options: Mapping[str, Any] | None, *known: str) -> Mapping[str, Any]:
    """Refuse an option that would otherwise be ignored."""
    for key in options or ():
        if key not in known:
            raise InputError(f"reset has no option {key!r}; choose {', '.join(known)}")
    return options or {}


@kernel
def _deal(slots: Slots, ended: Bools, places: Ints, scene_count: int) -> None:
    """Scenes are drawn independently, so that no episode says anything about the next."""
    for place in places:
        slot = slots[place]
        slot.key = bits(slot.stream, slot.episodes)
        slot.scene = bits(slot.key, _SCENE_DRAW) % np.uint64(scene_count)
        slot.episodes += 1
        ended[place] = False
