"""Read the EyeLink link's queue into caromlab's samples and events."""

import math
from typing import Any, NamedTuple

from caromlab.streaming.gaze import codes
from caromlab.streaming.gaze.samples import UNSEEN, Row
from caromlab.streaming.messages.gaze import EyeEvent
from caromlab.streaming.trackers.eyelink.clock import TrackerClock


class Drained(NamedTuple):
    rows: list[Row]
    events: list[EyeEvent]
    texts: list[str]
    overflowed: bool


def drain(link: Any, clock: TrackerClock) -> Drained:
    """Read every waiting item. pylink's `getNewestSample` would skip some."""
    rows: list[Row] = []
    events, texts, overflowed = [], [], False
    while code := link.getNextData():
        overflowed |= code == codes.LOST_DATA
        if (item := link.getFloatData()) is None:
            continue
        if code == codes.SAMPLE:
            tracker_s = codes.sample_time_s(item.getTime(), item.getFlags())
            eyes = _eye(item.getLeftEye()) + _eye(item.getRightEye())
            rows.append((clock.to_session(tracker_s), tracker_s, *eyes))
        elif code in codes.END_EVENTS:
            events.append(_event(code, item, clock))
        elif code == codes.MESSAGE:
            texts.append(str(item.getText()))
    return Drained(rows, events, texts, overflowed)


def _place(gaze: tuple[float, float]) -> tuple[float, float]:
    return (math.nan, math.nan) if codes.MISSING in gaze else gaze


def _eye(data: Any) -> tuple[float, float, float]:
    if data is None or codes.MISSING in (gaze := data.getGaze()):
        return UNSEEN
    pupil = data.getPupilSize()
    return (gaze[0], gaze[1], pupil) if pupil > 0 else UNSEEN


def _event(code: int, item: Any, clock: TrackerClock) -> EyeEvent:
    event = EyeEvent(
        kind=codes.END_EVENTS[code],
        eye=codes.EYES[item.getEye()],
        start_s=clock.to_session(item.getStartTime() / 1000),
        end_s=clock.to_session(item.getEndTime() / 1000),
    )
    if code == codes.END_FIXATION:
        event.x_px, event.y_px = _place(item.getAverageGaze())
    elif code == codes.END_SACCADE:
        event.x_px, event.y_px = _place(item.getStartGaze())
        event.end_x_px, event.end_y_px = _place(item.getEndGaze())
    return event
