"""Read EyeLink ASC files, a stretch at a time.

Nearly every line is a sample. Those are cut out in runs and parsed by NumPy, and only the rest
pass through Python.
"""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

import numpy as np

from caromlab.streaming.errors import StreamingError
from caromlab.streaming.gaze.gaze_file import GazeFile, blank_unseen, decode_message
from caromlab.streaming.gaze.samples import (
    EYE_COLUMNS,
    Floats,
    as_samples,
    name_eyes,
    unseen_table,
)
from caromlab.streaming.messages.gaze import Eye, EyeEvent

MAX_LINE_CHARACTERS = 2**16
_STRETCH_CHARACTERS = 2**18
_MAX_TIME_MS = 2**32

_OTHER_LINE = re.compile(r"\n([^0-9\n][^\n]*)")
_LONE_DOT = re.compile(r"(?<=\s)\.(?!\S)")
_INDENTED_SAMPLE = re.compile(r"\s+(\d{4,10})(?:\.[05])?\s")
_RECORD = re.compile(
    r"\s*(MSG\s|(START|END|INPUT|BUTTON)\s+\d|V?PRESCALER\s|[SE](FIX|SACC|BLINK)\s+[LR]\s"
    r"|(SAMPLES|EVENTS)\s+(GAZE|HREF|PUPIL)|PUPIL\s+(AREA|DIAMETER)|>>>>|$)",
    re.IGNORECASE,
)
"""The start of a line that is edf2asc's own, and so ends a message of several lines."""
_NUMBER = r"[-.,\d]+(?!\S)"
_NUMBERS = re.compile(rf"\s*(\d+(?:[.,]\d+)?)(?:;|\s+{_NUMBER})(\s+{_NUMBER}\s+{_NUMBER})?")
_PLAIN_SAMPLE = re.compile(r"\n[.\d]+(?:\t +(?:-?\d+\.\d|\.)){2}\t")
"""A sample as edf2asc pads it. This cheap test speeds up files with many messages."""
_NEXT_LINE = re.compile(r"\n+([^\n]+)")
_LAG_MS = 100
"""How far a sample's stamp may be from that of the message or the START before it."""
_EYES: dict[str, Eye] = {"L": "left", "R": "right"}


class _BadLineError(ValueError):
    """Its arguments are the line and the cause."""


def stream_asc(path: Path) -> Iterator[GazeFile]:
    """The file in stretches, in memory that does not grow with it."""
    parser, lines_before = _Parser(), 0
    with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
        for text in _stretches(file):
            try:
                yield from parser.parse(text)
            except _BadLineError as error:
                line, cause = error.args
                before = text[: f"{text}\n".find(f"{line}\n")].count("\n")
                shown = repr(" ".join(line[:70].split()))[:80]
                raise StreamingError(
                    f"{path}, line {lines_before + before}: {cause}: {shown}"
                ) from None
            lines_before += text.count("\n")
    yield parser.finish()
    if not parser.rate_hz:
        raise StreamingError(
            f"{path}: no SAMPLES or EVENTS line, so not an ASC file as edf2asc writes it (or it"
            " was saved as UTF-16)"
        )


def _stretches(file: TextIO) -> Iterator[str]:
    """Whole lines, each with its newline in front."""
    while text := file.read(_STRETCH_CHARACTERS):
        text = f"\n{text}{file.readline(MAX_LINE_CHARACTERS + 1)}"
        whole, _, rest = text.rpartition("\n")
        yield whole if not rest or _is_torn(rest, whole) else text


def _is_torn(last: str, before: str) -> bool:
    """Whether the file was cut off inside its last line, which has no newline."""
    words = last.split() or [""]
    if len(last) > MAX_LINE_CHARACTERS:
        return False
    if words[0][:1].isdigit():
        samples = (line for line in reversed(before.split("\n")) if line[:1].isdigit())
        return len(words) < len(next(samples, "").split())
    return len(words) < {"EFIX": 8, "ESACC": 11, "EBLINK": 5, "MSG": 3}.get(words[0], 0)


