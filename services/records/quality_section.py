"""The section of a session report on the quality of the data."""

import math
import statistics
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from caromlab.envs.arrays import Floats
from caromlab.envs.graphics.picture import RED
from caromlab.services.pages.page import Block, Chart, Details, Heading, Notice, ResultTable, Text
from caromlab.services.pages.panels import new_figure
from caromlab.services.pages.style import MODELS, to_hex
from caromlab.services.records.summary import Summary
from caromlab.streaming.messages.gaze import SetupResult


def overview(summaries: Sequence[Summary]) -> ResultTable:
    return ResultTable(
        (
            *("Recording", "Participant", "Status", "Gaze", "Trials", "Correct (%)"),
            *("Mean score", "Median RT (s)"),
            *("No eye (%)", "Samples missing", "Frames dropped (%)", "Messages lost"),
        ),
        [_overview_row(summary) for summary in summaries],
        "A trial counts if it was answered, was not repeated later, and is neither a practice nor a"
        " catch trial. “No eye” is the share of gaze samples that had no position, as in a blink."
        " Missing samples never arrived. A dash means that the value was not measured.",
    )


def quality_section(summaries: Sequence[Summary]) -> Iterator[Block]:
    yield Heading("Data quality")
    yield overview(summaries)
    yield from _attention(summaries)
    for summary in summaries:
        for problem in [*summary.crashes, *summary.audit.problems]:
            yield Notice(f"{summary.name}: {problem}")
    if len(summaries) == 1:
        yield from _one_session(summaries[0])
    else:
        yield from (Details(s.name, list(_one_session(s))) for s in summaries)


def _attention(summaries: Sequence[Summary]) -> Iterator[Block]:
    """Signs that a person did not follow the task, if the study could show any."""
    rows = []
    for summary in summaries:
        ran = [trial for trial in summary.session.trials if trial.ran_as_planned and trial.task]
        catches = [trial for trial in ran if trial.catch and not trial.practice]
        missed = sum(trial.is_test and not trial.counted for trial in ran)
        right = sum(bool(trial.correct) for trial in catches)
        rows.append((summary.name, summary.session.participant, len(catches), right, missed))
    if any(row[2] or row[4] for row in rows):
        columns = "Catch trials", "Catch trials correct", "Other trials without a response"
        caption = "The analyses leave these trials out. A catch trial with no response is wrong."
        yield ResultTable(("Recording", "Participant", *columns), rows, caption)


def _overview_row(summary: Summary) -> tuple[object, ...]:
    session, trials = summary.session, summary.trials.filter("counted")
    dropped, shown = trials["dropped_frames"].sum(), trials["frames"].sum()
    return (
        summary.name,
        session.participant,
        summary.status,
        session.gaze_kind,
        len(trials),
        _percent(trials["correct"].sum(), len(trials)),
        trials["score"].drop_nans().mean(),
        trials["rt_s"].drop_nans().median(),
        _percent(trials["gaze_no_eye"].sum(), trials["gaze_expected"].sum()),
        int(trials["gaze_missing"].sum()) if trials["gaze_expected"].sum() else None,
        _percent(dropped, float(dropped) + float(shown)),
        summary.audit.lost,
    )


def _percent(part: Any, whole: Any) -> float | None:
    return 100 * float(part) / float(whole) if whole else None


def _one_session(summary: Summary) -> Iterator[Block]:
    trials = summary.trials
    if any(trials[column].sum() for column in _PANELS):
        caption = "Each bar is a trial, in the order shown. Trials on grey do not count."
        yield Chart(partial(_by_trial, trials), caption)
    odd = trials.filter((pl.col("flags") != "") | (pl.col("status") != "finished"))
    if len(odd):
        rows = odd.select("trial", "scene", "status", "flags").rows()
        yield Details(
            f"Flagged trials ({len(odd)})",
            [ResultTable(("Trial", "Scene", "Status", "Flags"), rows)],
        )
    yield from _setups(summary.setups)
    if math.isfinite(residual_ms := summary.clock_residual_ms):
        yield Text(f"The worst fit of the tracker's clock had a residual of {residual_ms:.3f} ms.")
    if summary.models:
        yield _speed(summary)
    if warnings := summary.audit.warnings:
        lines = [Text(line) for line in warnings]
        yield Details(f"Warnings ({len(warnings)})", lines)


