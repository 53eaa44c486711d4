"""A recording as tidy data frames. docs/recordings.md describes every column."""

import json
import logging
import math
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from msgspec.structs import astuple

from caromlab.envs.arrays import Floats
from caromlab.envs.responses.base import ResponseType, Value
from caromlab.services.records.gaze import (
    FEW_MESSAGES,
    GazeCounts,
    Track,
    count_gaze,
    read_track,
    sample_batches,
    track_of,
)
from caromlab.services.records.session import read_session
from caromlab.services.records.trials import TrialRecord
from caromlab.services.rig.accepted import Accepted
from caromlab.services.rig.senders import is_from_its_model
from caromlab.streaming.gaze.samples import mean_position
from caromlab.streaming.messages.base import Message
from caromlab.streaming.messages.gaze import SAMPLE, EyeEvent, Samples
from caromlab.streaming.messages.system import Note
from caromlab.streaming.messages.task import BallSample, Click, Flip, KeyEdge, Prediction
from caromlab.streaming.recording import Recording

TABLES = (
    *("trials", "keys", "key_series", "gaze", "fixations", "eye_events", "predictions"),
    *("flips", "ball", "notes"),
)
"""Those that every export has."""
CLICKS = "clicks"

_TRIAL_COLUMNS: dict[str, type] = {
    "trial": int,
    "position": int,
    "scene": str,
    "condition": str,
    "shown_model": str,
    "status": str,
    "practice": bool,
    "counted": bool,
    "swapped": bool,
    "onset_s": float,
    "duration_s": float,
    "correct": bool,
    "rt_s": float,
    "score": float,
    "frames": int,
    "dropped_frames": int,
    "flags": str,
}
_NAMING: dict[str, type] = {"source": str, "trial": int}
"""The fields by which a message names its trial."""


