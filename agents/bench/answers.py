"""What an agent declares about itself, and what it answered on a suite."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from caromlab.agents.agent import Decision
from caromlab.envs.arrays import Bools, Floats

UNKNOWN = "unknown"
TRACKS = ("state", "vision", "pixels", UNKNOWN)
"""What an agent saw. Each has its own board."""


class Profile(NamedTuple):
    """What an agent declares about itself, which decides its board."""

    track: str = "state"
    frames: str = ""
    """In words, the size and the number of the frames that a vision agent saw."""
    tuned_on: tuple[str, ...] = ()
    cross_validated: bool = False
    """Whether each scene was answered by a fit that had not seen that scene."""
    version: str = ""
    """What the agent calls its version. That of a language model names its prompt."""


class Answers(NamedTuple):
    """An agent's decisions. Each array has an entry for each row, or for each run and row."""

    belief: Floats
    action: NDArray[Any]
    log_effort: Floats
    simulations: Floats
    invalid: Bools
    """Whether the answer was invalid, and so was replaced by the default."""

    @classmethod
    def of(cls, decisions: Sequence[Decision], simulations: Any = np.nan, invalid: Any = 0) -> Self:
        return cls(
            np.array([decision.belief for decision in decisions], np.float64),
            np.array([decision.action for decision in decisions]),
            np.array([decision.log_effort for decision in decisions], np.float64),
            np.full(len(decisions), simulations, np.float64),
            np.full(len(decisions), invalid, bool),
        )

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """The rows of the parts, one after another."""
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @classmethod
    def stacked(cls, runs: Sequence[Self]) -> Self:
        """Runs on the same rows, along a new first axis."""
        return cls(*map(np.stack, zip(*runs, strict=True)))

    def at(self, index: Any) -> "Answers":
        return Answers(*(each[index] for each in self))

    def exchanged(self, outcomes: Sequence[int], rows: Bools) -> "Answers":
        """Relabel the options on these rows. Option `i` becomes `outcomes[i]`."""
        if not (outcomes and rows.any()):
            return self
        return self._replace(
            belief=np.where(rows[:, None], self.belief[..., list(outcomes)], self.belief),
            action=np.where(rows, np.take(outcomes, self.action), self.action),
        )


class CopyCheck(NamedTuple):
    """How an agent did on some of a suite's scenes, and on altered copies of them."""

    scenes: int
    published: float
    altered: float
    far_better: bool


class Submission(NamedTuple):
    """One agent on one suite, before it is scored."""

    profile: Profile
    answers: Answers | None
    """The answers by run and row, with colour swaps undone. Version 1 results have none."""
    copies: CopyCheck | None = None
