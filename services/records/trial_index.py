"""Find the trial that each row of a table belongs to, and add that trial's columns."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from caromlab.envs.arrays import Floats, Ints
from caromlab.services.records.columns import message_columns
from caromlab.services.records.session import SessionRecord
from caromlab.streaming.messages.base import Message

NAMING: dict[str, type] = {"source": str, "trial": int}
"""The fields by which a message names its trial."""
LEADING = ("participant", "trial", "scene", "counted", "time_s", "trial_time_s")


class TrialIndex:
    """Maps times and messages to trials.

    A trial's index is its place in `session.trials`, and -1 stands for no trial. `scene_names` are
    the names that the tables give to each trial's scene.
    """

    def __init__(self, session: SessionRecord, scene_names: Sequence[str] = ()) -> None:
        self._session, self._trials = session, session.trials
        self.scene_names = scene_names or [trial.name for trial in self._trials]
        self._onsets_t = np.array([trial.onset_t for trial in self._trials])
        self._ends_t = np.array([trial.end_t for trial in self._trials])
        rows = [
            (t.number, name, t.counted, t.shown.swapped, t.onset_t, t.condition or None)
            for t, name in zip(self._trials, self.scene_names, strict=True)
        ]
        columns = {"trial": int, "scene": str, "counted": bool, "swapped": bool, "onset_t": float}
        no_trial = None, None, False, False, None, None
        self._keys = pl.DataFrame([*rows, no_trial], columns | {"condition": str}, orient="row")
        self.conditions = self._keys.drop_in_place("condition")

    def during(self, times_t: Floats) -> Ints:
        """The trial that each time falls in."""
        index = np.searchsorted(self._onsets_t, times_t, side="right") - 1
        return np.where(times_t <= np.append(self._ends_t, -math.inf)[index], index, -1)

    def ended_before(self, times_t: Floats) -> Ints:
        """The last trial that was over at each time."""
        return np.searchsorted(self._ends_t, times_t, side="right") - 1

    def named(self, frame: pl.DataFrame) -> Ints:
        """Return the trial that each row names in its `NAMING` columns.

        If a number was reused, the newest trial with it is meant. A client that runs trials can
        name only its own. Any other client, such as a model, can name any trial.
        """
        starts: dict[tuple[str | None, int], list[tuple[float, int]]] = {}
        for i, trial in enumerate(self._trials):
            for source in (trial.events["onset"].source, None):
                starts.setdefault((source, trial.shown.trial), []).append((trial.start_t, i))
        starters = {source for source, _ in starts}
        index = np.full(len(frame), -1)
        groups = frame.with_row_index("row").group_by(*NAMING).agg("row", "time_s")
        for source, number, rows, times_t in groups.iter_rows():
            if found := starts.get((source if source in starters else None, number)):
                starts_t, indices = np.array(sorted(found)).T
                newest = np.searchsorted(starts_t, times_t, side="right") - 1
                index[rows] = indices[np.maximum(newest, 0)]
        return index

    def named_by(self, messages: Sequence[Message]) -> Ints:
        """Like `named`, for a list of messages."""
        return self.named(
            message_columns([messages], NAMING | {"t": float}).rename({"t": "time_s"})
        )

    def places(self, x_px: Floats, y_px: Floats, index: Ints) -> dict[str, Floats]:
        """Return screen positions in pixels, in the units of each row's scene, and in degrees."""
        x, y = np.full((2, len(index)), np.nan)
        for trial, run in runs(index):
            if placement := self._trials[trial].placement:
                x[run], y[run] = placement.to_scene(x_px[run], y_px[run])
        screen = self._session.screen
        x_deg, y_deg = screen.to_degrees(x_px, y_px) if screen else np.full((2, len(x)), np.nan)
        return {"x_px": x_px, "y_px": y_px, "x": x, "y": y, "x_deg": x_deg, "y_deg": y_deg}

    def timed(
        self,
        frame: pl.DataFrame,
        index: Ints | None = None,
        actions: Iterable[str] = (),
        prefix: str = "",
    ) -> pl.DataFrame:
        """Put the `LEADING` columns in front of a table that has the column `time_s`.

        `index` gives each row's trial. By default, that is the trial in which the row's time falls.
        Colour swaps are undone in the columns `actions`, and in those named `prefix` and an action.
        """
        if index is None:
            index = self.during(frame["time_s"].to_numpy())
        trial, scene, counted, swapped, onset_t = self._keys[index]
        swap = self._session.task and self._session.task.swap
        swaps = {name: swap.outcome(name) for name in swap.pair} if swap else {}
        undone = {name: pl.col(name).replace(swaps) for name in actions if swaps}
        undone |= {prefix + a: pl.col(prefix + b) for a, b in swaps.items() if prefix}
        frame = frame.with_columns(
            pl.when(swapped).then(other).otherwise(name).alias(name)
            for name, other in undone.items()
        )
        time_s = pl.col("time_s")
        since_s = (time_s - onset_t).alias("trial_time_s")
        return self.owned(
            frame.select(trial, scene, counted, time_s, since_s, pl.exclude("time_s"))
        )

    def owned(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Put the participant in front, and give times to the microsecond."""
        participant = pl.lit(self._session.participant, pl.String).alias("participant")
        return frame.with_columns(participant, pl.selectors.ends_with("_s").round(6)).select(
            "participant", *frame.columns
        )


def runs(index: Ints) -> list[tuple[int, slice]]:
    """List the stretches of consecutive rows that belong to one trial, each with that trial's
    index.
    """
    edges = np.flatnonzero(np.diff(index, prepend=-2, append=-2))
    stretches = map(slice, edges[:-1], edges[1:])
    return [(int(index[run.start]), run) for run in stretches if index[run.start] >= 0]
