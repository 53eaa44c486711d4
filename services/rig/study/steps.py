"""The steps that a study is made of, as plain data."""

import math
from collections.abc import Sequence
from typing import Any

import msgspec

from caromlab.envs.labels import Labels
from caromlab.envs.responses.base import Value
from caromlab.services.hooks.finding import HookLike
from caromlab.services.rig.questions import Question


class PlannedTrial(msgspec.Struct, frozen=True):
    """A trial that a study asks for.

    Parameters
    ----------
    scene
        A scene of the study's task. `Task.vary` changes its speed or its occluders.
    block
        The name of its block, for the exported tables.
    labels
        Further columns of the exported trials. With `catch` true, it is a catch trial.
    practice
        Whether analyses leave it out.
    condition
        One of the task's conditions; by default the rig's.
    feedback
        Whether the correct answer or the score follows; by default as in the task's paper.
    time_limit_s
        The time from the onset after which the trial ends by itself.
    hook, set
        A closed-loop hook, as its name or as a function, and its settings.
    ask
        Questions that follow the response, before any feedback.
    swap_colours
        Whether it has an even chance of exchanged colours; by default as the rig says.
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


class PlacedTrial(PlannedTrial, frozen=True):
    """A planned trial at its place in a session, with all of its labels and the rig's defaults."""

    condition: str = ""
    feedback: bool = False
    position: int = 0
    """From 1; 0 in practice."""
    practice_round: int = 1
    swapped: bool = False

    @property
    def key(self) -> "TrialKey":
        return trial_key(self.position, self.scene.name, self.practice_round)


TrialKey = tuple[int, str, int]


def trial_key(position: int, scene: str, practice_round: int) -> TrialKey:
    """What tells a trial from the others of a session, however often it is attempted."""
    return (position, "", 0) if position else (0, scene, practice_round)


class PastTrial(msgspec.Struct, frozen=True):
    """A finished trial, with the colour swap undone."""

    trial: PlacedTrial
    response: Value | None
    """None if the time ran out first."""
    answer: Value | None
    correct: bool
    score: float
    rt_s: float = math.nan
    flags: Sequence[str] = ()
    responses: Sequence[Value] = ()
    """The response at each decision, as far as they are known. Held keys have one for each poll."""


class TextPage(msgspec.Struct, frozen=True):
    """A page of text that stays until the participant goes on.

    Parameters
    ----------
    text
        An answer's name in braces, such as `{red}`, stands for this person's key.

    Examples
    --------
    >>> cl.TextPage("Now the ball gets faster.").text
    'Now the ball gets faster.'
    """

    text: str


class Instructions(msgspec.Struct, frozen=True):
    """The pages that explain the task, with the examples after the first page.

    Parameters
    ----------
    pages
        By default the rig's, or else the task's own.
    examples
        How many example videos to play; by default as the rig says.
    condition
        The condition that the task's own pages and the examples explain; by default the rig's.
    after
        A condition that has been explained already. Its pages are left out.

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
    """A rest that lasts until the participant goes on. The rig says which ones recalibrate.

    Examples
    --------
    >>> cl.Break()
    Break()
    """


class PlacedBreak(Break, frozen=True):
    number: int
    """From 1."""
    trials_done: int


class Ask(msgspec.Struct, frozen=True):
    """A question at its place in a session."""

    question: Question
    block: str = ""
    trial: int = 0
    """The number of the presentation that it follows; 0 if it is not about a trial."""


class Dismissal(msgspec.Struct, frozen=True):
    """Ends the session early and keeps its data, as when someone cannot learn the task.

    Parameters
    ----------
    reason
        For the experimenter and the recording. The participant does not see it.

    Examples
    --------
    >>> cl.Dismissal("missed three catch trials").reason
    'missed three catch trials'
    """

    reason: str


Step = PlannedTrial | Question | Ask | TextPage | Instructions | Break | Dismissal
"""What a study may give."""
Reading = TextPage | Instructions | PlacedBreak
"""The steps that leave no result."""
PlacedStep = PlacedTrial | Ask | Reading | Dismissal
