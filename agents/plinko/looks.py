"""Looking from hole to hole until sure enough.

A state is how often each hole has been looked at. There are few, so the chance of each answer and
the expected effort are summed over all of them, with no sampling error.
"""

from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from caromlab.agents.plinko.fans import BestParams, Fans, evidence, log_prior
from caromlab.envs.arrays import Floats, Ints

MAX_LOOKS = 12
_CRITERION_SPREAD = 0.02

STATES = np.array(
    sorted((it for it in product(range(MAX_LOOKS + 1), repeat=3) if sum(it) <= MAX_LOOKS), key=sum)
)
_NUMBER = np.zeros((MAX_LOOKS + 2,) * 3, np.int64)
_NUMBER[*STATES.T] = np.arange(len(STATES))
_AFTER = np.array([_NUMBER[*(STATES + look).T] for look in np.eye(3, dtype=int)])
_LEVELS = [slice(*it) for it in pairwise(np.searchsorted(STATES.sum(1), range(MAX_LOOKS + 2)))]


class Policy(NamedTuple):
    """What is done in each state, in each world."""

    belief: Floats
    """Also the chance of looking at each hole next; (3, states, worlds)."""
    stop: Floats
    """The chance of answering; (states, worlds)."""
    answer: Floats
    """The chance of each answer; (3, states, worlds)."""


def policy(params: BestParams, fans: Fans) -> Policy:
    """Equations 5 and 6."""
    looks = np.arange(MAX_LOOKS + 1)
    taken_in = params.gain * looks / (1 + looks / params.saturation)
    latest = evidence(params, fans)[(looks > 1).astype(int)]
    log_odds = log_prior(params, fans) + taken_in[:, None, None] * latest
    odds = np.exp(np.clip(log_odds, -300, 300))[STATES.T, np.arange(3)[:, None]]
    belief = odds / odds.sum(axis=0)
    highest = belief.max(axis=0)
    stop = 1 / (1 + np.exp((params.confidence - highest) / _CRITERION_SPREAD))
    stop[_LEVELS[0]], stop[_LEVELS[-1]] = 0, 1
    answer = belief if params.soft_choice else (belief == highest) / (belief == highest).sum(axis=0)
    return Policy(belief, stop, answer)


def endings(policy: Policy) -> Floats:
    """The chance of answering in each state; (states, worlds)."""
    reached = np.zeros_like(policy.stop)
    reached[0] = 1
    for level in _LEVELS[:-1]:
        going_on = reached[level] * (1 - policy.stop[level])
        for hole in range(3):
            reached[_AFTER[hole, level]] += going_on * policy.belief[hole, level]
    return reached * policy.stop


def play(policy: Policy, draws: np.random.Generator) -> tuple[Ints, Ints, int]:
    """One run in the first world: the holes looked at, the states passed, and the answer."""
    holes, states = [], [0]
    while draws.random() >= policy.stop[states[-1], 0]:
        holes.append(draws.choice(3, p=policy.belief[:, states[-1], 0]))
        states.append(_AFTER[holes[-1], states[-1]])
    return (
        np.array(holes),
        np.array(states),
        int(draws.choice(3, p=policy.answer[:, states[-1], 0])),
    )
