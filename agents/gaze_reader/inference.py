"""The gaze reader's model: how gaze is divided among targets before each possible answer."""

import math
from typing import Annotated

import msgspec
import numpy as np

from caromlab.agents.agent import Free
from caromlab.agents.gaze_model.filter import GazeFilter
from caromlab.agents.gaze_model.params import SpotShape, fitted_eye
from caromlab.agents.gaze_model.spots import FREEDOM, Spots, make_spots
from caromlab.agents.gaze_model.targets import Targets
from caromlab.envs.arrays import Floats

_STRAY = 0.15  # The share of gaze that falls anywhere.

Share = Annotated[float, msgspec.Meta(gt=0, lt=1)]
Positive = Annotated[float, msgspec.Meta(gt=0, le=1000)]
OnPaths = Annotated[Share, Free(0.1, 0.9)]
Memory = Annotated[Positive, Free(0.2, 10, log=True)]
UnitsPerDegree = Annotated[float, msgspec.Meta(ge=1, le=1000)]


class Params(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The parameters that link gaze to answers. The defaults are cautious guesses."""

    on_paths: OnPaths = 0.5
    """The share of gaze that goes to some answer's targets, and not to the ball or landmarks."""
    loyalty: Annotated[Share, Free(0.3, 0.99)] = 0.75
    """Of the gaze on answers' targets, the share on the answer that the person then gives."""
    memory_s: Memory = 1.5
    """The time in which the influence of a look falls to 1/e."""
    scene_weight: Annotated[Positive, Free(0.2, 2)] = 1.0
    """The power to which the scene-only belief is raised, as the prior."""
    lapse: Annotated[Share, Free(0.005, 0.3, log=True)] = 0.03
    """Added to each answer's scene-only probability, so that gaze can overrule it."""
    width_radii: Annotated[float, msgspec.Meta(ge=0.5, le=10)] | None = None
    """The SD of gaze about what is looked at, in ball radii. The default is people's."""
    units_per_deg: UnitsPerDegree = 26.0
    """The scene units in a degree of visual angle. The default suits the default rig."""
    scene_model: str = ""
    """The agent that predicts from the scene alone, or its fit file. Empty means the paper's
    model."""


def answer_spots(params: Params, targets: Targets) -> Spots:
    """Make the targets' spots, with the look-ahead and the lag that were fitted to people.

    Every spot gets the blur of an object. The fitted blur of paths is wider because it includes
    uncertainty, which an agent's noisy paths already show. The fitted preference for parts of the
    screen is left out, since it may hold only for the collision task.
    """
    shapes = fitted_eye().shapes
    log_blur_deg = shapes["object"].log_blur_deg
    if params.width_radii:
        sd_deg = params.width_radii * targets.ball_radius / targets.units_per_deg
        log_blur_deg = math.log(sd_deg * math.sqrt((FREEDOM - 2) / FREEDOM))
    carried = {
        kind: SpotShape(shape.falloff, shape.near, log_blur_deg=log_blur_deg, lead_s=shape.lead_s)
        for kind, shape in shapes.items()
    }
    return make_spots(targets, carried)


def answer_shares(params: Params, targets: Targets) -> Floats:
    """Return the shares of gaze before each answer, as (answer, target), `elsewhere` last."""
    whose = np.array([-1 if each.answer is None else each.answer for each in targets.each])
    answers = np.arange(whose.max() + 1)[:, None]
    considered = np.where(whose == answers, params.loyalty, (1 - params.loyalty) / answers.max())
    aimed = np.where(whose < 0, 1 - params.on_paths, params.on_paths * considered)
    each = (1 - _STRAY) * aimed / (whose == whose[:, None]).sum(axis=0)
    return np.column_stack([each, np.full(len(answers), _STRAY)])


def answer_filter(params: Params, before: GazeFilter | None) -> GazeFilter:
    """Make a new trial's filter. One dwell on a path counts as one observation."""
    eye = fitted_eye()
    return GazeFilter(eye, eye.movement("counterfactual").dwell_s, params.memory_s, before)


def log_prior(params: Params, scene: Floats) -> Floats:
    """Return the answers' log prior, given the scene model's belief about them."""
    return params.scene_weight * np.log(scene + params.lapse)


def normalised(belief: Floats) -> Floats:
    """Scale each row to sum to 1. A row of zeros becomes even."""
    raised = belief + 1e-12
    shares: Floats = raised / raised.sum(axis=-1, keepdims=True)
    return shares
