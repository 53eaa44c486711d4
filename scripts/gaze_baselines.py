"""Two baselines for `fit_gaze_model.py`: the authors' hidden Markov model, and a rule.

The authors' model has seven states: on A, on B, ahead of each, on each one's path without the
other, and other. Its emissions are as their paper gives them. They used it to label gaze; here its
transitions are fitted for each question, so that it also gives a map and tells the questions apart.
"""

from typing import NamedTuple

import numpy as np

from caromlab.agents.collision.gaze_study import SCORED, StudyGaze
from caromlab.envs.arrays import Floats
from caromlab.envs.collision.clip import FRAMES, HEIGHT, QUESTIONS, WIDTH, Clip
from caromlab.envs.collision.paths import clip_paths

SD, FIRST_AHEAD, PREDICTION_RATE, COUNTERFACTUAL_RATE = 30.0, 20, 0.1, 0.05
STATES, ITERATIONS = 7, 12
EARLY = slice(15, 120)


class Chain(NamedTuple):
    start: Floats
    transitions: Floats


def emissions(study: StudyGaze) -> Floats:
    """Each state's density over the uniform one, as (person, clip, viewing, frame, state)."""
    gaze = study.gaze[:, :, :, SCORED].astype(np.float32)
    found = [_emissions(clip, gaze[:, index]) for index, clip in enumerate(study.clips)]
    return np.stack(found, axis=1)


def _emissions(clip: Clip, gaze: Floats) -> Floats:
    paths, steps = clip_paths(clip), np.arange(0, 100, 4)
    # A counterfactual path starts at the collision, or at the present once that has passed.
    parted = np.maximum(SCORED + FIRST_AHEAD, paths.collision_frame)
    states = [
        (paths.together, SCORED[:, None], np.ones(1)),
        (paths.together, SCORED[:, None] + FIRST_AHEAD + steps, np.exp(-PREDICTION_RATE * steps)),
        (paths.alone, parted[:, None] + steps, np.exp(-COUNTERFACTUAL_RATE * steps)),
    ]
    densities = []
    for path, frames, weights in states:
        for points in path[np.minimum(frames, FRAMES - 1)].astype(np.float32).transpose(2, 0, 1, 3):
            squares = sum((gaze[..., None, axis] - points[..., axis]) ** 2 for axis in range(2))
            bells = np.exp(np.maximum(-squares / (2 * SD**2), -50)) @ weights / weights.sum()
            densities.append(bells * WIDTH * HEIGHT / (2 * np.pi * SD**2))
    return np.stack([*densities, np.ones_like(densities[0])], axis=-1)


def fit_chain(seen: Floats) -> Chain:
    """Baum and Welch's algorithm, on emissions that are (viewing, frame, state)."""
    seen, even = np.nan_to_num(seen, nan=1.0), np.full(STATES, 1 / STATES)
    chain = Chain(even, 0.9 * np.eye(STATES) + 0.1 * even)
    for _ in range(ITERATIONS):
        forward, scales = _forward(chain, seen)
        backward, counts = np.ones_like(forward[0]), np.full((STATES, STATES), 0.1)
        for frame in range(len(forward) - 1, 0, -1):
            later = backward * seen[:, frame] / scales[frame, :, None]
            counts += chain.transitions * (forward[frame - 1].T @ later)
            backward = later @ chain.transitions.T
        start = (forward[0] * backward).sum(axis=0) + 0.1
        chain = Chain(start / start.sum(), counts / counts.sum(axis=1, keepdims=True))
    return chain


def _forward(chain: Chain, seen: Floats) -> tuple[Floats, Floats]:
    forward, scales, expected = [], [], chain.start
    for emitted in seen.swapaxes(0, 1):
        scales.append((expected * emitted).sum(axis=1))
        forward.append(expected * emitted / scales[-1][:, None])
        expected = forward[-1] @ chain.transitions
    return np.array(forward), np.array(scales)


def hidden_markov(study: StudyGaze) -> tuple[Floats, Floats]:
    """Held-out bits for each sample, and the log odds of `counterfactual` against `outcome`."""
    seen, folds, asked = emissions(study), study.folds, study.questions
    bits, odds = np.empty(seen.shape[:-1]), np.empty(seen.shape[:3])
    for fold in range(folds.max() + 1):
        chains = [
            fit_chain(seen[(folds != fold) & (asked == question)].reshape(-1, *seen.shape[3:]))
            for question in range(len(QUESTIONS))
        ]
        for person in np.flatnonzero(folds == fold):
            # With no gaze, the forward pass gives each frame's shares of the states: the map.
            shares = _forward(chains[asked[person]], np.ones((1, len(SCORED), STATES)))[0][:, 0]
            bits[person] = np.log2((seen[person] * shares).sum(axis=-1))
            own = np.nan_to_num(np.concatenate(seen[person]), nan=1.0)
            outcome, counterfactual = (np.log(_forward(c, own)[1]).sum(axis=0) for c in chains[:2])
            odds[person] = (counterfactual - outcome).reshape(odds.shape[1:])
    return bits, odds


def share_on_the_left(study: StudyGaze) -> Floats:
    """The rule with no physics: the share of early gaze on the left, at the best of 16 cuts."""
    x = study.gaze[..., EARLY, 0]
    share: Floats = (x < 0.4 * WIDTH).sum(axis=-1) / np.maximum(np.isfinite(x).sum(axis=-1), 1)
    return share
