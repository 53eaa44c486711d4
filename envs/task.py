"""The interface that a task implements, and the functions that find an installed task."""

import contextlib
import functools
import io
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeVar

import msgspec
import numpy as np

from caromlab.envs.arrays import Bools, Floats, Image, Observation
from caromlab.envs.checks import plain
from caromlab.envs.errors import InputError, naming
from caromlab.envs.graphics.picture import Picture
from caromlab.envs.labels import Labels, LabelValue, check_labels, label_text
from caromlab.envs.plugins import load_plugin, plugins, suggest
from caromlab.envs.responses.base import Action, ResponseType

Document = dict[str, Any]

_GROUP = "caromlab.tasks"
_NOTEBOOK_PX = 360


class _Labelled(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """`labels` is given by keyword, so that the fields of a subclass can follow `name`."""

    labels: Labels = {}


class BaseScene(_Labelled, frozen=True):
    """The base class of a task's scenes. A scene is immutable, and a notebook shows its picture.

    The fields that a subclass adds are what its scene files hold.

    Attributes
    ----------
    name
        The scene's name in results. A scene that is loaded from a file is named after the file.
    labels
        Names and values of your own. They become columns of the trials on this scene, and do not
        change what is shown.

    Examples
    --------
    >>> class Ramp(cl.BaseScene, frozen=True):
    ...     slope: float
    >>> Ramp("steep", slope=0.8)
    Ramp(name='steep', slope=0.8)
    >>> Ramp("steep", slope=0.8).with_labels({"set": "pilot"}).labels
    {'set': 'pilot'}
    """

    name: str

    def with_labels(self, labels: Mapping[str, LabelValue]) -> Self:
        """Return a copy of the scene with these labels added."""
        return msgspec.structs.replace(self, labels=self.labels | check_labels(labels))

    def __hash__(self) -> int:
        return hash(tuple(getattr(self, key) for key in self.__struct_fields__ if key != "labels"))

    def __repr__(self) -> str:
        shown = [(k, v) for k, v in msgspec.structs.asdict(self).items() if k != "labels" or v]
        fields = ", ".join(f"{k}={_briefly(v)}" for k, v in shown)
        return f"{type(self).__name__}({fields})"

    def _repr_png_(self) -> bytes:
        import PIL.Image

        from caromlab.envs.canvas import Canvas

        picture, file = task_of(self).draw(self), io.BytesIO()
        PIL.Image.fromarray(Canvas(picture, _NOTEBOOK_PX).frame(picture.ball_at)).save(file, "PNG")
        return file.getvalue()


S = TypeVar("S", bound=BaseScene)


class Episode(NamedTuple):
    """The observations that an agent gets of one scene, and the correct answer.

    Attributes
    ----------
    observations
        A row of float32 numbers for each decision. The rows must not reveal the answer.
    time_s
        The time of each decision, in seconds from the onset of the scene.
    answer
        The correct action. Agents do not see it.

    Examples
    --------
    >>> task = cl.get_task("plinko")
    >>> task.episode(task.generate(1, seed=0)[0]).observations.shape
    (1, 21)
    """

    observations: Observation
    time_s: Floats
    answer: Action

    def first(self, decisions: int) -> "Episode":
        """Return the episode cut short after this many decisions."""
        return Episode(self.observations[:decisions], self.time_s[:decisions], self.answer)


class ColourSwap(NamedTuple):
    """Exchanges the colours of two answers, so that always pressing one key gains nothing."""

    scene: Callable[[Any], Any]
    """Gives the scene with its colours exchanged. It is its own inverse."""
    pair: tuple[str, str]
    """The two outcomes that are exchanged."""

    def outcome(self, name: Any) -> Any:
        """Return the outcome after the swap. Any other value is returned unchanged."""
        first, second = self.pair
        return second if name == first else first if name == second else name


class Variation(NamedTuple):
    """A setting of a scene that can be varied, for matched sets and for the blocks of a study.

    A changed scene should share one of its `Task.traits` with the original. Cross-validation then
    keeps the two in the same fold.

    Attributes
    ----------
    kind
        The type of the setting's value, such as `float` or `bool`.
    apply
        A function that takes a scene and a value, and returns the changed scene.
    options
        Options for `Task.generate` that produce scenes which can be changed in this way.

    Examples
    --------
    >>> cl.get_task("bumper").variations["speed"].kind
    <class 'float'>
    """

    kind: type
    apply: Callable[[Any, Any], Any]
    options: Mapping[str, Any] = {}


class Task(ABC, Generic[S]):
    """The definition of a task: its scenes, what an agent sees of them, and how they are answered.

    `get_task` returns an installed task. To add one, write a subclass that sets `name`, `title`,
    `env_id`, `response` and `scene_type`, and defines `generate`, `episode` and `draw`. Then
    register an instance in the entry-point group `caromlab.tasks`.

    Examples
    --------
    >>> task = cl.get_task("bumper")
    >>> task.response, len(task.generate(3, seed=0))
    (HeldKeys(['red', 'green']), 3)
    """

    name: ClassVar[str]
    """The name that commands, files and entry points use."""
    title: ClassVar[str]
    """The name that people see."""
    env_id: ClassVar[str]
    """The id of the task's Gymnasium environment."""
    other_env_ids: ClassVar[tuple[str, ...]] = ()
    response: ClassVar[ResponseType]
    """How the task is answered: a `Choice`, `HeldKeys`, `Point` or `Rating`."""
    conditions: ClassVar[tuple[str, ...]] = ()
    """The ways in which a scene can be presented. The first is the default."""
    questions: ClassVar[tuple[str, ...]] = ()
    """Set this to `conditions` if each has its own correct answer. They are then never pooled."""
    history: ClassVar[tuple[int, float | None]] = (1, None)
    """The default number of vision frames, and the seconds between them (None spreads them out)."""
    ball_names: ClassVar[tuple[str, ...]] = ("ball",)
    """The names of the balls of `ball_states`, for exported tables."""
    swap: ClassVar[ColourSwap | None] = None
    variations: ClassVar[Mapping[str, Variation]] = {}
    """The settings that `vary` accepts."""
    difficulties: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    """For each level of difficulty, the options of `generate` that produce it."""
    ood: ClassVar[Mapping[str, Any]] = {}
    """The options of `generate` for the out-of-distribution split."""

    @property
    @abstractmethod
    def scene_type(self) -> type[S]:
        """A subclass of `BaseScene` that no other task uses."""

    @abstractmethod
    def generate(self, n: int, seed: int = 0, first: int = 0, **options: Any) -> list[S]:
        """Return `n` scenes from number `first` on. A scene must not depend on `n` or `first`."""

    @abstractmethod
    def episode(self, scene: S, condition: str = "") -> Episode:
        """Return what an agent sees of a scene. `condition` is one of `conditions`, or empty."""

    @abstractmethod
    def draw(self, scene: S, *, path: bool = False) -> Picture:
        """Return a picture of the scene at its start. `path` adds the ball's true path."""

    def stimulus(self, scene: S, condition: str = "") -> Picture:
        """Return the picture that a participant sees at the onset."""
        return self.draw(scene)

    def default_scenes(self) -> list[S]:
        """Return the stimuli that an experiment shows by default."""
        return self.generate(100)

    def vary(self, scene: S, /, **settings: Any) -> S:
        """Return the scene with some of `variations` changed, and labelled with their values."""
        checked = self.check_variations(settings)
        for key, value in checked.items():
            with naming(f"{scene.name} with {key} = {label_text(value)}"):
                scene = self.variations[key].apply(scene, value)
        return scene.with_labels(checked)

    def check_variations(self, settings: Mapping[str, Any]) -> Labels:
        """Check settings for `vary`, and convert text such as "2" or "off" to its type."""
        checked: Labels = {}
        for key, value in plain(settings).items():
            if key not in self.variations:
                known = " and ".join(self.variations) or "nothing"
                raise InputError(f"the task {self.name} cannot vary {key!r}; it can vary {known}")
            try:
                value = {"on": True, "off": False}.get(str(value).lower(), value)
                checked[key] = msgspec.convert(value, self.variations[key].kind, strict=False)
            except msgspec.ValidationError as error:
                raise InputError(f"{key} cannot be {settings[key]!r:.40}: {error}") from None
        return checked

    def from_document(self, body: Document, name: str) -> S:
        """Make a scene from the contents of a scene file, without its header and labels."""
        return msgspec.convert(body | {"name": name}, self.scene_type, strict=False)

    def to_document(self, scene: S) -> Document:
        """Return the contents of a scene's file, without its header and labels."""
        document: Document = msgspec.to_builtins(scene, enc_hook=lambda number: number.item())
        return {key: value for key, value in document.items() if key not in ("name", "labels")}

    @property
    def scene_keys(self) -> set[str]:
        """The keys of a scene file. They tell a scene with a broken header from other JSON."""
        return set(self.scene_type.__struct_fields__) - {"name", "labels", "width", "height"}

    def recognises(self, document: Document) -> bool:
        """Return whether a JSON document is a scene in a published format of this task."""
        return False

    def import_scene(self, document: Document, name: str) -> S:
        """Make a scene from a document that the task `recognises`."""
        raise NotImplementedError

    def true_path(self, scene: S, engine: str) -> Mapping[str, Any]:
        """Return the columns that `caromlab simulate` writes for a scene. One must be `x`."""
        raise InputError(f"the task {self.name} has no true paths to write")

    def true_paths(self, scenes: Sequence[S], engine: str) -> dict[str, Any]:
        """Return the columns of `true_path` for many scenes, after the column `scene`."""
        paths = [self.true_path(scene, engine) for scene in scenes]
        names = [scene.name for scene, path in zip(scenes, paths, strict=True) for _ in path["x"]]
        return {"scene": names} | {k: np.concatenate([it[k] for it in paths]) for k in paths[0]}

    def unseen_path(self, scene: S) -> Mapping[str, Any]:
        """For a still scene, return `time_s`, `x` and `y` of the path that the task asks about."""
        return self.true_path(scene, "compiled")

    def ball_states(self, scene: S, times_s: Floats) -> Floats | None:
        """Return the balls' true x, y, vx and vy at these times, or None if no ball moves.

        Each ball has four columns, which are NaN while it is absent. A hidden ball is included. The
        first ball is the one that the live `ball` messages describe.
        """
        return None

    def ball_hidden(self, scene: S, times_s: Floats) -> Bools:
        """Return whether the moving ball is wholly covered at each of these times."""
        return np.zeros(len(times_s), bool)

    def last_frame_s(self, scene: S) -> float:
        """Return the time of the last picture that a participant sees of a scene."""
        return float(self.episode(scene).time_s[-1])

    def camera(self, count: int, width: int) -> Callable[[Observation, Any], Image]:
        """Return a function that paints pixels from `count` observations of `width` numbers."""
        raise InputError(f"the task {self.name} has no pixel observations")

    def traits(self, scene: S) -> Sequence[Hashable]:
        """Return values that identify related scenes. Scenes that share one share a fold."""
        return ()

    def known_condition(self, condition: str) -> str:
        """Return the one of `conditions` that a trial's condition starts with, or else nothing."""
        name = condition.partition("+")[0]
        return name if name in self.conditions else ""

    def swapped_outcomes(self) -> list[int]:
        """Return the index that each outcome gets when the colours are swapped."""
        outcomes = self.response.outcomes
        swapped = map(self.swap.outcome, outcomes) if self.swap else outcomes
        return [outcomes.index(name) for name in swapped]

    def __repr__(self) -> str:
        return f"<task {self.name}: {self.response!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return get_task, (self.name,)  # So that a task is one object, in every process.


def task_names() -> tuple[str, ...]:
    """List the installed tasks.

    Returns
    -------
    tuple of str
        The tasks' names. The first is the one that commands use by default.

    Examples
    --------
    >>> "plinko" in cl.task_names()
    True
    """
    return tuple({**plugins("caromlab.default_task"), **plugins(_GROUP)})


def get_task(name: str) -> Task[Any]:
    """Return an installed task by its name.

    Parameters
    ----------
    name
        One of `task_names()`.

    Returns
    -------
    Task
        The task, which generates scenes, draws them and gives their observations.

    Examples
    --------
    >>> cl.get_task("plinko").env_id
    'caromlab/Plinko-v0'
    """
    if name not in task_names():
        raise InputError(f"there is no task {name!r}; {suggest(str(name), task_names())}")
    return _load(name)


@functools.cache
def _load(name: str) -> Task[Any]:
    task: Task[Any] = load_plugin(_GROUP, name, Task)  # type: ignore[type-abstract]
    if task.name != name:
        raise InputError(f"the entry point {name} leads to a task that is called {task.name}")
    return task


def tasks() -> Iterator[Task[Any]]:
    """Yield each installed task. A task whose plug-in fails to load is skipped."""
    for name in task_names():
        with contextlib.suppress(InputError):
            yield get_task(name)


def task_of(scene: object) -> Task[Any]:
    """The task that a scene belongs to."""
    for task in tasks():
        if isinstance(scene, task.scene_type):
            return task
    raise InputError(f"not a scene of any installed task: {scene!r:.60}")


def task_of_env(env_id: str) -> Task[Any]:
    """The task that an environment plays."""
    for task in tasks():
        if env_id in (task.env_id, *task.other_env_ids):
            return task
    raise InputError(f"no installed task has the environment {env_id!r}")


def _briefly(value: object) -> str:
    if isinstance(value, float | np.floating):
        return f"{value:.6g}"
    if len(text := repr(value)) <= 30:
        return text
    return f"<{len(value)} items>" if isinstance(value, tuple) else f"<{type(value).__name__}>"
