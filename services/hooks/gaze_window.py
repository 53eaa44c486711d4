"""The hook `gaze-window`: the scene shows only around the gaze."""

from typing import Annotated

from msgspec import Meta

from caromlab.services.hooks.frame import HookFrame

_OUTLINE = (172, 179, 192)


class GazeWindow:
    """Show the scene only within `radius_deg` of the gaze.

    While no eye is seen, the window stays where it was for `hold_s`, and then closes. So a blink or
    a lost sample causes no flicker, and hiding the eye reveals nothing.
    """

    needs_gaze = True

    def __init__(
        self,
        radius_deg: Annotated[float, Meta(gt=0, le=45)] = 4.0,
        hold_s: Annotated[float, Meta(ge=0.05, le=10)] = 0.3,
    ) -> None:
        self.radius_deg, self.hold_s = radius_deg, hold_s

    def __call__(self, frame: HookFrame) -> None:
        gaze, (x0, y0, x1, y1) = frame.gaze, frame.bounds
        if gaze and gaze.age_s <= self.hold_s:
            frame.mask((gaze.x, gaze.y, gaze.radius(self.radius_deg)))
        else:
            frame.mask()
        frame.line([(x0, y0), (x1, y0), (x1, y1), (x0, y1), (x0, y0)], _OUTLINE)
        frame.log(window_open=bool(frame.overlay.mask))
