"""A scale that is set with the mouse, for a task's ratings and for questions."""

import math
from typing import NamedTuple

import numpy as np

from caromlab.envs.graphics.picture import XY
from caromlab.services.live.screen.display import Drag, Press, Slider


class Scale(NamedTuple):
    """A slider on the screen, and the values that its ends stand for."""

    slider: Slider
    ends: tuple[float, float]
    screen_height_px: float
    reach: float = 0.03
    """How near a click must be, as a share of the screen's height."""

    def at_px(self, value: float) -> XY:
        return float(np.interp(value, self.ends, self.slider[:2])), self.slider.y_px

    def value_at(self, event: Press | Drag) -> float:
        return float(np.interp(event.x_px, self.slider[:2], self.ends))

    def is_held(self, event: Press | Drag, was_held: bool) -> bool:
        """Whether the mouse has the handle: from a press near the slider until the next press."""
        if isinstance(event, Drag):
            return was_held
        return (
            math.dist(event, self.at_px(self.value_at(event))) <= self.reach * self.screen_height_px
        )
