"""The steps that a study is made of, as plain data."""

import math
from collections.abc import Sequence
from typing import Any

import msgspec

from caromlab.envs.labels import Labels
from caromlab.envs.responses.base import Value
from caromlab.services.hooks.finding import HookLike
from caromlab.services.rig.questions import Question

CATCH = "catch"
"""The label that is true for a trial that only checks attention."""


class PlannedTrial(msgspec.Struct, frozen=True):
    """A step of a `Study` that runs one trial.

    Attributes
    ----------
    scene
        A scene of the study's task. To change its speed or its occluders, use `Task.vary`.
    block
        The value of the exported column `block`.
    labels
        Your own names and values, which become columns of the exported trials. The label
        `{"catch": True}` marks a catch trial.
    practice
        Whether this is a practice trial, which analyses leave out.
    condition
        One of the task's conditions. The default is the rig's.
    feedback
        Whether to show the correct answer or the score. The default follows the task's paper.
    time_limit_s
        The trial ends this many seconds after its onset. By default there is no limit.
    hook
        A hook to run before each frame, given by its name or as a function.
    set
        The hook's settings.
    ask
        Questions to ask after the response, and before any feedback.
    swap_colours
        Whether the colours are exchanged with a probability of one half. The default is the rig's.
    note
        A line for the recording's notes, such as why this trial was chosen.

    Examples
    --------
    >>> table = cl.get_task("bumper").generate(1)[0]
    >>> cl.PlannedTrial(table, labels={"level": 3}, feedback=False).labels
    {'level': 3}
    """

    scene: Any
    block: str = ""
    labels: Labels = {}
    practice: bool = False
    condition: str | None = None
    feedback: bool | None = None
    time_limit_s: float | None = None
    hook: HookLike = ""
    set: dict[str, Any] = {}
    ask: Sequence[Question] = ()
    swap_colours: bool | None = None
    note: str = ""

    @property
    def is_catch(self) -> bool:
        """Whether this is a catch trial."""
        return self.labels.get(CATCH) is True

    @property
    def is_test(self) -> bool:
        """Whether analyses use this trial, since it is neither practice nor a catch trial."""
        return not (self.practice or self.is_catch)


class PlacedTrial(PlannedTrial, frozen=True):
    """A planned trial at its place in a session, with all of its labels and the rig's defaults."""

    condition: str = ""
    feedback: bool = False
    position: int = 0
    """The trial's place among those that are not practice, from 1. It is 0 in practice."""
    practice_round: int = 1
    swapped: bool = False

    @property
    def key(self) -> "TrialKey":
        return trial_key(self.position, self.scene.name, self.practice_round)


TrialKey = tuple[int, str, int]


def trial_key(position: int, scene: str, practice_round: int) -> TrialKey:
    """Return a key that identifies a planned trial, and is the same for each attempt at it."""
    return (position, "", 0) if position else (0, scene, practice_round)


class PastTrial(msgspec.Struct, frozen=True):
    """A finished trial, with the colour swap undone."""

    trial: PlacedTrial
    response: Value | None
    """The person's response, or None if the time ran out first."""
    answer: Value | None
    correct: bool
    score: float
    rt_s: float = math.nan
    flags: Sequence[str] = ()
    responses: Sequence[Value] = ()
    """The response at each decision, as far as they are known. Held keys have one for each poll."""


class TextPage(msgspec.Struct, frozen=True):
    """A step of a `Study` that shows a page of text until the participant goes on.

    Attributes
    ----------
    text
        The text. An answer's name in braces, such as `{red}`, is shown as this person's key for
        that answer.

    Examples
    --------
    >>> cl.TextPage("Now the ball gets faster.").text
    'Now the ball gets faster.'
    """

    text: str


class Instructions(msgspec.Struct, frozen=True):
    """A step of a `Study` that explains the task. Example videos follow the first page.

    Attributes
    ----------
    pages
        The text of each page. The default is the rig's instructions, or else the task's.
    examples
        How many example videos to play. The default is the rig's.
    condition
        The condition that the task's pages and the examples explain. The default is the rig's.
    after
        A condition that the participant already knows. The pages on it are left out.

    Examples
    --------
    >>> cl.Instructions(examples=0).pages is None
    True
    """

    pages: Sequence[str] | None = None
    examples: int | None = None
    condition: str | None = None
    after: str | None = None


class Break(msgspec.Struct, frozen=True):
    """A step of a `Study` that lets the participant rest until they go on.

    The rig decides after which breaks the tracker is calibrated again.

    Examples
    --------
    >>> cl.Break()
    Break()
    """


class PlacedBreak(Break, frozen=True):
    number: int
    """The number of this break in the session, from 1."""
    trials_done: int


class Ask(msgspec.Struct, frozen=True):
    """A question at its place in a session."""

    question: Question
    block: str = ""
    trial: int = 0
    """The number of the trial that the question follows, or 0 if it is not about a trial."""


class Dismissal(msgspec.Struct, frozen=True):
    """A step of a `Study` that ends the session early and keeps its data.

    Use it when someone cannot learn the task, or fails your checks of attention.

    Attributes
    ----------
    reason
        Why the session ended. It is recorded and shown to the experimenter, but not to the
        participant.

    Examples
    --------
    >>> cl.Dismissal("missed three catch trials").reason
    'missed three catch trials'
    """

    reason: str


Step = PlannedTrial | Question | Ask | TextPage | Instructions | Break | Dismissal
"""Any step that a study can give."""
ReadingStep = TextPage | Instructions | PlacedBreak
"""The steps that the participant only reads, and that have no result."""
PlacedStep = PlacedTrial | Ask | ReadingStep | Dismissal
