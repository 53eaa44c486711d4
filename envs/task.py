"""What a task offers to the code that serves every task."""

import importlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from caromlab.envs.arrays import Floats, Observation
from caromlab.envs.errors import InputError

TASK_NAMES = ("plinko", "bumper")

Document = dict[str, Any]


class Scene(Protocol):
    """A frozen, validated stimulus."""

    @property
    def name(self) -> str: ...


S = TypeVar("S", bound=Scene)


class Episode(NamedTuple):
    """All that an agent sees of one scene, in order, and the answer that it does not see."""

    observations: Observation
    """One row for each decision: exactly what the task's environment shows before that step."""
    time_s: Floats
    """The time that each row's decision is scored at."""
    answer: int
    """The correct action."""


@dataclass(frozen=True)
class Task(Generic[S]):
    """One task. `caromlab.envs.<name>.task` defines it as `TASK`."""

    name: str
    env_id: str
    actions: tuple[str, ...]
    """What people call each action, by index."""
    recognises: Callable[[Document], bool]
    """Whether a document is in a published format of this task."""
    import_scene: Callable[[Document, str], S]
    """Read a document in a published format, given the scene's name."""
    from_document: Callable[[Document, str], S]
    """Read the body of a document in our format, given the scene's name."""
    to_document: Callable[[S], Document]
    generate: Callable[..., list[S]]
    """`generate(n, seed, **options)`."""
    default_scenes: Callable[[], list[S]]
    true_path: Callable[[S, str], Mapping[str, Sequence[Any] | Floats]]
    """The columns that `caromlab simulate` writes after `scene`, given the engine's name."""
    episode: Callable[[S], Episode]
    scene_keys: frozenset[str] = frozenset()
    """Keys of the body in our format. They tell a scene with a broken header from other JSON."""

    def __reduce__(self) -> tuple[Any, ...]:
        return get_task, (self.name,)  # So that a task is one object, in every process.


def get_task(name: str) -> Task[Any]:
    """Look a task up by name."""
    if name not in TASK_NAMES:
        raise InputError(f"there is no task {name!r}; choose {' or '.join(TASK_NAMES)}")
    task: Task[Any] = importlib.import_module(f"caromlab.envs.{name}.task").TASK
    return task
