"""How `plinko-best` looks from hole to hole until it is sure enough to answer.

A state is the number of looks at each hole so far. There are few states, so the probability of each
answer and the expected effort are summed over all of them, without sampling error.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from caromlab.agents.plinko.glances import Glances, PlinkoBestParams, evidence, prior_log_odds
from caromlab.envs.arrays import Floats, Ints, Singles
from caromlab.envs.engine.interpreter import same_in_python
from caromlab.envs.engine.jit import inline, kernel
from caromlab.envs.engine.lanes import F32, exp32

MAX_LOOKS = 12
_CRITERION_SPREAD = 0.02
_NEGLIGIBLE = F32(1e-15)  # A smaller chance counts as none. Subnormal numbers are slow to multiply.

STATES = np.array(
    sorted((it for it in product(range(MAX_LOOKS + 1), repeat=3) if sum(it) <= MAX_LOOKS), key=sum)
)
_NUMBER = np.full((MAX_LOOKS + 2,) * 3, -1)
_NUMBER[*STATES.T] = np.arange(len(STATES))
_AFTER = np.array([_NUMBER[*(STATES + look).T] for look in np.eye(3, dtype=int)])
"""The state after one more look at each hole, or -1 if no look is left."""

Three = tuple[F32, F32, F32]


class Policy(NamedTuple):
    """The odds and settings that decide what the model does in each state of each world."""

    odds: Singles
    """Those of each hole after each number of looks at it; (3, MAX_LOOKS + 1, worlds)."""
    confidence: float
    soft_choice: bool


class Step(NamedTuple):
    """What is done in one state."""

    belief: Three
    """The belief in each hole, which is also the probability of looking at it next."""
    stop: F32
    """The chance of answering."""
    answer: Three
    """The chance of each answer."""


def policy(params: PlinkoBestParams, glances: Glances) -> Policy:
    """Evidence mounts with each look, ever more slowly, and a high belief ends the looking."""
    odds = np.empty((3, MAX_LOOKS + 1, len(glances.ball_x)), F32)
    weighed = prior_log_odds(params, glances), evidence(params, glances)
    _fill_odds(*weighed, float(params.gain), float(params.saturation), odds)
    return Policy(odds, float(params.confidence), bool(params.soft_choice))


@same_in_python
@kernel
def _fill_odds(
    first: Floats, strength: Singles, gain: float, saturation: float, odds: Singles
) -> None:
    for hole in range(3):
        for looks in range(MAX_LOOKS + 1):
            taken_in, later = gain * looks / (1 + looks / saturation), int(looks > 1)
            for world in range(odds.shape[2]):
                prior = first[hole, world] - max(first[0, world], first[1, world], first[2, world])
                odds[hole, looks, world] = exp32(
                    F32(prior + taken_in * float(strength[later, hole, world]))
                )


@inline
def _shares(a: F32, b: F32, c: F32) -> Three:
    scale = F32(1) / (a + b + c)
    return a * scale, b * scale, c * scale


@same_in_python
@inline
def step(policy: Policy, state: int, world: int) -> Step:
    """The chance of answering is logistic in the highest belief."""
    odds, first, second, third = policy.odds, STATES[state, 0], STATES[state, 1], STATES[state, 2]
    a, b, c = belief = _shares(odds[0, first, world], odds[1, second, world], odds[2, third, world])
    highest, looks = max(a, b, c), first + second + third
    against = exp32((F32(policy.confidence) - highest) * F32(1 / _CRITERION_SPREAD))
    stop = F32(1) / (F32(1) + against) if 0 < looks < MAX_LOOKS else F32(looks > 0)
    if policy.soft_choice:
        return Step(belief, stop, belief)
    return Step(belief, stop, _shares(F32(a == highest), F32(b == highest), F32(c == highest)))


def endings(policy: Policy, log_costs: Singles) -> tuple[Singles, Floats, Floats]:
    """Sum over all orders of looks, given the log cost of each state in each world.

    Returns the chance of ending in each state, as (states, worlds); the chance of each answer, as
    (worlds, 3); and the mean log cost.
    """
    ended, sums = np.empty_like(log_costs), np.empty((4, log_costs.shape[1]), F32)
    _spread(policy, log_costs, ended, np.empty((3, log_costs.shape[1]), F32), sums)
    shares = sums[:3].astype(float)
    return ended, (shares / shares.sum(axis=0)).T, sums[3].astype(float)


@same_in_python
@kernel
def _spread(
    policy: Policy, log_costs: Singles, chance: Singles, onward: Singles, sums: Singles
) -> None:
    """Turn the chance of reaching each state into that of ending there, and pass the rest on."""
    chance[:], sums[:] = 0, 0
    chance[0] = 1
    for state in range(len(chance)):
        for world in range(chance.shape[1]):
            belief, stop, answer = step(policy, state, world)
            reached = chance[state, world] if chance[state, world] > _NEGLIGIBLE else F32(0)
            ended = reached * stop
            chance[state, world] = ended
            for hole in range(3):
                onward[hole, world] = (reached - ended) * belief[hole]
                sums[hole, world] += ended * answer[hole]
            sums[3, world] += ended * log_costs[state, world]
        for hole in range(3):
            after = _AFTER[hole, state]
            for world in range(chance.shape[1] if after >= 0 else 0):
                chance[np.uint64(after), world] += onward[hole, world]


def play(policy: Policy, draws: np.random.Generator) -> tuple[Ints, Ints, Floats, int]:
    """One run in the first world: its holes, its states, its belief in each, and its answer."""
    holes, states, steps = [], [0], [step(policy, 0, 0)]
    while draws.random() >= steps[-1].stop:
        holes.append(draws.choice(3, p=np.array(steps[-1].belief, F32)))
        states.append(int(_AFTER[holes[-1], states[-1]]))
        steps.append(step(policy, states[-1], 0))
    answer = int(draws.choice(3, p=np.array(steps[-1].answer, F32)))
    return np.array(holes), np.array(states), np.array([it.belief for it in steps]), answer
