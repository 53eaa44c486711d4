"""The gaze model's parameters. `scripts/fit_gaze_model.py` writes the files that hold them."""

import functools
from importlib.resources import files

import msgspec
import numpy as np

from caromlab.envs.arrays import Floats


class SpotShape(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How gaze is spread over the points of one kind of target.

    Below, `d` is a point's distance ahead of its object, in tens of degrees.
    """

    falloff: float = 0.0
    near: float = 0.0
    """A point is looked at in proportion to exp(-falloff d) / (d + 0.1)^near."""
    upper: float = 0.0
    central: float = 0.0
    """The log of that weight rises by `upper` for each 10 degrees upwards, and by `central` for
    each 10 degrees towards the scene's horizontal midline."""
    log_blur_deg: float = 0.0
    spread: float = 0.0
    """The blur around a point is exp(log_blur_deg + spread d) degrees."""
    tall: float = 0.0
    """This is added to the log of the vertical blur, and subtracted from the horizontal."""
    lead_s: float = 0.0
    """How far the eye is ahead of a moving object. It is negative for a lag."""
    pull_x: float = 0.0
    pull_y: float = 0.0
    """The share of the way to the scene's centre by which the eye falls short of a point."""


class Movement(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How the eye moves while it is on one kind of target."""

    dwell_s: float = 0.4
    """The mean time between two saccades."""
    gain: float = 0.0
    """The pursuit gain: the eye's velocity divided by that of the target's object."""


class EyeParams(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The parameters that are in degrees and seconds, and so carry over to other tasks."""

    shapes: dict[str, SpotShape]
    offset_deg: float
    """The scale of a tracker's constant error, along each axis."""
    movements: dict[str, Movement] = {}
    """The movement on each kind of target, and on `elsewhere`."""
    slip_deg_s: float = 2.0
    """The scale of the eye's velocity around the velocity that the gain predicts."""
    source: str = ""

    def movement(self, kind: str) -> Movement:
        return self.movements.get(kind, Movement())


class Shares(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How much each of a task's targets is looked at, for each question that people have."""

    questions: tuple[str, ...]
    knots: list[list[float]]
    """For each cue, the values between which its effect is interpolated."""
    effects: dict[str, list[list[float]]] = {}
    """For each target, what each knot adds to the log of its share; a row for each question."""
    evidence_s: float = 1.0
    """The seconds of gaze that count as one observation. This calibrates the questions."""
    source: str = ""

    def basis(self, cues: Floats) -> Floats:
        """Return each knot's weight in the linear interpolation, as (frame, knot)."""
        return np.column_stack(
            [
                np.interp(cue, knots, row)
                for cue, knots in zip(cues.T, self.knots, strict=True)
                for row in np.eye(len(knots))
            ]
        )

    def logits(self, cues: Floats, names: list[str]) -> Floats:
        """Return the unnormalised log shares, as (frame, question, target)."""
        effects = np.array([self.effects[name] for name in names])
        logits: Floats = np.tensordot(self.basis(cues), effects.T, 1)
        return logits


@functools.cache
def fitted_eye() -> EyeParams:
    """The parameters that ship with caromlab. Their `source` says whose gaze they come from."""
    return msgspec.json.decode(files(__package__).joinpath("eye.json").read_bytes(), type=EyeParams)
