"""How a task is shown to people, simulated, followed by live models and filmed."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
from msgspec.structs import replace

from caromlab.agents.agent import Decision, run_episode
from caromlab.envs.arrays import Floats, Observation
from caromlab.envs.graphics.picture import COVER, XY, Picture
from caromlab.envs.plugins import load_plugin, plugins
from caromlab.envs.responses.base import Action, Response
from caromlab.envs.shapes import trail
from caromlab.envs.task import Episode, get_task
from caromlab.services.live.screen.display import Frame
from caromlab.services.live.screen.person import Behaviour
from caromlab.services.live.screen.presenter import Presenter
from caromlab.services.live.screen.trial_types import trial_type
from caromlab.services.live.screen.trials import StillTrial
from caromlab.services.live.simulated import simulated_response, timed_looks
from caromlab.services.rig.procedure import GROUP, TaskProcedure
from caromlab.services.rig.words import Words
from caromlab.streaming.messages.task import BallSample, GazeReading, Path, Thought

FPS = 25
DRAWN_PATHS = 12
EXAMPLE_SEED = 2**32
"""Beyond any seed that a rig can give, so that no example is also a trial."""

_MOST_RUNS = 4


class Shot(NamedTuple):
    """One picture of a film."""

    picture: Picture
    ball: XY | None
    status: str = ""
    belief: Floats | None = None
    action: Action | None = None
    seconds: float = 1 / FPS


class TaskPresentation(TaskProcedure):
    """How a task is presented in live sessions and in films.

    A package offers one by naming an instance in the entry-point group `caromlab.presentations`,
    under the task's name. It is optional: the defaults show the still scene until the response,
    with the keys, the click or the slider that the task's response type needs. A subclass often
    sets only `instructions`, `shows_feedback` and `rig`, which holds the tables of the task's
    default rig file. Every process of a session imports its module, so import physics and models
    inside the methods that use them.

    Parameters
    ----------
    task
        The task.

    Examples
    --------
    >>> class Holes(cl.TaskPresentation):
    ...     instructions = ("Which hole did the ball fall from?",)
    ...     shows_feedback = True
    ...     rig = {"protocol": {"break_every": 20}}
    >>> Holes(cl.get_task("plinko")).default_rig()["protocol"]
    {'break_every': 20}
    """

    thought_s: ClassVar[float] = 0.1
    """How long the monitor shows each of `thoughts`."""

    # The participant's screen

    def pages(self, condition: str, words: Words) -> Sequence[str]:
        """All the pages of instructions, in the session's words."""
        return *words.instructions, words("instructions_response")

    def has_sound(self, condition: str) -> bool:
        """Whether trials need an audio device."""
        return False

    def prepare_trial(self, presenter: Presenter, scene: Any) -> StillTrial:
        """Draw a scene, ready for its onset. To move or to sound, return a subclass."""
        return trial_type(self.task.response)(presenter, scene)

    def example_scene(self, number: int) -> Any:
        """A scene that is in no trial. Numbers start at 0."""
        return self.task.generate(1, EXAMPLE_SEED, first=number)[0]

    def play_example(self, presenter: Presenter, number: int) -> None:
        """Show one of the rig's `protocol.examples`. Here that is a scene with its true path."""
        picture = self.task.draw(self.example_scene(number), path=True)
        title, backdrop = presenter.words("example"), presenter.prepare(picture)
        frame = Frame(title, presenter.how_to_go_on, backdrop, picture.ball_at)
        presenter.phase("example", frame.text)
        presenter.prompt(frame, [presenter.keyboard.advance])

    # The simulated participant

    def behave(self, scene: Any, condition: str, seed: int, person: int | None = None) -> Behaviour:
        """Respond as the `person` of the task's population does, after looking at each of `looks`.

        Without a population, answer as the first of the default models does.
        """
        episode, response = self.task.episode(scene, condition), self.task.response
        given = simulated_response(self.task, episode, person, seed)
        decisions = self._think(episode, seed, given)
        actions, rt_s = given or ([decision.action for decision in decisions], math.nan)
        places = self.looks(scene, condition, decisions[-1]._replace(action=actions[-1]))
        looks, rt_s = timed_looks(places, rt_s, seed)
        inputs = trial_type(response).enact(response, actions, episode.time_s, rt_s, seed)
        return Behaviour(inputs, looks)

    def _think(self, episode: Episode, seed: int, given: Response | None) -> list[Decision]:
        """A run of the first default model for the eyes to follow, if possible with that answer."""
        from caromlab.agents.registry import make_agent

        model: dict[str, Any] = next(iter(self.default_rig()["models"]), {"agent": "random"})
        agent = make_agent(model["agent"], self.task.name, model.get("set"))
        for attempt in range(_MOST_RUNS):
            decisions = run_episode(agent, episode.observations, seed + attempt)
            if not given or self.task.response.is_correct(decisions[-1].action, given.actions[-1]):
                break
        return decisions

    def looks(self, scene: Any, condition: str, decision: Decision) -> Sequence[XY]:
        """Where the simulated participant looks: at the ball, then where some paths end."""
        ball = self.task.stimulus(scene, condition).ball_at
        ends = [(path[-1, 0], path[-1, 1]) for _, path in self.paths(decision.trace)[-3:]]
        return [ball, *ends] if ball else ends

    # Live models

    def observe(self, scene: Any, condition: str, ball: BallSample | None) -> Observation | None:
        """What a live model sees, given the newest `ball` message. None is nothing yet."""
        observations, times_s, _ = self.task.episode(scene, condition)
        row: Observation = observations[
            np.searchsorted(times_s[:-1], ball.time_s, "right") if ball else 0
        ]
        return row

    def warm_up_trial(self) -> tuple[Any, Sequence[BallSample | None]]:
        """A scene and a few moments in it, which take a model through all of its code."""
        return self.example_scene(0), [None]

    def paths(self, trace: Any) -> Sequence[tuple[str, Floats]]:
        """The simulated paths in a decision's trace, which the monitor and films draw.

        Each is an outcome's name, which gives its colour and may be empty, and an array with a
        row of x and y for each point. Here a trace that is a list of such arrays gives them.
        """
        listed = isinstance(trace, list | tuple) or getattr(trace, "ndim", 0) == 3
        return [
            ("", path)
            for path in (trace if listed else ())
            if isinstance(path, np.ndarray) and path.shape[1:] == (2,) and len(path)
        ]

    def thoughts(self, trace: Any, blank: Thought) -> Iterator[Thought]:
        """Turn a trace into the messages that the monitor shows in turn, by filling `blank` in."""
        if paths := self.paths(trace):
            drawn = [Path(name, *points.T.tolist()) for name, points in paths[-DRAWN_PATHS:]]
            yield replace(blank, paths=drawn, simulations=blank.simulations or len(paths))

    def gaze_reading(self, trace: Any) -> GazeReading | None:
        """What a trace says of the gaze. It goes into the `prediction` message."""
        return None

    # Films

    def shots(self, scene: Any, decisions: Sequence[Decision]) -> Iterator[Shot]:
        """The film of `caromlab show`: the scene, each decision of an agent, and the true path."""
        response, still = self.task.response, self.task.stimulus(scene)
        kind, shot = trial_type(response), Shot(still, still.ball_at, seconds=1.0)
        yield shot
        marks = []
        for action, belief, _, trace in decisions:
            marks = kind.marks(response, action, belief, still)
            seen = self.with_paths(replace(still, above=(*still.above, *marks)), trace)
            status = f"answers {kind.in_words(response, action)}"
            seconds = max(1.6 / len(decisions), 1 / FPS)
            yield (shot := Shot(seen, still.ball_at, status, belief, action, seconds))
        end = self.task.draw(scene, path=True)
        status = f"the answer is {kind.in_words(response, self.task.episode(scene).answer)}"
        picture = replace(end, above=(*end.above, *marks))
        yield shot._replace(picture=picture, ball=end.ball_at, status=status, seconds=1.6)

    def with_paths(self, picture: Picture, trace: Any) -> Picture:
        """A picture with the `paths` of a trace drawn into it."""
        response = self.task.response
        colours = dict(zip(response.outcomes, response.colours(), strict=True))
        lines = [
            replace(line, opacity=0.55)
            for name, points in self.paths(trace)[-DRAWN_PATHS:]
            for line in trail(points, colours.get(name) or COVER, 0.11 * picture.ball_radius)
        ]
        return replace(picture, below=(*picture.below, *lines))


def get_presentation(task: str) -> TaskPresentation:
    """The presentation that is installed for a task, or else the default one."""
    if get_task(task).name in plugins(GROUP):
        return load_plugin(GROUP, task, TaskPresentation)
    return TaskPresentation(get_task(task))
