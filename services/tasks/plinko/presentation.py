"""The procedure of Beller, Xu, Linderman and Gerstenberg (2022)."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy as np
from msgspec.structs import replace

from caromlab.agents.agent import Decision
from caromlab.envs.graphics.picture import XY
from caromlab.envs.plinko.task import TASK
from caromlab.envs.plinko.world import HOLE_X, TOP, World
from caromlab.services.live.presentation import DRAWN_PATHS, Shot, TaskPresentation
from caromlab.services.live.screen.presenter import Presenter
from caromlab.services.live.screen.trials import StillTrial
from caromlab.services.rig.words import Words
from caromlab.streaming.messages.task import Path, Thought

_LISTEN = "Before each picture the box is covered,\nand you hear the ball fall and what it hits."
_MOST_THOUGHTS, _DENSITY_POINTS = 8, 80
_MOST_FOLLOWED = 5
"""The eyes follow only the last simulations of a long run, which keeps a trial to seconds."""


class PlinkoPresentation(TaskPresentation):
    paper = "caromlab.services.tasks.plinko.paper"
    rig: ClassVar = {
        "protocol": {"examples": 6, "fixation": "gaze", "break_every": 30},
        "models": [{"agent": "sequential"}, {"agent": "uniform"}, {"agent": "gaze-reader"}],
    }
    instructions = (
        "A ball is dropped into a box through one of three holes.\n"
        "It slides off whatever is in its way, and comes to rest on the floor.",
        "In each trial you see the box after the ball has landed.\n"
        "Which hole did it fall through?\n\n"
        "Press {1} for the left hole, {2} for the middle one and {3} for the right one.\n\n"
        "Before each trial, look at the cross in the middle.",
    )
    words: ClassVar = {
        "instructions_sound": _LISTEN,
        "instructions_sound_occluded": f"{_LISTEN}\nThe place where it has landed stays hidden.",
        "example_drop": "Example {number} of {total}: hole {hole}",
    }
    practice_trials = 2
    thought_s = 0.3

    def pages(self, condition: str, words: Words) -> Sequence[str]:
        name = f"instructions_{condition.replace('-', '_')}"
        return *words.instructions, words(name) if name in self.words else ""

    def has_sound(self, condition: str) -> bool:
        return condition.startswith("sound")

    def prepare_trial(self, presenter: Presenter, scene: World) -> StillTrial:
        from caromlab.services.tasks.plinko.trial import SoundTrial

        heard = self.has_sound(presenter.setup.condition)
        return (SoundTrial if heard else StillTrial)(presenter, scene)

    def play_example(self, presenter: Presenter, number: int) -> None:
        from caromlab.services.tasks.plinko.trial import play_example

        play_example(presenter, number, self.has_sound(presenter.setup.condition))

    def looks(self, scene: World, condition: str, decision: Decision) -> Sequence[XY]:
        """Plan a simulated person's gaze: the ball, each simulated drop, then the chosen hole."""
        ball = self.task.stimulus(scene, condition).ball_at
        drops = decision.trace.simulations[-_MOST_FOLLOWED:]
        followed = [(x, y) for drop in drops for x, y in drop.looks.tolist()]
        return [*([ball] if ball else []), *followed, (HOLE_X[decision.action], TOP)]

    def thoughts(self, trace: Any, blank: Thought) -> Iterator[Thought]:
        """Spread a run over several messages, so that the monitor shows the densities updating."""
        from caromlab.agents.plinko.trace import DropTrace

        if not isinstance(trace, DropTrace):
            yield from super().thoughts(trace, blank)
            return
        total, stride = len(trace.simulations), max(1, len(trace.grid_x) // _DENSITY_POINTS)
        for count in map(round, np.linspace(0, total, min(total + 1, _MOST_THOUGHTS)).tolist()):
            paths = [
                Path(str(drop.hole), *np.vstack([drop.path[:-1:2], drop.path[-1]]).T.tolist())
                for drop in trace.simulations[:count][-DRAWN_PATHS:]
            ]
            densities = trace.densities[count, :, ::stride].tolist()
            yield replace(
                blank,
                paths=paths,
                simulations=count,
                density_x=trace.grid_x[::stride].tolist(),
                densities=dict(zip(TASK.response.outcomes, densities, strict=True)),
            )

    def shots(self, scene: World, decisions: Sequence[Decision]) -> Iterator[Shot]:
        from caromlab.services.tasks.plinko.film import shots

        return shots(scene, decisions)


PRESENTATION = PlinkoPresentation(TASK)
