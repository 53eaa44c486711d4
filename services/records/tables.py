"""A recording as tidy data frames. docs/reference/exported-tables.md describes every column."""

import itertools
import logging
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import polars as pl

from caromlab.envs.arrays import Floats, Ints
from caromlab.services.records import study_tables
from caromlab.services.records.columns import (
    OTHER,
    Derived,
    UniqueNames,
    action_columns,
    as_text,
    message_columns,
    user_columns,
)
from caromlab.services.records.details import Details, name_design_first, trial_details
from caromlab.services.records.gaze import (
    FEW_MESSAGES,
    Track,
    count_gaze,
    read_track,
    samples_in_order,
    track_of,
)
from caromlab.services.records.pursuit import EyeTracks, pursuit_columns
from caromlab.services.records.session import read_session
from caromlab.services.records.trial_index import LEADING, NAMING, TrialIndex, runs
from caromlab.services.records.trial_table import TRIAL_COLUMNS, trial_table
from caromlab.services.records.trials import TrialRecord
from caromlab.services.rig.accepted import Accepted
from caromlab.services.rig.senders import is_from_its_model
from caromlab.streaming.gaze.samples import mean_position
from caromlab.streaming.messages.base import Message
from caromlab.streaming.messages.gaze import SAMPLE, EyeEvent, Samples
from caromlab.streaming.messages.hook import HookStep
from caromlab.streaming.messages.questions import Answer
from caromlab.streaming.messages.system import Note
from caromlab.streaming.messages.task import (
    BallSample,
    Click,
    Flip,
    GazeReading,
    KeyEdge,
    Prediction,
    Traits,
)
from caromlab.streaming.recording import Recording

TABLES = (
    *("trials", "keys", "key_series", "gaze", "fixations", "eye_events", "predictions"),
    *("flips", "ball", "notes"),
)
"""The tables that every export has."""
OPTIONAL_TABLES = ("clicks", "answers", "hooks", "traits", "messages")
"""The tables that an export has only if there is something to put in them."""

_BALL = ("x", "y", "vx", "vy")
_MOST_QUESTIONS = 32


class SharedNames:
    """The names given to scenes and to users' columns.

    Recordings read together share one `SharedNames`.
    """

    def __init__(self, files: Iterable[Path]) -> None:
        leading = (*LEADING, "recording", OTHER)
        self._files, self.scenes = list(files), UniqueNames()
        self.hooks = UniqueNames([*leading, *study_tables.HOOK_COLUMNS])
        self.messages = UniqueNames([*leading, *study_tables.MESSAGE_COLUMNS])

    @cached_property
    def trials(self) -> UniqueNames:
        name_design_first(self._files, names := UniqueNames([*TRIAL_COLUMNS, OTHER]))
        return names

    def scene(self, trial: TrialRecord) -> str:
        """Return the name of a trial's scene. Different scenes with the same name get a suffix."""
        if trial.task is None or not trial.name:
            return trial.name
        return self.scenes.of(trial.scene_key, trial.name, joint="~")