class Tables:
    """Each method gives one table of an open recording, with the colour swaps undone."""

    def __init__(self, recording: Recording) -> None:
        self._recording, self._accepted = recording, Accepted(recording)
        self.session = read_session(recording)
        self._trials = self.session.trials
        self._kind = self.session.task.response if self.session.task else None
        self._onsets_t = np.array([trial.onset_t for trial in self._trials])
        self._ends_t = np.array([trial.end_t for trial in self._trials])

    @property
    def names(self) -> tuple[str, ...]:
        """Those of its tables. It has `clicks` if its task is answered so, or if any was sent."""
        by_mouse = (self._kind and not self._kind.keys) or self._accepted.read(Click)
        return (*TABLES, CLICKS) if by_mouse else TABLES

    @cached_property
    def track(self) -> Track:
        return read_track(self._recording)

    def parts(self, name: str) -> Iterable[pl.DataFrame]:
        """The rows of any table, in parts."""
        if name == "trials":
            for text in self.session.unreadable:
                logging.getLogger("caromlab").warning("%s: %s", self._recording.path, text)
        return self.gaze() if name == "gaze" else [getattr(self, name)()]

    def trials(self) -> pl.DataFrame:
        session = self.session
        gaze_counts = count_gaze(session, self.track, self._recording.read(EyeEvent))
        frame = pl.DataFrame(map(_trial_row, self._trials), _TRIAL_COLUMNS, orient="row")
        before, after = frame[:, :"duration_s"], frame[:, "correct":]
        frame = before.hstack(self._responses()).hstack(after)
        names = ["trial", *(f"gaze_{name}" for name in GazeCounts.__struct_fields__[1:])]
        counts = pl.DataFrame(map(astuple, gaze_counts), dict.fromkeys(names, int), orient="row")
        return (
            self._owned(frame)
            .join(counts, "trial", "left", maintain_order="left")
            .with_columns(
                task=pl.lit(session.task_name or None, pl.String),
                simulated=session.simulated,
                gaze_source=pl.lit(session.gaze_kind),
                gaze_simulated=session.gaze_simulated,
            )
        )

    def _responses(self) -> pl.DataFrame:
        """Each trial's response and answer. Without the task, they are as the experiment said."""
        kinds = [trial.response_type for trial in self._trials if trial.task]
        if not kinds:
            ends = [trial.events.get("end") for trial in self._trials]
            values = {n: [getattr(end, n, None) for end in ends] for n in ("response", "answer")}
            return _value_columns(self._kind, **values)
        rows = [
            _value_columns(
                t.response_type if t.task else kinds[0], response=[t.response], answer=[t.answer]
            )
            for t in self._trials
        ]
        return pl.concat(rows, how="diagonal_relaxed")

    def keys(self) -> pl.DataFrame:
        columns = {"earliest_t": float, "key": str, "action": str}
        frame = self._read(
            KeyEdge, columns | {"down": bool, "forced": bool}, earliest_t="earliest_s"
        )
        shown = frame.with_columns(shown_action="action")
        return self._timed(shown, self._during(frame["time_s"].to_numpy()), actions=["action"])

    def clicks(self) -> pl.DataFrame:
        columns = dict.fromkeys(("earliest_t", "x_px", "y_px"), float)
        values: dict[str, Callable[[Click], float | None]] = {
            "x": lambda m: m.value[0] if isinstance(m.value, tuple) else None,
            "y": lambda m: m.value[1] if isinstance(m.value, tuple) else None,
            "rating": lambda m: None if isinstance(m.value, tuple) else m.value,
        }
        frame = self._read(Click, columns, values, earliest_t="earliest_s")
        return self._timed(frame, self._during(frame["time_s"].to_numpy()))

    def key_series(self) -> pl.DataFrame:
        rows = [
            (trial.number, trial.name, counted, time_s, response, condition)
            for trial in self._trials
            if not trial.cut_off
            for counted, condition in [
                (trial.counted and not trial.ended_early, trial.condition or None)
            ]
            for time_s, response in trial.series
        ]
        columns = {"trial": int, "scene": str, "counted": bool, "trial_time_s": float}
        frame = pl.DataFrame(rows, columns | {"response": str, "condition": str}, orient="row")
        return self._owned(frame.with_columns(simulated=self.session.simulated))

    def gaze(self) -> Iterator[pl.DataFrame]:
        """In parts, since an hour can hold seven million rows. It reads `track` on the way."""
        tracks = []
        for samples in sample_batches(self._recording):
            tracks.append(np.stack([samples["time_s"], *mean_position(samples)]))
            yield self._gaze_part(samples, *tracks[-1][1:])
        self.track = track_of(tracks)

    def _gaze_part(self, samples: Samples, x_px: Floats, y_px: Floats) -> pl.DataFrame:
        index = self._during(samples["time_s"])
        places = self._places(x_px, y_px, index)
        places |= {name: samples[name] for name in (SAMPLE.names or ())[2:]}
        # Trackers measure in single precision, and the shorter numbers halve a CSV file.
        columns = {"time_s": samples["time_s"], "tracker_time_s": samples["tracker_time_s"]}
        columns |= {name: values.astype(np.float32) for name, values in places.items()}
        # Read back by itself, gaze must still say what it may be pooled with.
        frame = pl.DataFrame(columns).with_columns(
            condition=self._conditions[index], gaze_simulated=self.session.gaze_simulated
        )
        return self._timed(frame, index)

    def fixations(self) -> pl.DataFrame:
        return self._eye_events.filter(kind="fixation").drop(
            "kind", "end_x_px", "end_y_px", "lost_samples"
        )

    def eye_events(self) -> pl.DataFrame:
        return self._eye_events.filter(pl.col("kind") != "fixation")

    def predictions(self) -> pl.DataFrame:
        """A belief has a column for each outcome, after any that its response type adds."""
        said = self._accepted.read(Prediction)
        own = {message.model for message in said if is_from_its_model(message)}
        for message in said:  # Another client's beliefs must not pass for those of the rig's model.
            if message.model in own and not is_from_its_model(message):
                message.model += f" (from {message.sender})"
        kind, named = self._kind, (name for message in said for name in message.belief)
        outcomes = kind.outcomes if kind else tuple(dict.fromkeys(named))
        given = np.array([[*map(m.belief.get, outcomes)] for m in said], float)
        given = given.reshape(len(said), len(outcomes))
        beliefs = kind.belief_columns(probabilities(given, math.nan)) if kind else {}
        beliefs |= {f"p_{name}": column for name, column in zip(outcomes, given.T, strict=True)}
        first = {"t": float, "trial": int, "model": str, "time_s": float, "input_t": float}
        frame = (
            _fields([said], first)
            .rename({"t": "time_s", "time_s": "for_time_s", "input_t": "input_s"})
            .hstack(_value_columns(kind, action=[message.action for message in said]))
            .hstack(_fields([said], {"log_effort": float, "late": bool, "note": str}))
            .with_columns(pl.Series(k, v, nan_to_null=True) for k, v in beliefs.items())
        )
        index = self._named(frame.select("trial", time_s="input_s", source=pl.lit("")))
        return self._timed(frame.drop("trial"), index, ["action"], prefix="p_")

    def flips(self) -> pl.DataFrame:
        frame = self._read(Flip, _NAMING | {"dropped": int, "photodiode": bool})
        return self._timed(frame.drop(*_NAMING), self._named(frame))

    def ball(self) -> pl.DataFrame:
        columns = _NAMING | dict.fromkeys(("time_s", "x", "y", "vx", "vy"), float)
        frame = self._read(BallSample, columns, time_s="path_time_s")
        return self._timed(frame.drop(*_NAMING), self._named(frame))

    def notes(self) -> pl.DataFrame:
        frame = self._read(Note, dict.fromkeys(("sender", "level", "kind", "text"), str))
        return self._timed(frame, self._during(frame["time_s"].to_numpy()))

    @cached_property
    def _eye_events(self) -> pl.DataFrame:
        columns = {"kind": str, "eye": str, "start_s": float, "end_s": float}
        columns |= dict.fromkeys(("x_px", "y_px", "end_x_px", "end_y_px"), float)
        columns |= {"detected_by": str, "lost_samples": int}
        frame = self._read(EyeEvent, columns).with_columns(time_s="start_s").drop("start_s")
        frame = frame.sort("time_s", maintain_order=True)
        # The fixation that a trial opens on began before its onset, and belongs to it.
        index = self._during(frame["time_s"].to_numpy())
        index = np.where(index >= 0, index, self._during(frame["end_s"].to_numpy()))
        places = self._places(frame["x_px"].to_numpy(), frame["y_px"].to_numpy(), index)
        frame = frame.with_columns(duration_s=pl.col("end_s") - pl.col("time_s"), **places)
        return self._timed(frame, index)

    def _read(
        self,
        kind: type[Message],
        columns: Mapping[str, type],
        derived: Mapping[str, Callable[..., float | None]] | None = None,
        **names: str,
    ) -> pl.DataFrame:
        """Fields of a topic's messages, renamed to `names`, in order of `time_s`, which is `t`."""
        batches = self._accepted.batches(kind, FEW_MESSAGES)
        frame = _fields(batches, {"t": float, **columns}, derived).rename({"t": "time_s"} | names)
        return frame.sort("time_s", maintain_order=True)

    def _during(self, times_t: Floats) -> Any:
        """The index of the trial that each time falls in, or -1."""
        index = np.searchsorted(self._onsets_t, times_t, side="right") - 1
        return np.where(times_t <= np.append(self._ends_t, -math.inf)[index], index, -1)

    def _named(self, frame: pl.DataFrame) -> Any:
        """The index of the trial that each row names, or -1. A reused number means the newest.

        A client that runs trials names only its own. Any other, such as a model, names anyone's.
        """
        starts: dict[tuple[str | None, int], list[tuple[float, int]]] = {}
        for i, trial in enumerate(self._trials):
            for source in (trial.events["onset"].source, None):
                starts.setdefault((source, trial.shown.trial), []).append((trial.start_t, i))
        starters = {source for source, _ in starts}
        index = np.full(len(frame), -1)
        groups = frame.with_row_index("row").group_by(*_NAMING).agg("row", "time_s")
        for source, number, rows, times_t in groups.iter_rows():
            if found := starts.get((source if source in starters else None, number)):
                starts_t, indices = np.array(sorted(found)).T
                newest = np.searchsorted(starts_t, times_t, side="right") - 1
                index[rows] = indices[np.maximum(newest, 0)]
        return index

    def _places(self, x_px: Floats, y_px: Floats, index: Any) -> dict[str, Floats]:
        """Screen positions, also in the units of each one's scene, and in degrees."""
        x, y = np.full((2, len(index)), np.nan)
        edges = np.flatnonzero(np.diff(index, prepend=-2, append=-2))
        for run in map(slice, edges[:-1], edges[1:]):
            if index[run.start] >= 0 and (placement := self._trials[index[run.start]].placement):
                x[run], y[run] = placement.to_scene(x_px[run], y_px[run])
        screen = self.session.screen
        x_deg, y_deg = screen.to_degrees(x_px, y_px) if screen else np.full((2, len(x)), np.nan)
        return {"x_px": x_px, "y_px": y_px, "x": x, "y": y, "x_deg": x_deg, "y_deg": y_deg}

    @cached_property
    def _keys_of_trials(self) -> pl.DataFrame:
        """A last row stands for no trial."""
        rows = [(t.number, t.name, t.counted, t.shown.swapped, t.onset_t) for t in self._trials]
        columns = {"trial": int, "scene": str, "counted": bool, "swapped": bool, "onset_t": float}
        return pl.DataFrame([*rows, (None, None, False, False, None)], columns, orient="row")

    @cached_property
    def _conditions(self) -> pl.Series:
        """A last row stands for no trial."""
        return pl.Series([*(t.condition or None for t in self._trials), None], dtype=pl.String)

    def _timed(
        self, frame: pl.DataFrame, index: Any, actions: Iterable[str] = (), prefix: str = ""
    ) -> pl.DataFrame:
        """Put each row's trial in front. Undo its swap in `actions`, and in columns by action."""
        trial, scene, counted, swapped, onset_t = self._keys_of_trials[index]
        swap = self.session.task and self.session.task.swap
        swaps = {name: swap.outcome(name) for name in swap.pair} if swap else {}
        undone = {name: pl.col(name).replace(swaps) for name in actions if swaps}
        undone |= {prefix + a: pl.col(prefix + b) for a, b in swaps.items() if prefix}
        frame = frame.with_columns(
            pl.when(swapped).then(other).otherwise(name).alias(name)
            for name, other in undone.items()
        )
        time_s = pl.col("time_s")
        return self._owned(
            frame.select(
                trial,
                scene,
                counted,
                time_s,
                (time_s - onset_t).alias("trial_time_s"),
                pl.exclude("time_s"),
            )
        )

    def _owned(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Put the participant in front, and give times to the microsecond."""
        participant = pl.lit(self.session.participant, pl.String).alias("participant")
        return frame.with_columns(participant, pl.selectors.ends_with("_s").round(6)).select(
            "participant", *frame.columns
        )


def joined(parts: Iterable[pl.DataFrame]) -> pl.LazyFrame:
    """A whole table, in which all that is missing is null."""
    return pl.concat(parts).lazy().fill_nan(None)


def probabilities(beliefs: Floats, otherwise: float) -> Floats:
    """Scale rows to sum to 1. NaN counts as 0. A row that says nothing usable is `otherwise`."""
    weights = np.nan_to_num(beliefs, nan=0.0, posinf=-1.0)
    totals = weights.sum(axis=1, keepdims=True)
    usable = (weights >= 0).all(axis=1, keepdims=True) & (totals > 0)
    return np.where(usable, weights / np.where(usable, totals, 1), otherwise)


def _fields(
    batches: Iterable[Sequence[Message]],
    columns: Mapping[str, type],
    derived: Mapping[str, Callable[..., float | None]] | None = None,
) -> pl.DataFrame:
    schema = dict(columns) | dict.fromkeys(derived or (), float)
    getters = {name: operator.attrgetter(name) for name in schema} | dict(derived or {})
    values: dict[str, list[Any]] = {name: [] for name in schema}
    for batch in batches:
        for name, getter in getters.items():
            values[name] += map(getter, batch)
    return pl.DataFrame(values, schema)


def _value_columns(kind: ResponseType | None, **named: Sequence[Value | None]) -> pl.DataFrame:
    """Actions in the columns of their response type. If that is not known, they are text."""
    columns = []
    for name, values in named.items():
        if kind:
            types: Mapping[str, Any] = kind.column_types(name)
            columns += [pl.Series(k, v, types[k]) for k, v in kind.columns(name, values).items()]
        else:
            texts = [v if isinstance(v, str | None) else json.dumps(v) for v in values]
            columns.append(pl.Series(name, texts, pl.String))
    return pl.DataFrame(columns)


def _trial_row(trial: TrialRecord) -> tuple[Any, ...]:
    duration_s = None if trial.cut_off else trial.end_t - trial.onset_t
    return (
        *(trial.number, trial.shown.position or None, trial.name, trial.condition),
        *(trial.shown_model or None, trial.status),
        *(trial.practice, trial.counted, trial.shown.swapped, trial.onset_t, duration_s),
        *(trial.correct, trial.rt_s, trial.score, *trial.frames, " ".join(trial.flags)),
    )
