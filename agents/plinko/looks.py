"""Looking from hole to hole until sure enough.

A state is how often each hole has been looked at. There are few, so the chance of each answer and
the expected effort are summed over all of them, with no sampling error.
"""

from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from caromlab.agents.plinko.glances import Glances, PlinkoBestParams, evidence, first_impression
from caromlab.envs.arrays import Ints, Singles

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

    belief: Singles
    """Also the chance of looking at each hole next; (3, states, worlds)."""
    stop: Singles
    """The chance of answering; (states, worlds)."""
    answer: Singles
    """The chance of each answer; (3, states, worlds)."""


def policy(params: PlinkoBestParams, glances: Glances) -> Policy:
    """Evidence mounts with each look, ever more slowly, and a high belief ends the looking."""
    looks = np.arange(MAX_LOOKS + 1)
    taken_in = params.gain * looks / (1 + looks / params.saturation)
    latest = evidence(params, glances)[(looks > 1).astype(int)]
    log_odds = first_impression(params, glances) + taken_in[:, None, None] * latest
    odds = np.exp(np.clip(log_odds - log_odds[0].max(axis=0), -80, 80)).astype(np.float32)
    belief = odds[STATES.T, np.arange(3)[:, None]]
    belief /= belief.sum(axis=0)
    highest = belief.max(axis=0)
    stop = 0.5 + 0.5 * np.tanh((highest - params.confidence) / (2 * _CRITERION_SPREAD))  # Logistic.
    stop[_LEVELS[0]], stop[_LEVELS[-1]] = 0, 1
    answer = belief if params.soft_choice else (belief == highest) / (belief == highest).sum(axis=0)
    return Policy(belief, stop, answer)


def endings(policy: Policy) -> Singles:
    """The chance of answering in each state; (states, worlds)."""
    reached = np.zeros_like(policy.stop)
    reached[0] = 1
    for level in _LEVELS[:-1]:
        going_on = reached[level] * (1 - policy.stop[level])
        for hole in range(3):
            reached[_AFTER[hole, level]] += going_on * policy.belief[hole, level]
    reached *= policy.stop
    return reached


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
