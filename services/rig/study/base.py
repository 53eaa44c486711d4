"""What a study is: something that gives the next step from the history so far."""

import contextlib
import copy
import inspect
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from caromlab.envs.labels import Labels, LabelValue
from caromlab.envs.responses.base import Value
from caromlab.services.rig.settings import Rig
from caromlab.services.rig.study.orders import digest
from caromlab.services.rig.study.steps import PastTrial, PlannedTrial, Step


class Participant(NamedTuple):
    """A person's place in a study's design."""

    id: str
    group: str = ""
    order: int = 1
    """Which of the group's orders of blocks they get, from 1."""
    session: str = ""
    """The name of a later session of the same person."""
    secret: str = ""
    """The rig's `stimuli.secret`."""

    @property
    def salt(self) -> str:
        """What their random orders derive from. Only who has the secret can tell an id by them."""
        return f"{self.id}\t{self.secret}" if self.secret else self.id


class History:
    """All that has happened in a session so far. A trial that was redone is in it only once.

    Attributes
    ----------
    trials
        The finished trials, practice included. Each has the `trial` that was planned, and its
        `response`, `answer`, `correct`, `score`, `rt_s` and `flags`. Its `responses` are those at
        each decision, such as the key held at each poll.
    answers
        The newest answer to each question, by its name.
    steps
        Every step that the study has given, pages included.
    participant
        The person's `id`, `group`, `order` and `session`.
    random
        A NumPy generator that is seeded by the study's `seed`, the person's id and the rig's
        secret.
    rig
        The rig that the session runs on.

    Examples
    --------
    >>> def level(history: cl.History) -> int:
    ...     return sum(result.correct for result in history.trials)
    """

    def __init__(self, rig: Rig, participant: Participant, seed: int) -> None:
        self.rig, self.participant = rig, participant
        self.trials: list[PastTrial] = []
        self.answers: dict[str, str | float | None] = {}
        self.steps: list[Step] = []
        self.recorded: Mapping[int, str] = {}
        """While results are replayed: the name of the scene of each finished trial, by position."""
        self.is_stand_in = False
        """Whether the results are made up, only to check the study."""
        entropy = digest(seed, participant.salt, participant.session)
        self.random = np.random.default_rng(list(entropy))


class Study:
    """The base of a study that is written in Python.

    A subclass sets `task`, and defines either `next` or `steps`. To resume a session, or to redo
    a trial, caromlab starts the study again and feeds it the recorded results. So equal results
    must lead to equal steps: draw random numbers from `history.random` only.

    Examples
    --------
    >>> class FiveRight(cl.Study):
    ...     task = "plinko"
    ...     def next(self, history):
    ...         if sum(result.correct for result in history.trials) < 5:
    ...             world = cl.get_task("plinko").generate(1, first=len(history.trials))[0]
    ...             return cl.PlannedTrial(world, feedback=True)
    >>> FiveRight().name
    'FiveRight'
    """

    task: str
    groups: Sequence[str] = ()
    """The names of the between-person groups."""
    words: Mapping[str, str] = {}
    """Texts that replace the rig's and the built-in ones."""
    seed: int = 0
    adapts: bool = True
    """Whether the number or the kind of trials, apart from practice, depends on the responses."""
    plain_labels: Mapping[str, LabelValue] = {}
    """The value of each label for the trials that lack it."""
    folder: str = "."
    """Where the module of a hook may lie, beside the current folder."""
    max_steps: int = 2000
    """A study that gives more steps than this to a simulated person is taken to be endless."""

    @cached_property
    def name(self) -> str:
        """Recordings with the same name belong to one study, and are balanced together."""
        return type(self).__name__

    @cached_property
    def source(self) -> str:
        """What messages call it."""
        return self.name

    def next(self, history: History) -> Step | None:
        """The step that comes now, or None at the end."""
        raise NotImplementedError("a study defines `next` or `steps`")

    def steps(self, history: History) -> Iterator[Step]:
        """All the steps, as a generator. After each `yield`, `history` holds that step's result."""
        fresh = copy.deepcopy(self)  # So that what `next` stores in `self` starts anew in a replay.
        while (step := fresh.next(history)) is not None:
            yield step

    def orders(self, group: str) -> int:
        """How many orders are balanced among the people of a group."""
        return 1

    def labels(self, participant: Participant) -> Labels:
        """The labels of all of a person's trials."""
        given = {"group": participant.group, "session": participant.session}
        return {name: value for name, value in given.items() if value}

    def stored_response(self, trial: PlannedTrial) -> Value | None:
        """What the simulated participant must answer, in a study that replays a real one."""
        return None

    def possible_trials(self) -> Iterable[PlannedTrial]:
        """Trials to check ahead, beside those that a simulated person happens to get."""
        return ()

    def warm_up(self, rig: Rig) -> None:
        """Do, as the session starts, slow work that would otherwise delay a trial."""

    def on(self, rig: Rig) -> Rig:
        """The rig with this study's words."""
        return msgspec.structs.replace(rig, words=rig.words | dict(self.words))

    def stored(self) -> dict[str, Any]:
        """What the recording keeps of the study. A resume needs equal `settings`, if it has any."""
        text = ""
        with contextlib.suppress(OSError, TypeError):  # A notebook has no file.
            text = Path(inspect.getfile(type(self))).read_text("utf-8", errors="replace")
        return {"name": self.name, "source": self.source, "text": text}
