"""The gaze model's parameters. `scripts/fit_gaze_model.py` writes the files that hold them."""

import functools
from importlib.resources import files

import msgspec
import numpy as np

from caromlab.envs.arrays import Floats


class SpotShape(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Where on one kind of target the eye rests. `d` is the distance ahead, in tens of degrees."""

    falloff: float = 0.0
    near: float = 0.0
    """A point is looked at in proportion to exp(-falloff d) / (d + 0.1)^near."""
    upper: float = 0.0
    central: float = 0.0
    """What 10 degrees up, and 10 degrees nearer the scene's midline, add to the log of that."""
    log_blur_deg: float = 0.0
    spread: float = 0.0
    """The blur around a point is exp(log_blur_deg + spread d) degrees."""
    tall: float = 0.0
    """Added to the log of the blur along y, and taken from that along x."""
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
    """The eye's velocity over that of the target's object."""


class EyeParams(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The parameters that are in degrees and seconds, and so carry over to other tasks."""

    shapes: dict[str, SpotShape]
    offset_deg: float
    """The scale of a tracker's constant error, along each axis."""
    movements: dict[str, Movement] = {}
    """For each kind of target, and for looks elsewhere."""
    slip_deg_s: float = 2.0
    """The scale of the eye's velocity around what the gain gives."""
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
    """How much gaze counts as one independent look. It calibrates the questions' probabilities."""
    source: str = ""

    def basis(self, cues: Floats) -> Floats:
        """The weight of each knot, as (frame, knot)."""
        return np.column_stack(
            [
                np.interp(cue, knots, row)
                for cue, knots in zip(cues.T, self.knots, strict=True)
                for row in np.eye(len(knots))
            ]
        )

    def logits(self, cues: Floats, names: list[str]) -> Floats:
        """As (frame, question, target)."""
        effects = np.array([self.effects[name] for name in names])
        logits: Floats = np.tensordot(self.basis(cues), effects.T, 1)
        return logits


@functools.cache
def fitted_eye() -> EyeParams:
    """The parameters that ship with caromlab. Their `source` says whose gaze they come from."""
    return msgspec.json.decode(files(__package__).joinpath("eye.json").read_bytes(), type=EyeParams)
