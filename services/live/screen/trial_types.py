"""Which class runs a trial, for each response type."""

from caromlab.envs.errors import InputError
from caromlab.envs.responses.base import ResponseType
from caromlab.envs.responses.keys import Choice, HeldKeys
from caromlab.envs.responses.pointer import Point, Rating
from caromlab.services.live.screen.held_keys_trial import HeldKeysTrial
from caromlab.services.live.screen.mouse_trials import PointTrial, RatingTrial
from caromlab.services.live.screen.trials import StillTrial

_TRIAL_TYPES: dict[type, type[StillTrial]] = {
    HeldKeys: HeldKeysTrial,
    Choice: StillTrial,
    Point: PointTrial,
    Rating: RatingTrial,
}


def trial_type(response: ResponseType) -> type[StillTrial]:
    """The class that takes this kind of response."""
    for kind in type(response).__mro__:
        if kind in _TRIAL_TYPES:
            return _TRIAL_TYPES[kind]
    raise InputError(f"the window cannot take a response of the type {type(response).__name__}")
