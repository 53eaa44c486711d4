"""A Plinko trial with sound, and the example drops that come before the trials."""

from collections.abc import Iterator
from itertools import count, cycle, islice

import numpy as np

from caromlab.envs.plinko.drawing import picture
from caromlab.envs.plinko.drops import Drop, true_drop
from caromlab.envs.plinko.task import TASK
from caromlab.envs.plinko.world import World
from caromlab.services.live.presentation import EXAMPLE_SEED
from caromlab.services.live.screen.display import Frame, Tone
from caromlab.services.live.screen.person import Behaviour
from caromlab.services.live.screen.presenter import Presenter
from caromlab.services.live.screen.trials import StillTrial
from caromlab.streaming.messages.task import Trial

_RELEASE = Tone(0.0, 1200, 0.01)
_KNOCKS = {"obstacle": (620, 0.02), "wall": (620, 0.02), "ground": (170, 0.05)}
"""Pitch and decay. Walls sound like obstacles: the models hear only the number of hits."""
_BEFORE_DROP_S, _AFTER_DROP_S = 0.5, 0.7


class SoundTrial(StillTrial):
    """The drop is heard while the box is covered, and then the still box is shown."""

    def __init__(self, presenter: Presenter, world: World) -> None:
        super().__init__(presenter, world)
        self._covered = Frame(backdrop=presenter.prepare(picture(world, cover="box")))
        self._tones = drop_tones(true_drop(world))

    def run(self, number: int, behaviour: Behaviour) -> Trial:
        presenter = self.presenter
        presenter.phase("sound")
        presenter.hold(self._covered, _BEFORE_DROP_S)
        presenter.display.play(self._tones)
        times = ", ".join(f"{tone.time_s:.3f}" for tone in self._tones)
        presenter.note("sound", f"{presenter.label}: sounds at {times} s from now")
        presenter.hold(self._covered, self._tones[-1].time_s + _AFTER_DROP_S)
        return super().run(number, behaviour)


def drop_tones(drop: Drop) -> list[Tone]:
    """Make a drop's sounds: a click at the start, a knock at each collision and a final thud."""
    return [_RELEASE, *(Tone(hit.time_s, *_KNOCKS[hit.kind]) for hit in drop.collisions)]


def _examples() -> Iterator[tuple[World, Drop]]:
    """Make example drops from each hole in turn, in boxes that no trial uses.

    Free falls are left out, since they would teach nothing.
    """
    worlds = (TASK.generate(1, EXAMPLE_SEED, first=number)[0] for number in count())
    for hole in cycle((1, 2, 3)):
        drops = ((world, true_drop(world, hole)) for world in worlds)
        yield next(pair for pair in drops if pair[1].collisions[0].kind == "obstacle")


def play_example(presenter: Presenter, number: int, sound: bool) -> None:
    """Play the example drop with this number. The first has the number 0."""
    (world, drop), protocol = next(islice(_examples(), number, None)), presenter.rig.protocol
    title = presenter.words(
        "example_drop", number=number + 1, total=protocol.examples, hole=drop.hole
    )
    backdrop = presenter.prepare(picture(world))

    def frame(time_s: float) -> Frame:
        x, y = (float(np.interp(time_s, drop.time_s, axis)) for axis in drop.path.T)
        return Frame(title, backdrop=backdrop, ball=(x, y))

    presenter.phase("example", title)
    for _ in range(protocol.example_plays):
        presenter.hold(frame(0), _BEFORE_DROP_S)
        start_t = presenter.flip(frame(0))
        if sound:
            presenter.display.play(drop_tones(drop))
        while (time_s := presenter.next_frame() - start_t) < drop.time_s[-1] + _AFTER_DROP_S:
            presenter.flip(frame(time_s))
