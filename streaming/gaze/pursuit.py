"""Find the smooth pursuit in gaze whose events call it fixation, as an EyeLink's do."""

from collections.abc import Iterator, Mapping, Sequence

import msgspec
import numpy as np
from numpy.typing import NDArray

from caromlab.streaming.gaze.detector import LabelRun
from caromlab.streaming.gaze.labels import LABELS, find_movements, places
from caromlab.streaming.gaze.movements import GAP_S, PURSUIT, SACCADE
from caromlab.streaming.gaze.samples import Floats
from caromlab.streaming.messages.gaze import Eye, EyeEvent

EyeTrack = tuple[Floats, Floats, Floats]
"""One eye's time_s, x_px and y_px, in order of time."""

_SLACK_S = 1e-4
_SHORTEST_PIECE_S = 0.04


def with_pursuit(
    events: Sequence[EyeEvent], tracks: Mapping[Eye, EyeTrack], px_per_deg: float
) -> list[EyeEvent]:
    """The events in order of time, with each fixation that holds pursuit cut into its parts.

    Such a fixation, if the tracker reported it, is kept with the kind "tracker_fixation".
    """
    found = [event for event in events if event.eye not in tracks]
    for eye, track in tracks.items():
        own = [event for event in events if event.eye == eye and not _is_our_pursuit(event)]
        found += _relabel(own, _Labelled(eye, track, px_per_deg))
    return sorted(found, key=lambda event: event.start_s)


def _is_our_pursuit(event: EyeEvent) -> bool:
    """Whether caromlab found this pursuit. Such events are detected again."""
    return (event.kind, event.detected_by) == ("pursuit", "caromlab")


class _Labelled:
    """One eye's samples, with the detector's labels."""

    def __init__(self, eye: Eye, track: EyeTrack, px_per_deg: float) -> None:
        self._eye, self._px_per_deg, self._time_s = eye, px_per_deg, track[0]
        self._place = places(track[1] / px_per_deg, track[2] / px_per_deg)
        self._movement = find_movements(self._time_s, self._place)
        self.pursuing = self._movement == PURSUIT

    def span(self, event: EyeEvent) -> slice:
        return slice(*self._time_s.searchsorted([event.start_s - _SLACK_S, event.end_s + _SLACK_S]))

    def holds_pursuit(self, span: slice) -> bool:
        time_s = self._time_s[span][self.pursuing[span]]
        return len(time_s) > 0 and time_s[-1] - time_s[0] >= _SHORTEST_PIECE_S

    def events(self, chosen: NDArray[np.bool_]) -> Iterator[EyeEvent]:
        """Yield the events in the chosen samples, without short leftovers at the edges."""
        changes = np.diff(self._movement).astype(bool) | (np.diff(self._time_s) > GAP_S)
        whole = np.r_[True, changes, True]
        edges = np.flatnonzero(whole | np.r_[True, np.diff(chosen), True])[: len(chosen) + 1]
        for start, stop in zip(edges[:-1].tolist(), edges[1:].tolist(), strict=True):
            long = self._time_s[stop - 1] - self._time_s[start] >= _SHORTEST_PIECE_S
            piece = long and self._movement[start] != SACCADE
            if chosen[start] and (piece or (whole[start] and whole[stop])):
                yield from self._run(start, stop).events(self._eye, self._px_per_deg)

    def _run(self, start: int, stop: int) -> LabelRun:
        kind, (start_s, end_s) = LABELS[self._movement[start]], self._time_s[[start, stop - 1]]
        place = self._place[start:stop]
        seen = place[~np.isnan(place)]
        first, last = (seen if len(seen) else place)[[0, -1]].tolist()
        return LabelRun(
            kind, float(start_s), float(end_s), first, last, complex(seen.sum()), len(seen)
        )


def _relabel(events: Sequence[EyeEvent], labelled: _Labelled) -> Iterator[EyeEvent]:
    chosen = labelled.pursuing.copy()
    for event in events:
        span = labelled.span(event)
        cut = event.kind == "fixation" and labelled.holds_pursuit(span)
        if event.kind not in ("blink", "lost"):
            chosen[span] = cut
        if not cut:
            yield event
        elif event.detected_by == "tracker":
            yield msgspec.structs.replace(event, kind="tracker_fixation")
    yield from labelled.events(chosen)
