"""How a task is shown to people, simulated, followed by live models and filmed."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
from msgspec.structs import replace

from caromlab.agents.agent import Decision, run_episode
from caromlab.envs.arrays import Floats, Observation
from caromlab.envs.graphics.picture import COVER, XY, Picture
from caromlab.envs.responses.base import Action, Response
from caromlab.envs.shapes import trail
from caromlab.envs.task import Episode
from caromlab.services.live.screen.display import Frame
from caromlab.services.live.screen.person import Behaviour
from caromlab.services.live.screen.presenter import Presenter
from caromlab.services.live.screen.trial_types import trial_type
from caromlab.services.live.screen.trials import StillTrial
from caromlab.services.live.simulated import simulated_response, timed_looks
from caromlab.services.rig.procedure import TaskProcedure, installed_or_default
from caromlab.services.rig.words import Words
from caromlab.streaming.messages.task import BallSample, GazeReading, Path, Thought

FPS = 25
DRAWN_PATHS = 12
EXAMPLE_SEED = 2**32
"""The seed of example scenes. No rig can give it, so no example is also a trial."""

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
    """How a task is shown in live sessions and in films.

    Subclass this when you add a task. By default, a trial shows the still scene until the person
    responds with a key, a click or a slider. Register an instance in the entry-point group
    `caromlab.presentations`, under the task's name.

    Every process of a session imports your module. To keep the start quick, import physics and
    models inside the methods that use them.

    Parameters
    ----------
    task
        The task that is presented.

    Attributes
    ----------
    instructions
        The pages that explain the task. A page on how to respond is added after them.
    shows_feedback
        Whether the correct answer or the score is shown after each trial.
    practice_trials
        How many of the first default scenes are practice trials.
    rig
        The task's default rig settings, as the tables of a rig file.
    words
        Further texts by name, which `presenter.words(name)` returns and a lab can replace.
    replayable
        The public study whose people `demo --person` can replay. Its trials must be clips.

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
    """The seconds for which the monitor shows each message of `thoughts`."""

    # The participant's screen

    def pages(self, condition: str, words: Words) -> Sequence[str]:
        """Return all pages of instructions, with any texts that the lab has replaced."""
        return *words.instructions, words("instructions_response")

    def has_sound(self, condition: str) -> bool:
        """Return whether trials need an audio device."""
        return False

    def prepare_trial(self, presenter: Presenter, scene: Any) -> StillTrial:
        """Return a trial that is ready to show. Override this for motion or sound."""
        return trial_type(self.task.response)(presenter, scene)

    def example_scene(self, number: int) -> Any:
        """Return an example scene that appears in no trial. Numbers start at 0."""
        return self.task.generate(1, EXAMPLE_SEED, first=number)[0]

    def play_example(self, presenter: Presenter, number: int) -> None:
        """Show one example before the trials. By default, this is a scene with its true path."""
        picture = self.task.draw(self.example_scene(number), path=True)
        title, backdrop = presenter.words("example"), presenter.prepare(picture)
        frame = Frame(title, presenter.how_to_go_on, backdrop, picture.ball_at)
        presenter.phase("example", frame.text)
        presenter.prompt(frame, [presenter.keyboard.advance])

    # The simulated participant

    def behave(self, scene: Any, condition: str, seed: int, person: int | None = None) -> Behaviour:
        """Return the responses and gaze of a simulated participant in one trial.

        `person` selects someone from the task's population of simulated people. If the task has no
        population, the first default model gives the answer.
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
        """Run the first default model, for the eyes to follow.

        Prefer a run that ends in `given`.
        """
        from caromlab.agents.registry import make_agent

        model: dict[str, Any] = next(iter(self.default_rig()["models"]), {"agent": "random"})
        agent = make_agent(model["agent"], self.task.name, model.get("set"))
        for attempt in range(_MOST_RUNS):
            decisions = run_episode(agent, episode.observations, seed + attempt)
            if not given or self.task.response.is_correct(decisions[-1].action, given.actions[-1]):
                break
        return decisions

    def looks(self, scene: Any, condition: str, decision: Decision) -> Sequence[XY]:
        """Return where the simulated participant looks: the ball, then the ends of some paths."""
        ball = self.task.stimulus(scene, condition).ball_at
        ends = [(path[-1, 0], path[-1, 1]) for _, path in self.paths(decision.trace)[-3:]]
        return [ball, *ends] if ball else ends

    # Live models

    def observe(self, scene: Any, condition: str, ball: BallSample | None) -> Observation | None:
        """Return a live model's observation for the newest `ball` message, or None if not ready."""
        observations, times_s, _ = self.task.episode(scene, condition)
        row: Observation = observations[
            np.searchsorted(times_s[:-1], ball.time_s, "right") if ball else 0
        ]
        return row

    def warm_up_trial(self) -> tuple[Any, Sequence[BallSample | None]]:
        """Return a scene and some moments in it, on which models warm up before a session."""
        return self.example_scene(0), [None]

    def paths(self, trace: Any) -> Sequence[tuple[str, Floats]]:
        """Return the simulated paths in an agent's trace, for the monitor and films to draw.

        Each path is a pair of an outcome's name and an array of x and y. The name sets the colour,
        and may be empty. By default, a trace is read as a list of such arrays.
        """
        listed = isinstance(trace, list | tuple) or getattr(trace, "ndim", 0) == 3
        return [
            ("", path)
            for path in (trace if listed else ())
            if isinstance(path, np.ndarray) and path.shape[1:] == (2,) and len(path)
        ]

    def thoughts(self, trace: Any, blank: Thought) -> Iterator[Thought]:
        """Turn an agent's trace into the messages that the monitor animates, based on `blank`."""
        if paths := self.paths(trace):
            drawn = [Path(name, *points.T.tolist()) for name, points in paths[-DRAWN_PATHS:]]
            yield replace(blank, paths=drawn, simulations=blank.simulations or len(paths))

    def gaze_reading(self, trace: Any) -> GazeReading | None:
        """Return what an agent's trace says about the gaze, for the `prediction` message."""
        return None

    # Films

    def shots(self, scene: Any, decisions: Sequence[Decision]) -> Iterator[Shot]:
        """Yield the film of `caromlab show`: the scene, each decision, and the true path."""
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
        """Return the picture with the `paths` of a trace drawn into it."""
        response = self.task.response
        colours = dict(zip(response.outcomes, response.colours(), strict=True))
        lines = [
            replace(line, opacity=0.55)
            for name, points in self.paths(trace)[-DRAWN_PATHS:]
            for line in trail(points, colours.get(name) or COVER, 0.11 * picture.ball_radius)
        ]
        return replace(picture, below=(*picture.below, *lines))


def get_presentation(task: str) -> TaskPresentation:
    """Return the presentation that is installed for a task, or else the default one."""
    return installed_or_default(task, TaskPresentation)