def _setups(results: Sequence[SetupResult]) -> Iterator[Block]:
    """Drift checks come before every trial, so they get one line."""
    rows = [
        (r.t, r.mean_error_deg, r.max_error_deg, "yes" if r.ok else "no", r.errors_from)
        for r in results
        if r.action == "calibrate"
    ]
    if rows:
        columns = "Validation at (s)", "Mean error (deg)", "Worst error (deg)", "Passed"
        yield ResultTable((*columns, "Errors from"), rows)
    if checks := [r for r in results if r.action == "drift_check"]:
        offsets_deg = [check.max_error_deg for check in checks]
        yield Text(
            f"Drift checks passed: {sum(check.ok for check in checks)} of {len(checks)}. The median"
            f" offset was {statistics.median(offsets_deg):.2f} deg, and the worst"
            f" {max(offsets_deg):.2f} deg."
        )


def _speed(summary: Summary) -> ResultTable:
    return ResultTable(
        (
            "Model",
            "Predictions",
            "Rate (Hz)",
            "Median (ms)",
            "99th percentile (ms)",
            "Late (%)",
            "Without gaze (%)",
        ),
        [
            (
                *(m["model"], m["predictions"], m["rate_hz"] if m["streams"] else None),
                *(m["median_ms"], m["p99_ms"], _percent(m["late"], 1)),
                _percent(m["scene_only"] or 0, m["reads_gaze"]),
            )
            for m in summary.models
        ],
        "How fast each model was. Times run from its newest input to its prediction.",
    )


def _by_trial(trials: pl.DataFrame) -> Iterator[Figure]:
    left_out = trials.filter(~pl.col("counted"))["trial"].to_numpy()
    for draw in (draw for column, draw in _PANELS.items() if trials[column].sum()):
        axes = (figure := new_figure(height_in=1.9)).add_subplot(xlabel="Trial")
        draw(axes, trials)
        _bars(axes, left_out, 0, axes.get_ylim()[1], width=1, color="#eeeeee", zorder=0)
        axes.set_xlim(trials["trial"][0] - 0.7, trials["trial"][-1] + 0.7)
        axes.locator_params(integer=True, nbins=4, min_n_ticks=1)
        yield figure


def _bars(
    axes: Axes,
    x: Floats,
    low: Floats | float,
    high: Floats | float,
    width: float = 0.8,
    **style: Any,
) -> None:
    """Draw all bars as one artist. `Axes.bar` makes one for each, which is slow."""
    left, right, low, high = np.broadcast_arrays(x - width / 2, x + width / 2, low, high)
    corners = np.transpose([(left, low), (right, low), (right, high), (left, high)], (2, 0, 1))
    bars = PolyCollection(list(corners[high > low]), linewidths=0, **style)
    axes.add_collection(bars, autolim=False)


def _gaze_panel(axes: Axes, trials: pl.DataFrame) -> None:
    number = trials["trial"].to_numpy()
    no_eye, missing = (
        (100 * trials[name] / trials["gaze_expected"]).fill_null(0).fill_nan(0).to_numpy()
        for name in ("gaze_no_eye", "gaze_missing")
    )
    _bars(axes, number, 0, no_eye, color=MODELS[0], label="no eye (blinks)")
    _bars(axes, number, no_eye, no_eye + missing, color=to_hex(RED), label="never arrived")
    axes.set(ylabel="Gaze samples (%)", ylim=(0, max(10, 1.05 * (no_eye + missing).max())))
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, borderaxespad=0)


def _frame_panel(axes: Axes, trials: pl.DataFrame) -> None:
    dropped = trials["dropped_frames"].fill_null(0).to_numpy()
    _bars(axes, trials["trial"].to_numpy(), 0, dropped, color=MODELS[1])
    axes.set(ylabel="Frames dropped", ylim=(0, max(3, 1.05 * dropped.max())))


_PANELS = {"gaze_expected": _gaze_panel, "frames": _frame_panel}
"""Each is drawn only if its column shows that there was something to measure."""
