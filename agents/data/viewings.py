"""Tell a person's viewings of one scene apart, in a table with many rows for each."""

import numpy as np
import polars as pl

from caromlab.agents.data.csv_reader import Column, Sheet
from caromlab.envs.arrays import Floats, Ints

VIEWING = tuple(Column(name, required=False) for name in ("trial", "block", "session"))
"""Rows that differ in any of these belong to different viewings."""


def viewings(sheet: Sheet, person: Ints, scene: Ints, time_s: Floats) -> Ints:
    """Each row's viewing, as the index of its first row.

    Without trial numbers only the order of the rows shows a repeat, and a sorted table looks
    the same. So rows that could be two viewings are refused.
    """
    labels = [column.name for column in VIEWING if column.name in sheet]
    rows = pl.DataFrame({"person": person, "scene": scene, "time_s": time_s}).fill_nan(None)
    rows = rows.with_columns(sheet.frame[name] for name in labels)
    first_row = pl.col("index").first().over("person", "scene", *labels)
    rows = rows.with_row_index().with_columns(viewing=first_row)
    if not _has_trial_numbers(sheet):
        step = pl.col("time_s").forward_fill().diff()
        goes_back = (step < 0).over("viewing")
        resumes = (pl.col("viewing").diff() != 0).over("person")
        by_time = (step.min() >= 0).over("person").fill_null(False)
        comes_back = resumes & (pl.col("index") != pl.col("viewing")) & ~by_time
        if len(again := rows.filter(goes_back | comes_back)):
            raise sheet.error(
                again["index"][0],
                "this participant's scene starts again, or its time goes backwards; "
                "number each viewing in a column called trial",
            )
    return rows["viewing"].to_numpy().astype(np.int64)


def _has_trial_numbers(sheet: Sheet) -> bool:
    """A column called trial may be empty, or may name the scene."""
    own_column = "trial" in sheet and sheet.headers["trial"] != sheet.headers["scene"]
    return own_column and (sheet.frame["trial"] != "").all()
