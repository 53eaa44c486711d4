"""What a task is, and how one is found by its name, its scenes or its environment."""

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
    """The base of a task's scenes: frozen, validated values that draw themselves in a notebook.

    The fields that a subclass adds are what its scene files hold.

    Parameters
    ----------
    name
        What tables call the scene. In a file, this is the file's name.
    labels
        Names and values of your own, which become columns of the trials on this scene. They
        change nothing that is shown or simulated.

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
        """The same scene with these labels added to its own."""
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
    """All that an agent sees of one scene, in order, and the answer that it does not see.

    Parameters
    ----------
    observations
        A row of float32 numbers for each decision: what the environment shows before that step.
    time_s
        The time from the onset at which each decision is read.
    answer
        The correct action.

    Examples
    --------
    >>> task = cl.get_task("plinko")
    >>> task.episode(task.generate(1, seed=0)[0]).observations.shape
    (1, 21)
    """

    observations: Observation
    time_s: Floats
    answer: Action


class ColourSwap(NamedTuple):
    """How two answers trade places, so that neither key pays by itself."""

    scene: Callable[[Any], Any]
    """Gives the scene with its colours exchanged. It is its own inverse."""
    pair: tuple[str, str]
    """The two outcomes that are exchanged."""

    def outcome(self, name: Any) -> Any:
        """What an outcome becomes. Any other value stays as it is."""
        first, second = self.pair
        return second if name == first else first if name == second else name


class Variation(NamedTuple):
    """One way in which a task can change a scene, for matched sets and for a study's blocks.

    A changed scene should keep one of its `Task.traits`, so that it stays in its original's fold.

    Parameters
    ----------
    kind
        The type of the setting's value, such as `float` or `bool`.
    apply
        Takes a scene and a value, and gives the changed scene.
    options
        The options of `Task.generate` that give scenes which can be changed in this way.

    Examples
    --------
    >>> cl.get_task("bumper").variations["speed"].kind
    <class 'float'>
    """

    kind: type
    apply: Callable[[Any, Any], Any]
    options: Mapping[str, Any] = {}


class Task(ABC, Generic[S]):
    """A kind of scene, what an agent sees of it, and how it is answered.

    A package offers a task by naming an instance in the entry-point group `caromlab.tasks`. A
    subclass sets `name`, `title`, `env_id`, `response` and `scene_type`, and defines `generate`,
    `episode` and `draw`. All else has a default.

    Examples
    --------
    >>> task = cl.get_task("bumper")
    >>> task.response, len(task.generate(3, seed=0))
    (HeldKeys(['red', 'green']), 3)
    """

    name: ClassVar[str]
    """The name of its entry points, which commands and files use."""
    title: ClassVar[str]
    env_id: ClassVar[str]
    other_env_ids: ClassVar[tuple[str, ...]] = ()
    response: ClassVar[ResponseType]
    conditions: ClassVar[tuple[str, ...]] = ()
    """The ways to present a scene that change what agents observe. The first is the default."""
    questions: ClassVar[tuple[str, ...]] = ()
    """All of `conditions`, if each asks something else about a scene and has its own answer.
    Analyses then take the questions side by side, and never pool them."""
    history: ClassVar[tuple[int, float | None]] = (1, None)
    """How many frames a vision observation has by default, and the seconds between them. With
    None they are spread evenly from the onset on."""
    ball_names: ClassVar[tuple[str, ...]] = ("ball",)
    """What tables call the balls of `ball_states`."""
    swap: ClassVar[ColourSwap | None] = None
    variations: ClassVar[Mapping[str, Variation]] = {}
    """The settings that `vary` takes."""
    difficulties: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    """For each level, the options of `generate` that give it."""
    ood: ClassVar[Mapping[str, Any]] = {}
    """The options of `generate` that take scenes out of the training distribution."""

    @property
    @abstractmethod
    def scene_type(self) -> type[S]:
        """A subclass of `BaseScene` that no other task uses."""

    @abstractmethod
    def generate(self, n: int, seed: int = 0, first: int = 0, **options: Any) -> list[S]:
        """Scenes number `first` to `first + n - 1` of the endless series that a seed stands for."""

    @abstractmethod
    def episode(self, scene: S, condition: str = "") -> Episode:
        """What an agent sees of a scene. `condition` is one of `conditions`, or empty."""

    @abstractmethod
    def draw(self, scene: S, *, path: bool = False) -> Picture:
        """The scene at its start. `path` adds the ball's true path."""

    def stimulus(self, scene: S, condition: str = "") -> Picture:
        """The scene as a participant sees it at the onset."""
        return self.draw(scene)

    def default_scenes(self) -> list[S]:
        """The stimuli of an experiment that names none."""
        return self.generate(100)

    def vary(self, scene: S, /, **settings: Any) -> S:
        """The scene with some of `variations` set. It keeps its name, and gets them as labels."""
        checked = self.check_variations(settings)
        for key, value in checked.items():
            with naming(f"{scene.name} with {key} = {label_text(value)}"):
                scene = self.variations[key].apply(scene, value)
        return scene.with_labels(checked)

    def check_variations(self, settings: Mapping[str, Any]) -> Labels:
        """Settings for `vary`, each as its own type. They may be text, such as "2" or "off"."""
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
        """Read and validate the body of a scene file in our format."""
        return msgspec.convert(body | {"name": name}, self.scene_type, strict=False)

    def to_document(self, scene: S) -> Document:
        """The inverse of `from_document`. Neither deals with the scene's labels."""
        document: Document = msgspec.to_builtins(scene, enc_hook=lambda number: number.item())
        return {key: value for key, value in document.items() if key not in ("name", "labels")}

    @property
    def scene_keys(self) -> set[str]:
        """Those of a file's body. They tell a scene with a broken header from other JSON."""
        return set(self.scene_type.__struct_fields__) - {"name", "labels", "width", "height"}

    def recognises(self, document: Document) -> bool:
        """Whether a document is in a published format of this task."""
        return False

    def import_scene(self, document: Document, name: str) -> S:
        """Read a document that the task `recognises`."""
        raise NotImplementedError

    def true_path(self, scene: S, engine: str) -> Mapping[str, Any]:
        """The columns that `caromlab simulate` writes after `scene`, with `x` among them."""
        raise InputError(f"the task {self.name} has no true paths to write")

    def true_paths(self, scenes: Sequence[S], engine: str) -> dict[str, Any]:
        """The column `scene`, then those of `true_path`, for many scenes."""
        paths = [self.true_path(scene, engine) for scene in scenes]
        names = [scene.name for scene, path in zip(scenes, paths, strict=True) for _ in path["x"]]
        return {"scene": names} | {k: np.concatenate([it[k] for it in paths]) for k in paths[0]}

    def unseen_path(self, scene: S) -> Mapping[str, Any]:
        """For a still scene, the `time_s`, `x` and `y` of the one path that the task asks about."""
        return self.true_path(scene, "compiled")

    def ball_states(self, scene: S, times_s: Floats) -> Floats | None:
        """The true x, y, vx and vy at these times, hidden or not. None if no ball moves.

        There are four columns for each ball, with NaN while it is absent. The ball that `ball`
        messages describe comes first.
        """
        return None

    def ball_hidden(self, scene: S, times_s: Floats) -> Bools:
        """Whether a moving ball is wholly covered at these times."""
        return np.zeros(len(times_s), bool)

    def last_frame_s(self, scene: S) -> float:
        """The time of the last picture that a participant sees of a scene."""
        return float(self.episode(scene).time_s[-1])

    def camera(self, count: int, width: int) -> Callable[[Observation, Any], Image]:
        """What paints pixel observations, for `count` state observations of `width` numbers."""
        raise InputError(f"the task {self.name} has no pixel observations")

    def traits(self, scene: S) -> Sequence[Hashable]:
        """Scenes that share a trait are variants of each other, and so share a fold."""
        return ()

    def known_condition(self, condition: str) -> str:
        """The one of `conditions` that a trial's condition starts with, or else empty."""
        name = condition.partition("+")[0]
        return name if name in self.conditions else ""

    def swapped_outcomes(self) -> list[int]:
        """For each outcome, the index of the one that it becomes when colours are swapped."""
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
        Their names, with caromlab's own first. Commands that are given no task take the first.

    Examples
    --------
    >>> "plinko" in cl.task_names()
    True
    """
    return tuple({**plugins("caromlab.default_task"), **plugins(_GROUP)})


def get_task(name: str) -> Task[Any]:
    """Look an installed task up.

    Parameters
    ----------
    name
        One of `task_names()`.

    Returns
    -------
    Task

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
    """Each task that loads. A broken plug-in stops only the work that names it."""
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
