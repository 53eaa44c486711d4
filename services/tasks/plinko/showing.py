"""A Plinko trial, and the example drops that come before the trials."""

from collections.abc import Iterator
from itertools import count, cycle, islice

import numpy as np

from caromlab.envs.plinko.drawing import picture
from caromlab.envs.plinko.drops import Drop, true_drop
from caromlab.envs.plinko.task import TASK
from caromlab.envs.plinko.world import World
from caromlab.envs.shapes import Picture
from caromlab.services.experiment.display import Tone, View
from caromlab.services.experiment.person import Behaviour
from caromlab.services.experiment.stage import Stage
from caromlab.services.tasks.adapter import EXAMPLE_SEED
from caromlab.services.tasks.plinko.person import behave
from caromlab.streaming.messages.task import Trial

_RELEASE = Tone(0.0, 1200, 0.01)
_KNOCKS = {"obstacle": (620, 0.02), "wall": (620, 0.02), "ground": (170, 0.05)}
"""Pitch and decay. Walls sound like obstacles: the models hear only the number of hits."""
_BEFORE_DROP_S, _AFTER_DROP_S = 0.5, 0.7


class PlinkoShowing:
    """The still box until a key answers. In the sound conditions, the drop is heard first."""

    def __init__(self, stage: Stage, world: World, trial: int) -> None:
        self._stage, self._world, self._trial = stage, world, trial
        condition = stage.rig.protocol.condition or "vision"
        self._picture = stimulus(world, condition)
        self.backdrop = stage.prepare(self._picture)
        heard = stage.rig.protocol.has_sound
        self._covered = stage.prepare(picture(world, cover="box")) if heard else None
        self._tones = drop_tones(true_drop(world))
        simulated = stage.needs_behaviour
        self._behaviour = behave(world, condition, stage.seed(trial)) if simulated else Behaviour()

    def run(self) -> Trial:
        stage, view = self._stage, View(backdrop=self.backdrop, ball=self._picture.ball_at)
        if self._covered:
            self._listen(View(backdrop=self._covered))
        onset_t = stage.onset(self._trial, view, self._behaviour)
        stage.next_frame()
        while not (press := stage.keyboard.first_press(onset_t)):
            stage.flip(view)
            stage.next_frame()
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

    def _listen(self, covered: View) -> None:
        stage = self._stage
        stage.phase("sound")
        stage.hold(covered, _BEFORE_DROP_S)
        stage.display.play(self._tones)
        times = ", ".join(f"{tone.time_s:.3f}" for tone in self._tones)
        stage.note("sound", f"trial {self._trial}: sounds at {times} s from now")
        stage.hold(covered, self._tones[-1].time_s + _AFTER_DROP_S)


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


def play_example(stage: Stage, number: int) -> None:
    """Play the example drop of this number, from 0."""
    (world, drop), protocol = next(islice(_examples(), number, None)), stage.rig.protocol
    title = f"Example {number + 1} of {protocol.examples}: hole {drop.hole}"
    backdrop = stage.prepare(picture(world))

    def view(time_s: float) -> View:
        x, y = (float(np.interp(time_s, drop.time_s, axis)) for axis in drop.path.T)
        return View(title, backdrop=backdrop, ball=(x, y))

    stage.phase("example", title)
    for _ in range(protocol.example_plays):
        stage.hold(view(0), _BEFORE_DROP_S)
        start_t = stage.flip(view(0))
        if protocol.has_sound:
            stage.display.play(drop_tones(drop))
        while (time_s := stage.next_frame() - start_t) < drop.time_s[-1] + _AFTER_DROP_S:
            stage.flip(view(time_s))
