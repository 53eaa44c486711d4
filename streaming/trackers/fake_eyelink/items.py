"""What the fake link hands out, with pylink's getters, and each item's line in an ASC file."""
# ruff: noqa: N802

import math
from typing import NamedTuple

from caromlab.streaming.gaze import codes
from caromlab.streaming.gaze.samples import LEFT, RIGHT, TIME, Row
from caromlab.streaming.messages.gaze import Eye, EyeEvent

Place = tuple[float, float]

_CODES: dict[str, int] = {kind: code for code, kind in codes.END_EVENTS.items()}
_NOWHERE = (codes.MISSING, codes.MISSING)


def _place(x_px: float, y_px: float) -> Place:
    return _NOWHERE if math.isnan(x_px) else (x_px, y_px)


def _columns(place: Place) -> str:
    return "   .\t   ." if place == _NOWHERE else f"{place[0]:7.1f}\t{place[1]:7.1f}"


class SampleData(NamedTuple):
    gaze: Place
    pupil: float

    @classmethod
    def of(cls, x_px: float, y_px: float, pupil: float) -> "SampleData":
        size = 0.0 if math.isnan(x_px) else pupil if pupil > 0 else 1.0
        return cls(_place(x_px, y_px), size)

    def getGaze(self) -> Place:
        return self.gaze

    def getPupilSize(self) -> float:
        return self.pupil


class Sample(NamedTuple):
    stamp_ms: int
    flags: int
    left: SampleData | None
    right: SampleData | None

    @classmethod
    def of(cls, row: Row, eye: Eye) -> "Sample":
        stamp_ms, half = divmod(round(row[TIME] * 2000), 2)
        left = None if eye == "right" else SampleData.of(*row[LEFT:RIGHT])
        right = None if eye == "left" else SampleData.of(*row[RIGHT:])
        return cls(stamp_ms, half * codes.ADD_HALF_MS, left, right)

    def getTime(self) -> int:
        return self.stamp_ms

    def getFlags(self) -> int:
        return self.flags

    def getLeftEye(self) -> SampleData | None:
        return self.left

    def getRightEye(self) -> SampleData | None:
        return self.right

    def line(self) -> str:
        eyes = [f"{_columns(e.gaze)}\t{e.pupil:7.1f}" for e in (self.left, self.right) if e]
        return "\t".join([str(self.stamp_ms), *eyes, "." * (1 + 2 * len(eyes))])


class Event(NamedTuple):
    code: int
    eye: int
    start_ms: int
    end_ms: int
    start: Place
    end: Place

    @classmethod
    def of(cls, event: EyeEvent) -> tuple[int, "Event"]:
        times_ms = round(event.start_s * 1000), round(event.end_s * 1000)
        places = _place(event.x_px, event.y_px), _place(event.end_x_px, event.end_y_px)
        code = _CODES[event.kind]
        return code, cls(code, codes.EYES.index(event.eye), *times_ms, *places)

    def getEye(self) -> int:
        return self.eye

    def getStartTime(self) -> int:
        return self.start_ms

    def getEndTime(self) -> int:
        return self.end_ms

    def getStartGaze(self) -> Place:
        return self.start

    def getAverageGaze(self) -> Place:
        return self.start

    def getEndGaze(self) -> Place:
        return self.end

    def line(self) -> str:
        span = f"{'LR'[self.eye]} {self.start_ms}\t{self.end_ms}\t{self.end_ms - self.start_ms + 1}"
        if self.code == codes.END_FIXATION:
            return f"EFIX {span}\t{_columns(self.start)}\t0"
        if self.code == codes.END_SACCADE:
            return f"ESACC {span}\t{_columns(self.start)}\t{_columns(self.end)}\t0.00\t0"
        return f"EBLINK {span}"


class MessageItem(NamedTuple):
    stamp_ms: int
    text: str

    def getText(self) -> str:
        return self.text

    def line(self) -> str:
        return f"MSG\t{self.stamp_ms} {self.text}"


def asc_header(stamp_ms: int, eye: Eye, rate_hz: float) -> str:
    eyes = "LEFT\tRIGHT" if eye == "both" else eye.upper()
    layout = f"GAZE\t{eyes}\tRATE\t{rate_hz:.2f}\tTRACKING\tCR\tFILTER\t0"
    return (
        f"START\t{stamp_ms}\t{eyes}\tSAMPLES\tEVENTS\nPRESCALER\t1\nVPRESCALER\t1\nPUPIL\tAREA\n"
        f"EVENTS\t{layout}\nSAMPLES\t{layout}"
    )
