"""The trials that are answered with the mouse: by a click in the scene, or on a slider."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from caromlab.envs.arrays import Floats
from caromlab.envs.graphics.picture import GREEN, INK, XY, Colour, Picture, Shape
from caromlab.envs.responses.base import Action, InputEvent, Response
from caromlab.services.live.screen.display import Drag, Frame, Key, Press, Ring, Slider
from caromlab.services.live.screen.person import Cue
from caromlab.services.live.screen.presenter import Presenter
from caromlab.services.live.screen.slider import Scale
from caromlab.services.live.screen.trials import StillTrial
from caromlab.streaming.messages.task import Click, Trial

BELOW_SCENE = 0.93
"""The place of a slider beneath a scene, as a share of the screen's height."""

_CONFIRM_S = 0.4
"""How long a simulated participant takes from setting the slider to confirming it."""


class _MouseTrial(StillTrial):
    """The mouse gives a value, which is sent as a `click` message."""

    def __init__(self, presenter: Presenter, scene: Any) -> None:
        super().__init__(presenter, scene)
        self._value: Any = None

    @staticmethod
    def in_words(response: Any, action: Action) -> str:
        return ", ".join(f"{x:.4g}" for x in np.ravel(action))

    def feedback(self, end: Trial) -> Frame:
        frame = super().feedback(end)
        return frame._replace(rings=(*frame.rings, *self._rings(end.answer, GREEN)))

    def _verdict(self, correct: bool) -> str:
        return self.presenter.words("feedback")

    def _take(self, event: Key | Press | Drag) -> XY | None:
        """Follow one input. If it completes the response, give the pointer's place."""
        raise NotImplementedError

    def _derive(self, stop_s: float) -> Response:
        presenter = self.presenter
        while presenter.gestures:
            event, t, earliest_t = presenter.gestures.pop(0)
            if t <= self._onset_t + stop_s and (at := self._take(event)):
                click = Click(t=t, earliest_t=earliest_t, value=self._value, x_px=at[0], y_px=at[1])
                presenter.bus.send(click)
                presenter.clicks.append(click)
                presenter.gestures.clear()
        given = super()._derive(stop_s)
        if given.actions:  # It may be another client's.
            self._value = self.response.encode(given.actions[-1])
        return given


class PointTrial(_MouseTrial):
    """A click in the scene gives the nearest place that is allowed, which is then marked."""

    marked_s = 0.3

    @staticmethod
    def marks(response: Any, action: Action, belief: Floats, picture: Picture) -> list[Shape]:
        radius = 0.01 * (picture.bounds[2] - picture.bounds[0])
        cells = zip(response.centres.tolist(), (belief / belief.max()).tolist(), strict=True)
        shapes = [Shape(((x, y),), GREEN, radius, share) for (x, y), share in cells if share]
        return [*shapes, Shape((response.encode(action),), INK, 0.7 * radius)]

    def frame(self) -> Frame:
        rings = self._rings(self._value, INK) if self._value else ()
        return super().frame()._replace(rings=rings, pointer=True)

    def _take(self, event: Key | Press | Drag) -> XY | None:
        if isinstance(event, Press) and math.dist(event, self._within_scene(event)) < 0.5:
            place = self.response.nearest(self.backdrop.placement.to_scene(*event))
            self._value = self.response.encode(place)
            return event
        return None

    def _within_scene(self, at_px: XY) -> Press:
        placement, bounds = self.backdrop.placement, self.backdrop.picture.bounds
        x, y = np.clip(placement.to_scene(*at_px), bounds[:2], bounds[2:]).tolist()
        return Press(*placement.to_screen(x, y))

    def _cues(self, event: InputEvent) -> Iterator[Cue]:
        if event.down:
            yield event.time_s, self._within_scene(self._rings(event.value, INK)[0].at_px)

    def _rings(self, response: Any, colour: Colour) -> tuple[Ring, ...]:
        return (Ring(self.backdrop.placement.to_screen(*map(float, response)), colour),)


class RatingTrial(_MouseTrial):
    """A slider that has no handle until it is clicked. The key that advances confirms it."""

    def __init__(self, presenter: Presenter, scene: Any) -> None:
        super().__init__(presenter, scene)
        self._scale, self._dragging = self._scale_at(BELOW_SCENE), False

    def frame(self) -> Frame:
        frame = super().frame()._replace(slider=self._scale.slider, pointer=True)
        if self._value is None:
            return frame._replace(footer=self.presenter.words("slider_click"))
        footer = self.presenter.words("slider_confirm")
        return frame._replace(footer=footer, rings=self._rings(self._value, INK))

    def _scale_at(self, share: float) -> Scale:
        """The slider, this far down the screen."""
        (width, height), words = self.presenter.rig.screen.size_px, self.presenter.words
        labels = words("slider_low"), words("slider_high")
        slider = Slider(0.25 * width, 0.75 * width, share * height, labels)
        return Scale(slider, (self.response.low[0], self.response.high[0]), height)

    def _take(self, event: Key | Press | Drag) -> XY | None:
        if isinstance(event, Key):
            confirms = event.name == self.presenter.keyboard.advance and self._value is not None
            return self._scale.at_px(self._value) if confirms else None
        self._dragging = self._scale.is_held(event, self._dragging)
        if self._dragging:
            self._value = self._scale.value_at(event)
        return None

    def _cues(self, event: InputEvent) -> Iterator[Cue]:
        if event.down:
            yield event.time_s, Press(*self._scale.at_px(float(str(event.value))))
        yield event.time_s + _CONFIRM_S, Key(self.presenter.keyboard.advance, event.down)

    def _rings(self, response: Any, colour: Colour) -> tuple[Ring, ...]:
        return (Ring(self._scale.at_px(response), colour),)
