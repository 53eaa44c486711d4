"""Pixel observations. They are painted from state observations, so they can show nothing more."""

import importlib
from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import ArrayLike

from caromlab.envs.arrays import Image, Ints, Observation
from caromlab.envs.errors import InputError
from caromlab.envs.jit import inline
from caromlab.envs.task import get_task

SIDE_PX = 84
SHAPE = (SIDE_PX, SIDE_PX, 3)


class Camera(ABC):
    """Paints the state observations of `count` slots, each `width` numbers long.

    `caromlab.envs.<name>.pixels` defines a task's as `TaskCamera`.
    """

    def __init__(self, count: int, width: int) -> None:
        if not self.takes(width):
            raise InputError(f"{width} numbers are not a state observation of this task")

    @abstractmethod
    def takes(self, width: int) -> bool: ...

    @abstractmethod
    def paint(self, rows: Observation, places: Ints, images: Image) -> None: ...

    def __call__(self, rows: Observation, places: Ints) -> Image:
        images = np.empty((len(places), *SHAPE), np.uint8)
        self.paint(rows, places, images)
        return images


def to_pixels(task_name: str, observations: ArrayLike) -> Image:
    """What a task's environment shows with `obs_type="pixels"`, for each row of its state."""
    rows = np.array(observations, np.float32, order="C")
    if rows.ndim != 2 or not np.isfinite(rows).all():
        raise InputError("state observations are a matrix of finite numbers, one row for each")
    module = importlib.import_module(f"caromlab.envs.{get_task(task_name).name}.pixels")
    camera: Camera = module.TaskCamera(*rows.shape)
    return camera(rows, np.arange(len(rows)))


@inline
def copy_image(source: Image, target: Image) -> None:
    """A flat loop, which is many times as fast as numba's assignment of a 3-D slice."""
    for index in range(target.size):
        target.flat[index] = source.flat[index]
