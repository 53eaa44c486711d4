"""Vision observations: the last frames that a participant has seen at each decision."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np

from caromlab.envs.arrays import Floats, Image
from caromlab.envs.checks import check_whole
from caromlab.envs.errors import InputError
from caromlab.envs.footage import Footage
from caromlab.envs.task import Task, task_of

DEFAULT_SIZE_PX = 224
_SIZES_PX, _MAX_HISTORY, _MAX_BYTES = (32, 4096), 1000, 2**30


class Sight(NamedTuple):
    """The checked settings of a vision observation, as `vision_frames` describes them."""

    size: int
    history: int
    interval_s: float | None

    @classmethod
    def of(
        cls,
        task: Task[Any],
        size: int | None = None,
        history: int | None = None,
        interval_s: float | None = None,
    ) -> Self:
        """Check the settings that are given, and take the task's defaults for the others."""
        size = check_whole("size", DEFAULT_SIZE_PX if size is None else size, *_SIZES_PX)
        frames = check_whole(
            "history", task.history[0] if history is None else history, 1, _MAX_HISTORY
        )
        if 3 * frames * size**2 > _MAX_BYTES:
            raise InputError(f"{frames} frames of size {size} are over 1 GB; ask for less")
        if interval_s is None:
            return cls(size, frames, task.history[1])
        if not isinstance(interval_s, int | float | np.number) or not 0 < interval_s < np.inf:
            raise InputError(f"interval_s is a number of seconds above 0, not {interval_s!r}")
        return cls(size, frames, float(interval_s))

    @property
    def shape(self) -> tuple[int, int, int, int]:
        return self.history, self.size, self.size, 3

    def times_s(self, now_s: Floats) -> Floats:
        """Return the times of the frames at each moment. None is before the onset."""
        if self.interval_s is None:
            return np.outer(now_s, np.linspace(1, 0, self.history)[::-1])
        ago_s = self.interval_s * np.arange(self.history)[::-1]
        return np.maximum(np.round(now_s[:, None] - ago_s, 9), 0)


class SceneVision:
    """The vision observations of one scene, by decision. Each is painted when it is asked for."""

    def __init__(
        self,
        scene: Any,
        condition: str = "",
        size: int | None = None,
        history: int | None = None,
        interval_s: float | None = None,
    ) -> None:
        task = task_of(scene)
        self.sight = Sight.of(task, size, history, interval_s)
        self._footage = Footage(scene, condition, self.sight.size, self.sight.size)
        self.times_s = self.sight.times_s(seen_until_s(scene, condition))
        """The times of each decision's frames. A last row is for the end of the episode."""
        self._motion = self._footage.motion(self.times_s.ravel())

    def __len__(self) -> int:
        return len(self.times_s) - 1

    def __getitem__(self, decision: int) -> Image:
        return self.paint(range(len(self))[decision], np.empty(self.sight.shape, np.uint8))

    def paint(self, step: int, out: Image) -> Image:
        """Write the observation that follows this many steps."""
        for index, image in enumerate(out, step * len(out)):
            self._footage.frame(self._motion, index, image)
        return out


def seen_until_s(scene: Any, condition: str = "") -> Floats:
    """Return the time of the newest frame at each decision, and at the episode's end.

    In a series of decisions, each is based on the frames up to the decision before it. A single
    decision is based on everything that is shown.
    """
    task = task_of(scene)
    read_s = task.episode(scene, condition).time_s
    seen_s: Floats = np.r_[0.0 if len(read_s) > 1 else read_s, read_s]
    return np.minimum(seen_s, task.last_frame_s(scene))


def vision_frames(
    scene: Any,
    decisions: Iterable[int] | None = None,
    condition: str = "",
    *,
    size: int | None = None,
    history: int | None = None,
    interval_s: float | None = None,
) -> Image:
    """Paint the frames that a participant has seen of a scene at each decision.

    These are the observations of an environment with `obs_type="vision"`.

    Parameters
    ----------
    scene
        A scene of any task.
    decisions
        The steps of the scene's episode to paint, counted from 0. The default is all steps.
    condition
        One of the task's conditions.
    size
        The side of each square frame in pixels, by default 224. The scene keeps its proportions.
    history
        The number of frames for each decision. The default is 1 for Plinko, 4 for the bumper table
        and 20 for the collision task.
    interval_s
        The seconds between frames. By default, this is 0.1 for the bumper table, and the frames of
        a collision are spread over the whole clip.

    Returns
    -------
    numpy.ndarray
        Bytes with the axes (decision, frame, row, column, RGB). The oldest frame comes first.

    Examples
    --------
    >>> table = cl.get_task("bumper").generate(1, seed=0)[0]
    >>> cl.vision_frames(table, [0, 10], size=256).shape
    (2, 4, 256, 256, 3)
    """
    vision = SceneVision(scene, condition, size, history, interval_s)
    steps = list(range(len(vision)) if decisions is None else decisions)
    images = np.empty((len(steps), *vision.sight.shape), np.uint8)
    for step, image in zip(steps, images, strict=True):
        vision.paint(check_whole("a decision", step, 0, len(vision) - 1), image)
    return images