class Tables:
    """Each method gives one table of an open recording, with the colour swaps undone."""

    def __init__(self, recording: Recording, naming: SharedNames | None = None) -> None:
        self.recording, self.accepted = recording, Accepted(recording)
        self.session, self.naming = read_session(recording), naming or SharedNames([recording.path])
        self._trials = self.session.trials
        self._kind = self.session.task.response if self.session.task else None
        self.index = TrialIndex(self.session, list(map(self.naming.scene, self._trials)))

    @property
    def names(self) -> tuple[str, ...]:
        """The names of this recording's tables.

        `clicks` is among them if the task is answered with the mouse, or if any click was sent.
        """
        topics = self.recording.topics()
        present = {
            "clicks": (self._kind and not self._kind.keys) or self.accepted.read(Click),
            "answers": Answer.topic in topics,
            "hooks": HookStep.topic in topics,
            "traits": Traits.topic in topics,
            "messages": study_tables.own_topics(self.recording),
        }
        return *TABLES, *(name for name in OPTIONAL_TABLES if present[name])

    @cached_property
    def track(self) -> Track:
        return read_track(self.recording)

    @cached_property
    def _eyes(self) -> EyeTracks:
        return EyeTracks(samples_in_order(self.recording))

    @cached_property
    def details(self) -> list[Details]:
        return trial_details(self.accepted, self.session, self.index)

    def parts(self, name: str) -> Iterable[pl.DataFrame]:
        """The rows of any table, in parts."""
        if name == "trials":
            for text in self.session.unreadable:
                logging.getLogger("caromlab").warning("%s: %s", self.recording.path, text)
        return self.gaze() if name == "gaze" else [getattr(self, name)()]

    def trials(self) -> pl.DataFrame:
        gaze_counts = count_gaze(self.session, self.track, self.recording.read(EyeEvent))
        pursuit = pursuit_columns(self.session, self.track, self.ball())
        frame = trial_table(self.session, self.index, gaze_counts, pursuit)
        return frame.hstack(user_columns(self.details, self.naming.trials))

    def keys(self) -> pl.DataFrame:
        columns = {"earliest_t": float, "key": str, "action": str}
        frame = self._read(
            KeyEdge, columns | {"down": bool, "forced": bool}, earliest_t="earliest_s"
        )
        return self.index.timed(frame.with_columns(shown_action="action"), actions=["action"])

    def clicks(self) -> pl.DataFrame:
        columns = dict.fromkeys(("earliest_t", "x_px", "y_px"), float)
        values: dict[str, Callable[[Click], float | None]] = {
            "x": lambda m: m.value[0] if isinstance(m.value, tuple) else None,
            "y": lambda m: m.value[1] if isinstance(m.value, tuple) else None,
            "rating": lambda m: None if isinstance(m.value, tuple) else m.value,
        }
        frame = self._read(Click, columns, values, earliest_t="earliest_s")
        return self.index.timed(frame)

    def key_series(self) -> pl.DataFrame:
        named = zip(self._trials, self.index.scene_names, strict=True)
        rows = [row for trial, scene in named for row in _polls(trial, scene)]
        columns = {"trial": int, "scene": str, "counted": bool, "trial_time_s": float}
        columns |= {"response": str, "condition": str, "block": str, "stopped_s": float}
        columns |= {"hook_and_limit": str}
        frame = pl.DataFrame(rows, columns, orient="row")
        return self.index.owned(frame.with_columns(simulated=self.session.simulated))

    def gaze(self) -> Iterator[pl.DataFrame]:
        """Yield the table in parts, since an hour can have seven million rows.

        This also sets `track`.
        """
        tracks, eyes = [], EyeTracks()
        for samples in samples_in_order(self.recording):
            tracks.append(np.stack([samples["time_s"], *mean_position(samples)]))
            eyes.add(samples)
            yield self._gaze_part(samples, *tracks[-1][1:])
        self.track, self._eyes = track_of(tracks), eyes

    def _gaze_part(self, samples: Samples, x_px: Floats, y_px: Floats) -> pl.DataFrame:
        index = self.index.during(samples["time_s"])
        places = self.index.places(x_px, y_px, index)
        places |= {name: samples[name] for name in (SAMPLE.names or ())[2:]}
        # Trackers measure in single precision, and the shorter numbers halve a CSV file.
        columns = {"time_s": samples["time_s"], "tracker_time_s": samples["tracker_time_s"]}
        columns |= {name: values.astype(np.float32) for name, values in places.items()}
        if any(trial.viewings for trial in self._trials):
            columns["path_time_s"] = self._scene_times_s(samples["time_s"], index)
        # Read back by itself, gaze must still say what it may be pooled with.
        frame = pl.DataFrame(columns).with_columns(
            condition=self.index.conditions[index], gaze_simulated=self.session.gaze_simulated
        )
        return self.index.timed(frame, index)

    def _scene_times_s(self, times_t: Floats, index: Ints) -> Floats:
        found_s = np.full(len(times_t), math.nan)
        for i, run in runs(index):
            found_s[run] = self._trials[i].scene_times_s(times_t[run])
        return found_s

    def fixations(self) -> pl.DataFrame:
        return self._eye_events.filter(kind="fixation").drop(
            "kind", "end_x_px", "end_y_px", "lost_samples"
        )

    def eye_events(self) -> pl.DataFrame:
        return self._eye_events.filter(pl.col("kind") != "fixation")

    def predictions(self) -> pl.DataFrame:
        """Each outcome has a column for its probability, after any that the response type adds."""
        said = self.accepted.read(Prediction)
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
            message_columns([said], first)
            .rename({"t": "time_s", "time_s": "for_time_s", "input_t": "input_s"})
            .hstack(action_columns(kind, action=[message.action for message in said]))
            .hstack(message_columns([said], {"log_effort": float, "late": bool, "note": str}))
            .hstack(_reading_columns([message.gaze for message in said]))
            .with_columns(pl.Series(k, v, nan_to_null=True) for k, v in beliefs.items())
        )
        index = self.index.named(frame.select("trial", time_s="input_s", source=pl.lit("")))
        return self.index.timed(frame.drop("trial"), index, ["action"], prefix="p_")

    def flips(self) -> pl.DataFrame:
        frame = self._read(Flip, NAMING | {"dropped": int, "photodiode": bool})
        return self.index.timed(frame.drop(*NAMING), self.index.named(frame))

    def ball(self) -> pl.DataFrame:
        return self._ball

    @cached_property
    def _ball(self) -> pl.DataFrame:
        """A hidden ball is recorded without its position, so that no model sees it.

        The task's physics fills that in here.
        """
        columns = NAMING | dict.fromkeys(("time_s", *_BALL), float)
        frame = self._read(BallSample, columns, self._other_balls(), time_s="path_time_s")
        index, states = self.index.named(frame), frame.select(_BALL).to_numpy(writable=True)
        hidden, path_times_s = np.isnan(states[:, 0]), frame["path_time_s"].to_numpy()
        for i, run in runs(index):
            rows, trial = run.start + np.flatnonzero(hidden[run]), self._trials[i]
            if len(rows) and trial.task:
                true = trial.task.ball_states(trial.scene, path_times_s[rows])
                states[rows] = math.nan if true is None else true[:, :4]
        frame = frame.with_columns(**dict(zip(_BALL, states.T, strict=True)), hidden=hidden)
        return self.index.timed(frame.drop(*NAMING), index)

    def _other_balls(self) -> Derived:
        """The columns x2, y2, vx2 and vy2 for a second ball, and so on."""
        trial = next((trial for trial in self._trials if trial.task), None)
        count = len(trial.readable_task.stimulus(trial.scene).other_balls) if trial else 0
        return {
            f"{name}{ball + 2}": partial(_of_other_ball, ball, column)
            for ball in range(count)
            for column, name in enumerate(_BALL)
        }

    def notes(self) -> pl.DataFrame:
        notes = self.accepted.read(Note)
        columns = {"t": float} | dict.fromkeys(("sender", "level", "kind", "text"), str)
        data = pl.Series([as_text(note.data or None) for note in notes], dtype=pl.String)
        frame = message_columns([notes], columns).rename({"t": "time_s"}).with_columns(data=data)
        return self.index.timed(frame)

    def answers(self) -> pl.DataFrame:
        return study_tables.answer_table(self.accepted, self.index)

    def hooks(self) -> pl.DataFrame:
        return study_tables.hook_table(self.accepted, self.index, self.naming.hooks)

    def traits(self) -> pl.DataFrame:
        return study_tables.trait_table(self.accepted, self.index)

    def messages(self) -> pl.DataFrame:
        return study_tables.message_table(self.recording, self.index, self.naming.messages)

    @cached_property
    def _eye_events(self) -> pl.DataFrame:
        columns = {"kind": str, "eye": str, "start_s": float, "end_s": float}
        columns |= dict.fromkeys(("x_px", "y_px", "end_x_px", "end_y_px"), float)
        columns |= {"detected_by": str, "lost_samples": int}
        events = self._eyes.events(self.accepted.read(EyeEvent), self.session.screen)
        frame = message_columns([events], columns).rename({"start_s": "time_s"})
        frame = frame.sort("time_s", maintain_order=True)
        # The fixation that a trial opens on began before its onset, and belongs to it.
        index = self.index.during(frame["time_s"].to_numpy())
        index = np.where(index >= 0, index, self.index.during(frame["end_s"].to_numpy()))
        places = self.index.places(frame["x_px"].to_numpy(), frame["y_px"].to_numpy(), index)
        frame = frame.with_columns(duration_s=pl.col("end_s") - pl.col("time_s"), **places)
        return self.index.timed(frame, index)

    def _read(
        self,
        kind: type[Message],
        columns: Mapping[str, type],
        derived: Derived | None = None,
        **names: str,
    ) -> pl.DataFrame:
        """Read a topic's fields into a table sorted by `time_s`. `names` renames columns."""
        batches = self.accepted.batches(kind, FEW_MESSAGES)
        frame = message_columns(batches, {"t": float, **columns}, derived)
        return frame.rename({"t": "time_s"} | names).sort("time_s", maintain_order=True)


