"""Tell a person's viewings of one scene apart, in a table with many rows for each."""

import numpy as np
import polars as pl

from caromlab.agents.data.csv_reader import REASON, Column, Sheet
from caromlab.envs.arrays import Floats, Ints

VIEWING = tuple(
    Column(name, required=False, is_label=True)
    for name in ("trial", "block", "session", "recording")
)
"""Rows that differ in any of these belong to different viewings."""


def viewings(sheet: Sheet, person: Ints, scene: Ints, time_s: Floats) -> Ints:
    """Each row's viewing, as the index of its first row.

    Without trial numbers only the order of the rows shows a repeat, and a sorted table looks
    the same. So rows that could be two viewings are refused.
    """
    labels = {c.name: sheet.frame[c.name] for c in VIEWING if c.name in sheet}
    viewing = first_rows(sheet, scene, person=person, **labels)
    rows = pl.DataFrame({"person": person, "viewing": viewing, "time_s": time_s})
    rows = rows.fill_nan(None).with_row_index()
    if not _has_trial_numbers(sheet):
        step = pl.col("time_s").forward_fill().diff()
        goes_back = (step < 0).over("viewing")
        resumes = (pl.col("viewing").diff() != 0).over("person")
        by_time = (step.min() >= 0).over("person").fill_null(False)
        comes_back = resumes & (pl.col("index") != pl.col("viewing")) & ~by_time
        if len(again := rows.filter(sheet.counted).filter(goes_back | comes_back)):
            raise sheet.error(
                again["index"][0],
                "this participant's scene starts again, or its time goes backwards; "
                "number each viewing in a column called trial",
            )
    return viewing


def first_rows(sheet: Sheet, scene: Ints, **labels: Ints | pl.Series) -> Ints:
    """For each row, the first that has its scene, condition and labels, and counts as it does."""
    keys = pl.DataFrame({"scene": scene, **labels}).with_columns(
        *(sheet.frame[name] for name in (REASON, "condition") if name in sheet.frame),
        unknown_scene=pl.when(pl.col("scene") < 0).then(sheet.frame["scene"]),
    )
    first = keys.with_row_index().select(pl.col("index").first().over(keys.columns))
    return first.to_series().to_numpy().astype(np.int64)


def _has_trial_numbers(sheet: Sheet) -> bool:
    """A column called trial may be empty, or may name the scene."""
    own_column = "trial" in sheet and sheet.headers["trial"] != sheet.headers["scene"]
    return own_column and (sheet.frame["trial"].filter(sheet.counted) != "").all()
