"""From dwells to the probability of each answer. docs/gaze-reader.md has the equations."""

from typing import Annotated, NamedTuple

import msgspec
import numpy as np

from caromlab.agents.agent import Free
from caromlab.agents.gaze_reader.dwells import GazeEvidence
from caromlab.agents.gaze_reader.maps import OFFSETS
from caromlab.envs.arrays import Floats, Ints

CARRY = 0.9
"""The share of what is known about the tracker's offset that lasts from one trial to the next."""

_STRAY = 0.15  # The share of dwells that fall anywhere.
_MOST_CARRIED = 10.0
_NEAR = -0.5 * (OFFSETS**2).sum(axis=1)
# Even odds that gaze follows the scene, with an offset whose SD is one ball radius.
_LOG_PRIOR = np.append(_NEAR - np.log(np.exp(_NEAR).sum()), 0.0)

Share = Annotated[float, msgspec.Meta(gt=0, lt=1)]
Positive = Annotated[float, msgspec.Meta(gt=0, le=1000)]
OnPaths = Annotated[Share, Free(0.1, 0.9)]
Memory = Annotated[Positive, Free(0.2, 10, log=True)]


class Params(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The defaults are cautious guesses: no one's gaze on these tasks was there to fit."""

    on_paths: OnPaths = 0.5
    """The share of dwells that go to some answer's paths, and not to landmarks."""
    loyalty: Annotated[Share, Free(0.3, 0.99)] = 0.75
    """The share of those that go to the answer that is then given."""
    memory_s: Memory = 1.5
    """The time in which a dwell's say falls to 1/e."""
    scene_weight: Annotated[Positive, Free(0.2, 2)] = 1.0
    """The power to which the scene-only belief is raised, as the prior."""
    lapse: Annotated[Share, Free(0.005, 0.3, log=True)] = 0.03
    """Added to each answer's scene-only probability, so that gaze can overrule it."""
    width_radii: Annotated[float, msgspec.Meta(ge=0.5, le=10)] = 1.4
    """The SD of gaze about what is looked at, in ball radii."""
    scene_model: str = ""
    """The scene-only agent, or a fit file of one; if empty, the paper's model."""


class Weighed(NamedTuple):
    """What the dwells say, for each of several moments."""

    answers: Floats
    """Log likelihoods, as (moments, offsets, candidates)."""
    fits: Floats
    """Log likelihoods of each offset and, last, of gaze that is unrelated to the scene."""


def weigh(params: Params, evidence: GazeEvidence, starts: Ints) -> Weighed:
    """`starts` has the first dwell of each moment."""
    paths, landmarks = evidence.densities[..., :-1], evidence.densities[..., -1:]
    others = (paths.sum(axis=-1, keepdims=True) - paths) / (paths.shape[-1] - 1)
    considered = params.loyalty * paths + (1 - params.loyalty) * others
    aimed = params.on_paths * considered + (1 - params.on_paths) * landmarks
    likelihood = _STRAY + (1 - _STRAY) * aimed
    say = evidence.weight * np.exp(-evidence.age_s / params.memory_s)
    fits = np.log(np.column_stack([likelihood.mean(axis=-1), evidence.unrelated]))
    return Weighed(
        np.add.reduceat(say[:, None, None] * np.log(likelihood), starts),
        np.add.reduceat(evidence.weight[:, None] * fits, starts),
    )


def tracker_belief(carried: Floats, fits: Floats) -> Floats:
    """The probability of each offset and, last, that the gaze is unrelated to the scene."""
    return _softmax(_LOG_PRIOR + bounded(carried) + fits)


def bounded(carried: Floats) -> Floats:
    """Earlier trials rule nothing out, since a recalibration can change everything."""
    limited: Floats = np.maximum(carried - carried.max(axis=-1, keepdims=True), -_MOST_CARRIED)
    return limited


def answer_belief(params: Params, scene: Floats, answers: Floats, tracker: Floats) -> Floats:
    """As (moments, candidates). `scene` is the scene-only belief among the candidates."""
    log_prior = params.scene_weight * np.log(scene + params.lapse)
    by_offset = _softmax(log_prior[:, None] + answers)
    belief: Floats = (tracker[:, :-1, None] * by_offset).sum(axis=1) + tracker[:, -1:] * scene
    return belief


def considered(params: Params, densities: Floats, tracker: Floats) -> int | None:
    """The candidate whose paths best explain one dwell, unless a landmark or chance does."""
    *paths, landmarks = densities[tracker[:-1].argmax()]
    rival = _STRAY / (1 - _STRAY) + (1 - params.on_paths) * landmarks
    return int(np.argmax(paths)) if params.on_paths * np.mean(paths) > rival else None


def among(belief: Floats) -> Floats:
    """Scale each row to sum to 1. A row of zeros becomes even."""
    raised = belief + 1e-12
    shares: Floats = raised / raised.sum(axis=-1, keepdims=True)
    return shares


def _softmax(logs: Floats) -> Floats:
    return among(np.exp(logs - logs.max(axis=-1, keepdims=True)))
