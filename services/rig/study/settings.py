"""The tables of a study file as typed values. docs/reference/study-file.md explains them."""

from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta

from caromlab.envs.errors import InputError
from caromlab.envs.labels import Labels, check_labels
from caromlab.services.rig.questions import Question
from caromlab.services.rig.settings import MAX_TRIALS, Count, RigTable

FORMAT_VERSION = 1
NO_HOOK = "none"

Positive = Annotated[int, Meta(ge=1, le=MAX_TRIALS)]
Name = Annotated[str, Meta(max_length=64)]
Pages = Annotated[tuple[str, ...], Meta(max_length=100)] | str
Questions = Annotated[tuple[Question, ...], Meta(max_length=200)]


class TrialSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """The keys that a study, a group and a block can each set. None inherits the outer value."""

    labels: Labels = {}
    condition: str | None = None
    feedback: bool | None = None
    time_limit_s: Annotated[float, Meta(ge=0.01, le=3600)] | None = None
    vary: dict[str, Any] = {}
    """The task's variations, such as `speed`. A file gives each as a key of its own."""
    hook: str | None = None
    set: dict[str, Any] = {}
    ask: Questions | None = None
    swap_colours: bool | None = None
    break_every: Count | None = None

    def __post_init__(self) -> None:
        check_labels(self.labels)
        check_unique("questions in `ask`", (question.name for question in self.ask or ()))


class ScreenSettings(TrialSettings, frozen=True, kw_only=True):
    """The keys for the instructions and questions around the whole study, or around one block."""

    questions: Questions = ()
    instructions: Pages | None = None
    examples: Count | None = None
    checks: Questions = ()
    check_attempts: Positive | None = None
    closing: Questions = ()

    @property
    def pages(self) -> tuple[str, ...] | None:
        return (self.instructions,) if isinstance(self.instructions, str) else self.instructions

    def __post_init__(self) -> None:
        super().__post_init__()
        check_unique("questions", (q.name for q in self.questions + self.checks + self.closing))
        for check in self.checks:
            if check.correct is None:
                raise ValueError(f"the check {check.name!r} needs `correct`")
            if check.if_wrong != "ask-again":
                raise ValueError(
                    f"the check {check.name!r} leads back to the instructions, so it takes no "
                    "`if_wrong`; set `check_attempts`, or move it to `questions`"
                )


class Criterion(RigTable, frozen=True):
    """The rule that ends practice. It is tested after each trial, on the last `of` trials."""

    of: Positive
    correct: Positive | None = None
    score: float | None = None
    max_trials: Positive | None = None
    on_failure: Literal["stop", "go-on"] = "stop"

    @property
    def limit(self) -> int:
        return self.max_trials or min(10 * self.of, MAX_TRIALS)

    def __post_init__(self) -> None:
        if self.correct is None and self.score is None:
            raise ValueError("a criterion needs `correct` or `score`")
        if (self.correct or 0) > self.of:
            raise ValueError(f"no one can get {self.correct} of {self.of} trials correct")
        if self.limit < self.of:
            raise ValueError(f"no one can finish {self.of} trials within max_trials = {self.limit}")


class BlockSettings(ScreenSettings, frozen=True, kw_only=True):
    name: Name
    scenes: tuple[str, ...] | str = ()
    generate: Positive | None = None
    where: Labels = {}
    repeats: Positive = 1
    trials: Positive | None = None
    shuffle: bool = True
    adaptive: Literal["information"] | None = None
    catch: tuple[str, ...] | str = ()
    practice: bool = False
    criterion: Criterion | None = None
    keep_place: bool = False
    groups: tuple[str, ...] = ()
    break_after: bool = False

    @property
    def moves(self) -> bool:
        """Whether `block_order` can move this block."""
        return not (self.practice or self.keep_place)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.generate and self.scenes:
            raise ValueError("give `scenes` or `generate`, and not both")
        if self.criterion and not self.practice:
            raise ValueError("`criterion` needs practice = true")
        if self.criterion and (self.trials or self.repeats > 1):
            raise ValueError("`criterion` repeats the scenes itself; set its `max_trials`")
        if self.adaptive and self.practice:
            raise ValueError("nothing is learnt from a practice block, so it takes no `adaptive`")
        if self.catch and self.practice:
            raise ValueError("a practice block takes no `catch`")


class GroupSettings(TrialSettings, frozen=True, kw_only=True):
    name: Name


class StudySettings(ScreenSettings, frozen=True, kw_only=True):
    version: int = FORMAT_VERSION
    task: str
    name: Name = ""
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0
    block_order: Literal["fixed", "shuffled", "latin-square", "interleaved"] = "fixed"
    consent: str = ""
    words: dict[str, str] = {}
    groups: Annotated[tuple[GroupSettings, ...], Meta(max_length=32)] = ()
    blocks: Annotated[tuple[BlockSettings, ...], Meta(max_length=100)]


S = TypeVar("S", bound=TrialSettings)


def inherit(inner: S, outer: TrialSettings) -> S:
    """Fill in what a block leaves to its group, or a group to the study."""
    fields = msgspec.structs.asdict(inner)
    values = {k: getattr(outer, k) for k in TrialSettings.__struct_fields__ if fields[k] is None}
    values |= {"labels": outer.labels | inner.labels, "vary": outer.vary | inner.vary}
    if inner.hook in (None, outer.hook) or outer.hook is None:  # Else `set` is another hook's.
        values["set"] = outer.set | inner.set
    return msgspec.structs.replace(inner, **values)


def check_unique(what: str, names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"two {what} are both called {name!r}")
