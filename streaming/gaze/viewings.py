"""Convert session times to a scene's own time, which pauses between viewings."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from caromlab.streaming.messages.task import Viewing


def scene_times_s(
    times_t: NDArray[np.float64], onset_t: float, viewings: Sequence[Viewing]
) -> NDArray[np.float64]:
    """The scene's time at each of these session times, or NaN while the scene was not shown."""
    if not viewings:
        return np.where(times_t >= onset_t, times_t - onset_t, np.nan)
    found_s = np.full(len(times_t), np.nan)
    for viewing in viewings:
        played_s = times_t - viewing.t
        during = (played_s >= 0) & (played_s < viewing.duration_s)
        found_s[during] = viewing.time_s + played_s[during]
    return found_s
