"""A Plinko trial, and the example drops that come before the trials."""

from collections.abc import Iterator
from itertools import count, cycle, islice

import numpy as np

from caromlab.envs.graphics.picture import Picture
from caromlab.envs.plinko.drawing import picture
from caromlab.envs.plinko.drops import Drop, true_drop
from caromlab.envs.plinko.task import TASK
from caromlab.envs.plinko.world import World
from caromlab.services.live.experiment.display import Frame, Tone
from caromlab.services.live.experiment.person import Behaviour
from caromlab.services.live.experiment.presenter import Presenter
from caromlab.services.live.presentation import EXAMPLE_SEED
from caromlab.services.tasks.plinko.person import behave
from caromlab.streaming.messages.task import Trial

_RELEASE = Tone(0.0, 1200, 0.01)
_KNOCKS = {"obstacle": (620, 0.02), "wall": (620, 0.02), "ground": (170, 0.05)}
"""Pitch and decay. Walls sound like obstacles: the models hear only the number of hits."""
_BEFORE_DROP_S, _AFTER_DROP_S = 0.5, 0.7


class PlinkoTrial:
    """The still box until a key answers. In the sound conditions, the drop is heard first."""

    def __init__(self, presenter: Presenter, world: World, trial: int) -> None:
        self._presenter, self._world, self._trial = presenter, world, trial
        condition = presenter.rig.protocol.condition or "vision"
        self._picture = stimulus(world, condition)
        self.backdrop = presenter.prepare(self._picture)
        heard = presenter.rig.protocol.has_sound
        self._covered = presenter.prepare(picture(world, cover="box")) if heard else None
        self._tones = drop_tones(true_drop(world))
        simulated = presenter.needs_behaviour
        self._behaviour = (
            behave(world, condition, presenter.seed(trial)) if simulated else Behaviour()
        )

    def run(self) -> Trial:
        presenter, view = self._presenter, Frame(backdrop=self.backdrop, ball=self._picture.ball_at)
        if self._covered:
            self._listen(Frame(backdrop=self._covered))
        onset_t = presenter.onset(self._trial, view, self._behaviour)
        presenter.next_frame()
        while not (press := presenter.keyboard.first_press(onset_t)):
            presenter.flip(view)
            presenter.next_frame()
        answer = str(self._world.hole)
        return Trial(
            t=press.t,
            trial=self._trial,
            event="end",
            response=press.action,
            answer=answer,
            rt_s=press.t - onset_t,
            score=float(press.action == answer),
        )

    def feedback(self, end: Trial) -> None:
        """As in the paper, there is none."""

    def _listen(self, covered: Frame) -> None:
        presenter = self._presenter
        presenter.phase("sound")
        presenter.hold(covered, _BEFORE_DROP_S)
        presenter.display.play(self._tones)
        times = ", ".join(f"{tone.time_s:.3f}" for tone in self._tones)
        presenter.note("sound", f"trial {self._trial}: sounds at {times} s from now")
        presenter.hold(covered, self._tones[-1].time_s + _AFTER_DROP_S)


def stimulus(world: World, condition: str) -> Picture:
    return picture(world, cover="ball" if condition == "sound-occluded" else "none")


def drop_tones(drop: Drop) -> list[Tone]:
    """A click as the ball is let go, a knock for each collision and a thud on the ground."""
    return [_RELEASE, *(Tone(hit.time_s, *_KNOCKS[hit.kind]) for hit in drop.collisions)]


def _examples() -> Iterator[tuple[World, Drop]]:
    """Each hole in turn, in boxes that are in no trial. A free fall would teach nothing."""
    worlds = (TASK.generate(1, EXAMPLE_SEED, first=number)[0] for number in count())
    for hole in cycle((1, 2, 3)):
        drops = ((world, true_drop(world, hole)) for world in worlds)
        yield next(pair for pair in drops if pair[1].collisions[0].kind == "obstacle")


def play_example(presenter: Presenter, number: int) -> None:
    """Play the example drop of this number, from 0."""
    (world, drop), protocol = next(islice(_examples(), number, None)), presenter.rig.protocol
    title = f"Example {number + 1} of {protocol.examples}: hole {drop.hole}"
    backdrop = presenter.prepare(picture(world))

    def view(time_s: float) -> Frame:
        x, y = (float(np.interp(time_s, drop.time_s, axis)) for axis in drop.path.T)
        return Frame(title, backdrop=backdrop, ball=(x, y))

    presenter.phase("example", title)
    for _ in range(protocol.example_plays):
        presenter.hold(view(0), _BEFORE_DROP_S)
        start_t = presenter.flip(view(0))
        if protocol.has_sound:
            presenter.display.play(drop_tones(drop))
        while (time_s := presenter.next_frame() - start_t) < drop.time_s[-1] + _AFTER_DROP_S:
            presenter.flip(view(time_s))