def _number(word: str) -> float:
    value = math.nan if word == "." else float(word.replace(",", "."))
    return value if math.isfinite(value) else math.nan


def _time_ms(word: str) -> float:
    if not 0 <= (time_ms := _number(word)) <= _MAX_TIME_MS:
        raise ValueError(word)
    return time_ms


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


class _Parser:
    """Reads an ASC file in stretches, and keeps the state that later lines depend on."""

    def __init__(self) -> None:
        self.rate_hz = 0.0
        self._eye: Eye = "right"
        self._columns: tuple[int, ...] = ()
        self._events_in_pixels = True
        self._block_start_ms = math.inf
        self._new_block = False
        self._last_ms = -math.inf
        self._runs: list[str] = []
        self._part = GazeFile()
        self._started_ms = 0.0
        self._message: list[str] = []
        """The lines of the last message, for as long as more may follow."""
        self._message_ms = 0.0

    def parse(self, text: str) -> Iterator[GazeFile]:
        run, *others = _OTHER_LINE.split(text)
        self._read_run(run)
        for line, run in zip(others[::2], others[1::2], strict=True):
            if len(line) > MAX_LINE_CHARACTERS:
                raise _BadLineError(line, f"a line of over {MAX_LINE_CHARACTERS} characters")
            if self._message and not _RECORD.match(line) and not self._is_sample(line):
                self._message.append(line)
                self._read_run(run)
                continue
            words = line.upper().split() or [""]
            if words[0]:
                self._end_message()
            if words[0] in ("START", "SAMPLES") or "GAZE_COORDS" in words:
                yield self._finish_part()  # The columns or the screen may change here.
            try:
                self._read_line(line, words)
            except _BadLineError:
                raise
            except (ValueError, LookupError):
                raise _BadLineError(line, f"a damaged {words[0]} line") from None
            self._read_run(run)
        yield self._finish_part()

    def finish(self) -> GazeFile:
        self._end_message()
        return self._finish_part()

    def _read_run(self, run: str) -> None:
        """Lines that start with a digit are samples, but for the further lines of a message."""
        if _PLAIN_SAMPLE.match(run):
            self._end_message()
        start = 0
        while self._message and (found := _NEXT_LINE.match(run, start)):
            if self._is_sample(found[1]):
                self._end_message()
            else:
                self._message.append(found[1])
                start = found.end()
        self._runs.append(run[start:])

    def _is_sample(self, line: str) -> bool:
        """Whether a line that follows a message is a sample, be it sound or damaged."""
        found = _NUMBERS.match(line)
        if not found or not (time_ms := _number(found[1])) >= self._started_ms - _LAG_MS:
            return False
        if found[2] and "\t" in line:
            return True
        # A calibration report has indented rows of any numbers, set apart by spaces.
        first = self._message[0]
        report, indented = "!CAL" in first.upper(), _indent(line) > _indent(first)
        if abs(time_ms - self._message_ms) <= _LAG_MS:
            return not (report and indented)
        return bool(found[2]) and not (report or indented)

    def _end_message(self) -> None:
        if self._message:
            first, *more = self._message
            text, self._message = "".join(first.split(None, 2)[2:]).rstrip(), []
            if more:
                text = "\n".join([text, *map(str.rstrip, more)])
            if not text.isascii():
                text = decode_message(text.encode(errors="surrogateescape"))
            self._part.add_message(self._message_ms, text)

    def _read_line(self, line: str, words: list[str]) -> None:
        match words[0]:
            case "MSG":
                self._message_ms, self._message = _time_ms(words[1]), [line]
            case "EFIX" | "ESACC" | "EBLINK":
                self._read_event(words)
            case "START" if "SAMPLES" in words or "EVENTS" in words:
                self._block_start_ms, self._new_block = _time_ms(words[1]), True
                self._started_ms = self._block_start_ms
            case "END":
                self._block_start_ms = math.inf
            case "SAMPLES" | "EVENTS" if "RATE" in words:
                self._read_layout(line, words)
            case "PRESCALER" if _number(words[1]) != 1:
                raise _BadLineError(line, "positions are scaled; convert the EDF with edf2asc")
            case _:
                indented = _INDENTED_SAMPLE.match(line)
                if indented and int(indented[1]) >= self._block_start_ms:
                    self._runs.append(f"\n{line}")

    def _read_layout(self, line: str, words: list[str]) -> None:
        self.rate_hz = _number(words[words.index("RATE") + 1])
        if not (1 <= self.rate_hz <= 10_000 and {"LEFT", "RIGHT"} & set(words)):
            raise ValueError(line)
        self._eye = name_eyes("LEFT" in words, "RIGHT" in words)
        if words[0] == "EVENTS":
            self._events_in_pixels = words[1] == "GAZE"
        elif words[1] == "GAZE":
            self._columns = tuple(x + i for x in EYE_COLUMNS[self._eye] for i in range(3))
        else:
            raise _BadLineError(line, "the samples are not screen positions; use `edf2asc -sg`")

    def _read_event(self, words: list[str]) -> None:
        if "." in words[2:4]:
            return  # It began before the recording did.
        start_s, end_s = _time_ms(words[2]) / 1000, _time_ms(words[3]) / 1000
        event = EyeEvent(kind="blink", eye=_EYES[words[1]], start_s=start_s, end_s=end_s)
        if words[0] != "EBLINK":
            event.kind = "fixation" if words[0] == "EFIX" else "saccade"
        if event.kind != "blink" and self._events_in_pixels:
            event.x_px, event.y_px = _number(words[5]), _number(words[6])
            if event.kind == "saccade":
                event.end_x_px, event.end_y_px = _number(words[7]), _number(words[8])
        self._part.events.append(event)

    def _finish_part(self) -> GazeFile:
        part, text = self._part, "".join(self._runs)
        part.rate_hz, part.eye = self.rate_hz, self._eye
        if text and not text.isspace():
            part.samples = as_samples(self._read_samples(text))
            part.block_starts, self._new_block = [0] if self._new_block else [], False
        self._part, self._runs = part.finish_stretch(), []
        return part

    def _read_samples(self, text: str) -> Floats:
        if not self._columns:
            raise _BadLineError(
                text.lstrip().partition("\n")[0],
                "a sample before any SAMPLES line, so its columns are unknown",
            )
        values = _parse_rows(text, 1 + len(self._columns))
        time_ms = values[:, 0]
        steps_ms = np.diff(time_ms, prepend=self._last_ms)
        if not (sound := (steps_ms >= 0) & (time_ms <= _MAX_TIME_MS)).all():
            line = [line for line in text.split("\n") if line.strip()][sound.argmin()]
            raise _BadLineError(line, "the time goes back, or is out of range")
        self._last_ms = time_ms[-1]
        if self.rate_hz > 1000:
            # Without -ftime, two samples share a whole stamp. A block may open on the second.
            time_ms[steps_ms == 0] += 0.5
            if self._new_block and steps_ms[1:3].tolist() == [1, 0]:
                time_ms[0] += 0.5
        table = unseen_table(time_ms / 1000)
        table[:, self._columns[0] : self._columns[-1] + 1] = values[:, 1:]
        blank_unseen(table)
        return table


def _parse_rows(text: str, columns: int) -> Floats:
    """The first numbers of each line. Velocity, input, status and the like come after them."""

    def load(lines: str) -> Floats:
        return np.loadtxt(lines.split("\n"), usecols=range(columns), ndmin=2, comments=None)

    def tidy(lines: str) -> str:
        return _LONE_DOT.sub("nan", lines.replace(",", "."))

    try:
        return load(text.replace(" .\t", " nan\t"))  # As edf2asc writes it: `tidy` is slow.
    except ValueError:
        pass
    try:
        return load(tidy(text))
    except ValueError:
        for line in filter(str.strip, text.split("\n")):
            try:
                load(tidy(line))
            except ValueError:
                cause = f"a sample must start with {columns} numbers, set apart by tabs or spaces"
                raise _BadLineError(line, cause) from None
        raise