def _of_other_ball(ball: int, column: int, message: BallSample) -> float | None:
    return message.others[ball][column] if ball < len(message.others) else None


def _reading_columns(readings: Sequence[GazeReading | None]) -> list[pl.Series]:
    """Return the columns of the models' gaze readings, named as in `interpret_gaze`."""
    if not any(readings):
        return []
    asked = [reading.questions if reading else {} for reading in readings]
    return [
        pl.Series("gaze_time_s", [it and it.time_s for it in readings], pl.Float64),
        pl.Series("following", [(it and it.following) or None for it in readings], pl.String),
        pl.Series("question", [max(p, key=p.__getitem__, default=None) for p in asked], pl.String),
        *(
            pl.Series(f"p_{name}", [p.get(name) for p in asked], pl.Float64)
            for name in itertools.islice(dict.fromkeys(itertools.chain(*asked)), _MOST_QUESTIONS)
        ),
    ]


def _polls(trial: TrialRecord, scene: str) -> list[tuple[object, ...]]:
    """A trial's rows of `key_series`."""
    if trial.cut_off:
        return []
    counted = trial.counted and (trial.stopped or not trial.ended_early)
    stopped_s = trial.end_t - trial.onset_t if trial.stopped else None
    shown = (
        trial.condition or None,
        trial.shown.block or None,
        stopped_s,
        trial.intervention or None,
    )
    return [(trial.number, scene, counted, *poll, *shown) for poll in trial.series]


def probabilities(beliefs: Floats, otherwise: float) -> Floats:
    """Scale rows to sum to 1. NaN counts as 0. A row that says nothing usable is `otherwise`."""
    weights = np.nan_to_num(beliefs, nan=0.0, posinf=-1.0)
    totals = weights.sum(axis=1, keepdims=True)
    usable = (weights >= 0).all(axis=1, keepdims=True) & (totals > 0)
    return np.where(usable, weights / np.where(usable, totals, 1), otherwise)
