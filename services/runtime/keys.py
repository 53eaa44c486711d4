"""Turn key and click messages into input events, for the experiment and for exports alike."""

import contextlib
from collections.abc import Iterable, Sequence

from caromlab.envs.arrays import Floats
from caromlab.envs.errors import InputError
from caromlab.envs.responses.base import InputEvent, Response, ResponseType
from caromlab.streaming.messages.task import Click, KeyEdge, Trial

TIMED_OUT, ENDED_BY_HOOK = "timed_out", "ended_by_hook"
"""The flags of a trial that our window stopped before the person or the scene did."""
_ROUNDING_S = 1e-6


class DownKeys:
    """The keys that are down.

    Each source has its own, but a forced release applies to all sources.
    """

    def __init__(self) -> None:
        self._presses: dict[tuple[str, str], KeyEdge] = {}

    @property
    def presses(self) -> list[KeyEdge]:
        """The edge by which each went down."""
        return list(self._presses.values())

    @property
    def actions(self) -> set[str]:
        return {edge.action for edge in self._presses.values() if edge.action}

    def take(self, edge: KeyEdge) -> None:
        name = edge.action or edge.key
        if edge.down:
            self._presses[edge.source, name] = edge
        elif edge.forced:
            self._presses = {key: press for key, press in self._presses.items() if key[1] != name}
        else:
            self._presses.pop((edge.source, name), None)


def input_events(
    messages: Iterable[KeyEdge | Click], onset_t: float, response: ResponseType
) -> list[InputEvent]:
    """The events that `response.derive` takes: in order of time, and timed from the onset.

    Input that means nothing to this response type is left out. A key that several sources hold
    is released when the last of them lets go. Input that may have come before the onset, by its
    `earliest_t`, is taken to have done so.
    """

    def time_of(message: KeyEdge | Click) -> float:
        unsure = message.earliest_t < onset_t <= message.t
        return (message.earliest_t if unsure else message.t) - onset_t

    down, events = DownKeys(), []
    for message in sorted(messages, key=time_of):
        time_s = time_of(message)
        if isinstance(message, KeyEdge):
            down.take(message)
            still_held = not message.down and message.action in down.actions
            if message.action in response.keys and not still_held:
                events.append(InputEvent(time_s, message.action, message.down))
        elif not response.keys:
            with contextlib.suppress(InputError):
                events.append(InputEvent(time_s, response.encode(response.decode(message.value))))
    return events


def is_cut_short(end: Trial) -> bool:
    """Whether a time limit or a hook ended the trial."""
    return TIMED_OUT in end.flags or ENDED_BY_HOOK in end.flags


def response_until(
    response: ResponseType, events: Sequence[InputEvent], times_s: Floats, end_s: float
) -> Response:
    """The response in a trial that was cut short. No later input and no later poll counts."""
    if response.changes_over_time:
        return response.derive(events, times_s[times_s <= end_s + _ROUNDING_S])
    return response.derive([e for e in events if e.time_s <= end_s + _ROUNDING_S], times_s)
