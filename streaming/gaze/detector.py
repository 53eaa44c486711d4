"""Find fixations, saccades, smooth pursuit and blinks as the samples arrive."""

import cmath
import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from caromlab.streaming.gaze import movements
from caromlab.streaming.gaze.labels import FARTHEST_DEG, LABELS
from caromlab.streaming.gaze.movements import GAP_S, EyeState, TracePoint, Weights
from caromlab.streaming.gaze.samples import EYE_COLUMNS, SINGLE_EYES, TIME
from caromlab.streaming.messages.gaze import Eye, EyeEvent, Movement

_UNSEEN = complex(math.nan, math.nan)


class Detector:
    """Detects the given kinds of event, separately for each eye.

    If "pursuit" is not among the kinds, pursuit is labelled as fixation, as an EyeLink does.
    """

    def __init__(self, px_per_deg: float, kinds: Collection[Movement] = LABELS) -> None:
        self._kinds = kinds
        self._found: list[EyeEvent] = []
        names = [name if name in kinds or name != "pursuit" else "fixation" for name in LABELS]
        self._eyes = [_EyeDetector(eye, px_per_deg, names, self._found) for eye in SINGLE_EYES]

    def feed(self, rows: Iterable[Sequence[float]]) -> list[EyeEvent]:
        """Take in samples, and return the events that they complete."""
        for row in rows:
            for eye in self._eyes:
                eye.add(row)
        return self._collect()

    def finish(self) -> list[EyeEvent]:
        """End and return the events that are still open. Later samples start afresh."""
        for eye in self._eyes:
            eye.finish()
        return self._collect()

    def _collect(self) -> list[EyeEvent]:
        events = [event for event in self._found if event.kind in self._kinds]
        self._found.clear()
        return events


@dataclass(slots=True)
class LabelRun:
    """Consecutive samples with one label. Positions count only while the eye was seen."""

    kind: Movement
    start_s: float
    end_s: float
    first_deg: complex = _UNSEEN
    last_deg: complex = _UNSEEN
    total_deg: complex = 0j
    seen: int = 0

    def add(self, sample: TracePoint) -> None:
        self.end_s = sample.time_s
        if not cmath.isnan(place := sample.place):
            if not self.seen:
                self.first_deg = place
            self.last_deg, self.total_deg, self.seen = place, self.total_deg + place, self.seen + 1

    def events(self, eye: Eye, px_per_deg: float) -> Iterator[EyeEvent]:
        """Yield the run's event, unless it is a fixation or pursuit with no valid sample."""
        if self.kind in ("fixation", "pursuit") and not self.seen:
            return
        start, end = self.first_deg * px_per_deg, self.last_deg * px_per_deg
        if self.kind == "fixation":
            start, end = self.total_deg / self.seen * px_per_deg, _UNSEEN
        yield EyeEvent(
            kind=self.kind,
            eye=eye,
            start_s=self.start_s,
            end_s=self.end_s,
            x_px=start.real,
            y_px=start.imag,
            end_x_px=end.real,
            end_y_px=end.imag,
            detected_by="caromlab",
        )


class _EyeDetector:
    def __init__(
        self, eye: Eye, px_per_deg: float, names: Sequence[Movement], found: list[EyeEvent]
    ) -> None:
        self._eye, self._px_per_deg, self._names, self._found = eye, px_per_deg, names, found
        self._column = EYE_COLUMNS[eye][0]
        self._weights = Weights()
        self._start()

    def _start(self) -> None:
        self._state = EyeState()
        self._trace: dict[int, TracePoint] = {}
        self._taken = self._forgotten = 0
        self._movement: LabelRun | None = None
        self._blink: LabelRun | None = None

    def add(self, row: Sequence[float]) -> None:
        state = self._state
        x_deg = row[self._column] / self._px_per_deg
        y_deg = row[self._column + 1] / self._px_per_deg
        seen = abs(x_deg) + abs(y_deg) < FARTHEST_DEG
        # An eye that has not been seen yet may not be tracked at all.
        if (seen or state.count) and math.isfinite(row[TIME]):
            self._trace[state.count] = TracePoint(
                row[TIME], complex(x_deg, y_deg) if seen else _UNSEEN
            )
            movements.advance(state, self._trace, self._weights)
            if self._taken < state.final:
                self._take_final()
            if self._movement and self._movement.kind == "saccade" and not state.in_saccade:
                self._end_runs()  # It is known to be over before the next label is.

    def finish(self) -> None:
        movements.finish(self._state, self._trace, self._weights)
        self._take_final()
        self._end_runs()
        self._start()

    def _take_final(self) -> None:
        for index in range(self._taken, self._state.final):
            self._take(self._trace[index])
        self._taken = self._state.final
        for _ in range(self._forgotten, movements.oldest_needed(self._state)):
            del self._trace[self._forgotten]
            self._forgotten += 1

    def _take(self, sample: TracePoint) -> None:
        kind, time_s, run = self._names[sample.movement], sample.time_s, self._movement
        if run is None or run.kind != kind or time_s - run.end_s > GAP_S:
            self._end_runs()
            run = self._movement = LabelRun(kind, time_s, time_s)
        run.add(sample)
        if cmath.isnan(sample.place):
            self._blink = self._blink or LabelRun("blink", time_s, time_s)
            self._blink.add(sample)
        elif self._blink:
            self._report(self._blink)
            self._blink = None

    def _end_runs(self) -> None:
        self._report(self._blink)
        self._report(self._movement)
        self._blink = self._movement = None

    def _report(self, run: LabelRun | None) -> None:
        if run:
            self._found.extend(run.events(self._eye, self._px_per_deg))
