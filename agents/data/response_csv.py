"""Load a user's table of responses. Unless keys are held, it has one row for each trial."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from caromlab.agents.data import columns
from caromlab.agents.data.csv_numbers import is_missing
from caromlab.agents.data.csv_reader import Column, Sheet, TableSource, source_name
from caromlab.agents.data.dataset import Dataset, without_responses
from caromlab.agents.data.key_csv import read_keys
from caromlab.agents.data.order import with_numbered_trials
from caromlab.agents.data.trials import UNANSWERED, TrialData
from caromlab.envs.arrays import Floats, Ints
from caromlab.envs.errors import InputError, listing
from caromlab.envs.responses.base import Action, ResponseType
from caromlab.envs.task import Task

_COLUMNS = (
    columns.PARTICIPANT,
    columns.SCENE,
    Column("rt_ms", ("rt", "response_time_ms", "response_time"), numeric=True, required=False),
    Column("rt_s", ("response_time_s",), numeric=True, required=False, seconds=True),
)
_ALIASES = {"response": ("choice", "judgment", "rating")}
_UNITS = {"rt_ms": "ms", "rt_s": "seconds"}
_USUAL_MS = (60, 200_000)
"""If most of a person's times are outside these, they are in the other unit."""


def load_responses(source: TableSource, task: Task[Any], scenes: Iterable[Any]) -> Dataset:
    """Read a CSV or a frame of responses to these scenes."""
    read = read_keys if task.response.changes_over_time else read_single_responses
    return read(source, without_responses(source_name(source), task, scenes))


def read_single_responses(source: TableSource, empty: Dataset) -> Dataset:
    """Fill `empty` from participant, scene, the columns of the response type, and rt_ms."""
    response = empty.task.response
    own = [
        Column(name, _ALIASES.get(name, ()), numeric=kind is float)
        for name, kind in response.column_types("response").items()
    ]
    options = "|".join(map(re.escape, response.keys))
    answers = {c.name: r"^-?[.\d]*\d" if c.numeric else rf"(?i)^({options})([.,]0+)?$" for c in own}
    sheet, notes = columns.read_trials(source, empty.task, [*_COLUMNS, *own], answers)
    scene = columns.scene_indices(sheet, empty.task, empty.scene_names())
    blank = [is_missing(c := sheet.frame[n]) & ~c.str.contains(p) for n, p in answers.items()]
    sheet = sheet.not_counting(np.all(blank, axis=0), UNANSWERED).with_numbers([*_COLUMNS, *own])
    actions = list(_actions(sheet, response, own))
    rt_ms, steps = _response_times_ms(sheet, *columns.participants(sheet)), np.diff(empty.starts)

    def answered(trial: TrialData, action: Action, rt_ms: float) -> TrialData:
        if action is None:  # Then there is no time either, whatever the program wrote.
            return trial
        outcomes = response.outcomes_of([action]).repeat(steps[trial.scene] * (trial.scene >= 0))
        return trial._replace(outcomes=outcomes, rt_ms=rt_ms, response=action)

    trials = columns.bare_trials(sheet, empty, scene, np.arange(len(scene)))
    filled = map(answered, trials, actions, rt_ms.tolist())
    return with_numbered_trials(empty.noting(*notes), filled, sheet.further_columns())


def _actions(sheet: Sheet, response: ResponseType, own: list[Column]) -> Iterator[Action]:
    """Each row's action. A row that does not count may have None."""
    if not own[0].numeric:
        index = {name: i for i, name in enumerate(response.outcomes)}
        found = columns.look_up(sheet, own[0].name, index, f"one of {listing(response.outcomes)}")
        yield from (None if i < 0 else response.action_of(i) for i in found.tolist())
        return
    counted = sheet.counted
    for row, numbers in enumerate(np.column_stack([sheet.numbers(c.name) for c in own]).tolist()):
        try:
            yield response.decode(numbers)
        except InputError as error:
            if counted[row]:
                raise sheet.error(row, str(error)) from None
            yield None


def _response_times_ms(sheet: Sheet, people: list[str], person: Ints) -> Floats:
    """Tables that were joined may have both columns, each filled for some people."""
    rt_ms = np.full(len(sheet.frame), np.nan)
    for name, other, ms_per_unit in (("rt_ms", "rt_s", 1), ("rt_s", "rt_ms", 1000)):
        if name not in sheet:
            continue
        times = np.where(np.isnan(rt_ms), sheet.numbers(name), np.nan)
        known = ~np.isnan(times)
        sheet.require(name, (times > 0) & (times < np.inf) | ~known, "above 0, or empty")
        rt_ms[known] = times[known] * ms_per_unit
        known &= sheet.counted
        odd = (rt_ms < _USUAL_MS[0]) | (rt_ms > _USUAL_MS[1])
        if len(wrong := columns.mostly(odd[known], person[known])):
            theirs = known & np.isin(person, wrong)
            whose = listing([people[i] for i in wrong])
            fix = f"call the column {other}" if (theirs == known).all() else "convert those rows"
            raise InputError(
                f"{sheet.path}: {sheet.headers[name]} is read as {_UNITS[name]}, but for {whose} "
                f"its median is {np.median(times[theirs]):g}; if it is in {_UNITS[other]}, {fix}"
            )
    return rt_ms
