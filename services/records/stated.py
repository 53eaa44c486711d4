"""Check the values that an experiment states in a trial's `end` message."""

import math
from typing import Any

from caromlab.envs.errors import InputError
from caromlab.envs.responses.base import SLACK_S, ResponseType
from caromlab.streaming.messages.task import Trial

_MOST_FRAMES = 2**31


def stated_fields(end: Trial, with_response: bool) -> dict[str, Any]:
    """Return the fields that are filled in. `with_response` also decides on `rt_s` and `score`."""
    actions = {"answer": end.answer} | ({"response": end.response} if with_response else {})
    numbers = {"rt_s": end.rt_s, "score": end.score} if with_response else {}
    counts = {"frames": end.frames, "dropped_frames": end.dropped_frames}
    return {
        **{name: value for name, value in actions.items() if value not in (None, "")},
        **{name: value for name, value in counts.items() if value},
        **{name: value for name, value in numbers.items() if not math.isnan(value)},
    }


def is_possible(name: str, value: Any, kind: ResponseType | None, length_s: float) -> bool:
    """Whether a stated value is in its valid range. `kind` is None if the task is not known."""
    if name in ("response", "answer"):
        try:
            return kind is None or kind.decode(value) is not None
        except InputError:
            return False
    low, high = {
        "rt_s": (0, length_s + SLACK_S),
        "score": kind.score_range if kind else (-math.inf, math.inf),
    }.get(name, (0, _MOST_FRAMES))
    return bool(low <= value <= high)
