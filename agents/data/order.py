"""The order of each person's trials in a user's table. An agent that learns depends on it."""

from collections.abc import Iterable

import polars as pl

from caromlab.agents.data.csv_reader import header_key
from caromlab.agents.data.dataset import Dataset
from caromlab.agents.data.trials import TrialData
from caromlab.envs.errors import listing

_NAMES = ("order", "trial_order", "trial_index", "trial_number", "trial")


def with_numbered_trials(
    empty: Dataset, trials: Iterable[TrialData], labels: Iterable[pl.Series]
) -> Dataset:
    """As `with_trials`, with the order of the first label that numbers people's trials."""
    trials, labels = list(trials), list(labels)
    rows = pl.DataFrame(
        {"person": [t.person for t in trials], "counts": [t.reason is None for t in trials]}
    )
    places, notes = _places(rows, {header_key(label.name): label for label in labels})
    # A label that is called order may be something else, such as the order of a person's blocks.
    given = [it.alias("order_given") if it.name == "order" else it for it in labels]
    kept = [it for it in given if not (it.name == "order_given" and it.equals(places))]
    return empty.noting(*notes).with_trials(trials, [places, *kept])


def _places(rows: pl.DataFrame, labels: dict[str, pl.Series]) -> tuple[pl.Series, list[str]]:
    """Each trial's place among the person's, from 1, and what the user should know of that."""
    rows = rows.with_columns(row=pl.int_range(1, pl.len() + 1).over("person"))
    session = _numbers(labels["session"]) if "session" in labels else pl.lit(0)
    varies = (pl.col("number").drop_nulls().n_unique() > 1).over("person").any()
    for label in (labels[key] for key in map(header_key, _NAMES) if key in labels):
        numbered = rows.with_columns(session=session, number=_numbers(label))
        if numbered.select(varies).item() and not rows["person"].has_nulls():
            return _by_numbers(numbered, label.name)
    return rows["row"].alias("order"), []


def _by_numbers(rows: pl.DataFrame, name: str) -> tuple[pl.Series, list[str]]:
    """Someone whose numbers are missing or repeated keeps the order of the rows."""
    repeats = pl.col("counts").sum().over("person", "session", "number") > 1
    unclear = pl.col("counts") & (pl.col("number").is_null() | repeats)
    rows = rows.with_columns(unclear=unclear.any().over("person"))
    ranked = pl.col("row").sort_by("session", "number", "row").arg_sort().over("person") + 1
    rows = rows.with_columns(order=pl.when("unclear").then("row").otherwise(ranked).cast(int))
    notes = []
    if name != "order" and not rows["order"].equals(rows["row"]):
        notes.append(f"Trials are taken in the order of the column {name}, not of the rows.")
    if people := rows.filter("unclear")["person"].unique(maintain_order=True).to_list():
        notes.append(
            f"Trials are taken in the order of the rows where the column {name} lacks a number or "
            f"repeats one: for {listing(people)}."
        )
    return rows["order"], notes


def _numbers(label: pl.Series) -> pl.Series:
    return label.cast(pl.Float64, strict=False).fill_nan(None)
