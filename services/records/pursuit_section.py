"""The section of a session report on how the eye followed the ball."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from caromlab.services.pages.page import Block, Chart, Heading, ResultTable
from caromlab.services.pages.panels import figures_of, new_panels
from caromlab.services.pages.style import MODELS, PANEL_WIDTH_IN
from caromlab.services.records.pursuit import HIDDEN
from caromlab.services.records.summary import Summary

_BALL = {"visible": "", "hidden": HIDDEN}
_MEASURES = {
    "In pursuit (%)": ("pursuit_share", 100),
    "Gain": ("pursuit_gain", 1),
    "Lag (ms)": ("pursuit_lag_s", 1000),
    "Gaze to ball (deg)": ("ball_distance_deg", 1),
}
"""Each one's column, and the factor to the unit that is shown."""


def pursuit_section(summaries: Sequence[Summary]) -> Iterator[Block]:
    """Nothing, unless gaze was recorded while a ball moved."""
    medians = [
        (summary.name, condition or "default", ball, len(rows), *rows.median().row(0))
        for summary in summaries
        for (condition,), trials in summary.trials.group_by("condition", maintain_order=True)
        for ball, rows in _by_ball(trials).items()
    ]
    if not medians:
        return
    yield Heading("Following the ball")
    yield ResultTable(
        ("Recording", "Condition", "Ball", "Trials", *_MEASURES),
        medians,
        "Medians over the trials that count. Gain is the eye's speed in smooth pursuit over the"
        " ball's. Lag is the time by which the eye trails the ball, and is negative if the eye"
        " leads.",
        names=3,
    )
    if len(summaries) == 1:
        yield Chart(
            partial(_chart, _by_ball(summaries[0].trials)), "Each dot is a trial that counts."
        )


def _by_ball(trials: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """The measures of the trials that have any, for a visible ball and a hidden one."""
    found = {
        ball: trials.filter("counted", pl.col(f"{start}ball_distance_deg").is_not_null()).select(
            (factor * pl.col(start + name)).alias(title)
            for title, (name, factor) in _MEASURES.items()
        )
        for ball, start in _BALL.items()
    }
    return {ball: measures for ball, measures in found.items() if len(measures)}


def _chart(by_ball: dict[str, pl.DataFrame]) -> list[Figure]:
    row = new_panels(len(_MEASURES), PANEL_WIDTH_IN / 2, 2.0)
    for axes, title in zip(row, _MEASURES, strict=True):
        for place, measures in enumerate(by_ball.values()):
            across = place + np.linspace(-0.2, 0.2, len(measures) + 2)[1:-1]
            axes.scatter(across, measures[title].to_numpy(), s=14, color=MODELS[place], alpha=0.7)
        axes.update_datalim([(0, 0)])
        axes.set_xticks(range(len(by_ball)), list(by_ball))
        axes.set(ylabel=title, xlim=(-0.6, len(by_ball) - 0.4))
    return figures_of(row)
