"""The base class of studies. A study chooses the next step from the history of the session."""

import contextlib
import copy
import inspect
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from caromlab.envs.errors import InputError, naming
from caromlab.envs.labels import Labels, LabelValue
from caromlab.envs.responses.base import Value
from caromlab.services.rig.settings import Rig
from caromlab.services.rig.study.orders import digest
from caromlab.services.rig.study.steps import PastTrial, PlannedTrial, Step
from caromlab.services.rig.words import check_words


class Participant(NamedTuple):
    """A person's place in a study's design."""

    id: str
    group: str = ""
    order: int = 1
    """The number of this person's block order within their group, from 1."""
    session: str = ""
    """The name of a later session of the same person."""
    secret: str = ""
    """The rig's `stimuli.secret`."""

    @property
    def salt(self) -> str:
        """The text that seeds this person's random orders.

        It includes the rig's secret, so that no one else can work out an id from an order.
        """
        return f"{self.id}\t{self.secret}" if self.secret else self.id


class History:
    """What has happened in a session so far. A `Study` uses it to choose the next step.

    Attributes
    ----------
    trials
        The results of the finished trials, including practice. A trial that was redone appears
        only once. Each result has `response`, `answer`, `correct`, `score`, `rt_s` and `flags`.
        Its `trial` is the trial that was planned. Its `responses` has the response at each
        decision, such as the key held at each poll.
    answers
        The latest answer to each question, by the question's name.
    steps
        Every step that the study has given so far, including pages of text.
    participant
        The person's `id`, `group`, block `order` and `session` name.
    random
        The NumPy generator from which a study must take its random numbers. It is seeded by the
        study's `seed`, the person's id and the rig's secret.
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
        """During a resume, the scene name of each finished trial, by the trial's position."""
        self.is_stand_in = False
        """Whether the results are simulated, because the study is only being checked."""
        entropy = digest(seed, participant.salt, participant.session)
        self.random = np.random.default_rng(list(entropy))


class Study:
    """The base class of a study that is written in Python, such as a staircase.

    A subclass sets `task`, and defines either `next` or `steps`. A step is a `PlannedTrial`, a
    `Question`, `Instructions`, a `TextPage`, a `Break` or a `Dismissal`.

    The same results must always lead to the same steps, so take random numbers only from
    `history.random`. This is because caromlab resumes a session, or redoes a trial, by running the
    study again from the start with the recorded results.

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
    """The name of the task, such as "bumper"."""
    groups: Sequence[str] = ()
    """The names of the between-participant groups. See `history.participant.group`."""
    words: Mapping[str, str] = {}
    """Replacements for the texts that participants see, by the names in `default_words`."""
    seed: int = 0
    """The seed of `history.random` and of the colour swaps."""
    adapts: bool = True
    """Whether the number or the kind of trials, apart from practice, depends on the responses."""
    plain_labels: Mapping[str, LabelValue] = {}
    """The default value of each label, for the trials that do not have that label."""
    folder: str = "."
    """A folder in which to look for a hook's module, besides the current folder."""
    max_steps: int = 2000
    """The study is refused as endless if it gives a simulated person more steps than this."""

    @cached_property
    def name(self) -> str:
        """The study's name. Recordings with the same name are counterbalanced together."""
        return type(self).__name__

    @cached_property
    def source(self) -> str:
        """What error messages call the study, such as the path of its file."""
        return self.name

    def next(self, history: History) -> Step | None:
        """Return the next step, or None to end the session."""
        raise NotImplementedError("a study defines `next` or `steps`")

    def steps(self, history: History) -> Iterator[Step]:
        """Yield all the steps. After each `yield`, `history` holds the result of that step."""
        fresh = copy.deepcopy(self)  # So that what `next` stores in `self` starts anew in a replay.
        while (step := fresh.next(history)) is not None:
            yield step

    def orders(self, group: str) -> int:
        """Return how many block orders are counterbalanced within a group."""
        return 1

    def labels(self, participant: Participant) -> Labels:
        """Return the labels that all of this person's trials get."""
        given = {"group": participant.group, "session": participant.session}
        return {name: value for name, value in given.items() if value}

    def stored_response(self, trial: PlannedTrial) -> Value | None:
        """Return the response to replay in this trial, or None to let a model respond."""
        return None

    def possible_trials(self) -> Iterable[PlannedTrial]:
        """Return further trials to check before a session, which a simulated person might miss."""
        return ()

    def warm_up(self, rig: Rig) -> None:
        """Do slow work at the start of the session, so that it does not delay a trial."""

    def on(self, rig: Rig) -> Rig:
        """Return a copy of the rig that has this study's `words`. The tasks must be the same."""
        with naming(self.source):
            if self.task != rig.task:
                raise InputError(f"it is a {self.task} study, and the rig is for {rig.task}")
            check_words(self.task, self.words)
        return msgspec.structs.replace(rig, words=rig.words | dict(self.words))

    def stored(self) -> dict[str, Any]:
        """Return what the recording keeps of the study. Its `settings` must match on resume."""
        text = ""
        with contextlib.suppress(OSError, TypeError):  # A notebook has no file.
            text = Path(inspect.getfile(type(self))).read_text("utf-8", errors="replace")
        return {"name": self.name, "source": self.source, "text": text}
