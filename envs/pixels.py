"""Pixel observations. They are painted from state observations, so they can show nothing more."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import ArrayLike

from caromlab.envs.arrays import Image, Ints, Observation
from caromlab.envs.errors import InputError
from caromlab.envs.task import get_task

SIDE_PX = 84
SHAPE = (SIDE_PX, SIDE_PX, 3)


class PixelCamera(ABC):
    """Paints pixel observations for `count` environments, from states of `width` numbers."""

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
    """Turn each row of state observations into the picture that `obs_type="pixels"` gives."""
    rows = np.array(observations, np.float32, order="C")
    if rows.ndim != 2 or not np.isfinite(rows).all():
        raise InputError("state observations are a matrix of finite numbers, one row for each")
    return get_task(task_name).camera(*rows.shape)(rows, np.arange(len(rows)))
