"""Read answers that were made elsewhere, as `caromlab predict` or any spreadsheet writes them."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from caromlab.agents.agent import Decision
from caromlab.agents.bench.answers import TRACKS, UNKNOWN, Answers, Profile, Submission
from caromlab.agents.bench.playing import Finished
from caromlab.agents.bench.suites import Loaded, load_suite, short_version
from caromlab.agents.data.analysis import Suite, get_analysis
from caromlab.agents.data.columns import fold_spelling, plain_number
from caromlab.agents.data.csv_reader import Column, Sheet, read_csv
from caromlab.agents.loading.checked import default_decision, drawn_decision
from caromlab.envs.arrays import Floats
from caromlab.envs.errors import InputError, listing
from caromlab.envs.footage import stimulus_name
from caromlab.envs.plugins import suggest
from caromlab.envs.responses.base import ResponseType
from caromlab.envs.task import get_task

_ROUNDING = 0.02  # How far from 1 the sum of rounded probabilities may be.
_NAMED = 5

Key = tuple[str, str, float]
"""A scene, a question and a time."""


class _Matched(NamedTuple):
    """A file's rows beside a suite's."""

    loaded: Loaded
    sheet: Sheet
    rows: list[list[int]]
    """For each of the suite's rows, those of the file that answer it."""
    extra: list[str]

    @property
    def misfit(self) -> tuple[int, int]:
        """Rows used count first, or a whole suite with a row missing would pass as a short one."""
        return -sum(map(len, self.rows)), sum(not rows for rows in self.rows)


class PredictionsFile(NamedTuple):
    """A CSV with an answer for each decision of one suite, in the scenes' own colours."""

    path: Path
    saw: str = UNKNOWN
    """What the model saw, which decides its board."""

    @property
    def label(self) -> str:
        return self.path.as_posix()

    def read(
        self, offered: Sequence[Suite], seed: int, limit: int | None
    ) -> tuple[Loaded, Finished, list[str]]:
        """The suite that the file answers, its answers, and notes on rows that were left out."""
        if self.saw not in TRACKS:
            raise InputError(f"there is no track {self.saw!r}; {suggest(self.saw, TRACKS)}")
        loaded, sheet, rows, extra = self._best_match(offered, seed, limit)
        titles = [_title(key) for key in _keys_of(loaded)]
        repeated = [title for title, each in zip(titles, rows, strict=True) if len(each) > 1]
        missing = [title for title, each in zip(titles, rows, strict=True) if not each]
        cells = [*sheet.frame.select(list(sheet.headers)).iter_rows(named=True)]
        differing = [
            title
            for title, each in zip(titles, rows, strict=True)
            if len({repr(cells[row]) for row in each}) > 1
        ]
        wrong = _counts(("missing", missing), ("repeated with different answers", differing))
        odd = _counts(("not in the suite, and left out", extra), ("repeated", repeated))
        if wrong:
            reasons = "; ".join([*wrong, *_counts(("not in the suite", extra))])
            hint = "; --limit N scores only the first N scenes" * bool(missing)
            raise InputError(f"{self.path}, for {loaded.suite.name}: {reasons}{hint}")
        answers, causes = _answers(loaded, [cells[each[0]] for each in rows], seed)
        named = (f"{title}: {cause}" for title, cause in zip(titles, causes, strict=True) if cause)
        complaint = next(named, "")
        if answers.invalid.all():
            raise InputError(f"{self.path}: no row has a valid answer; the first: {complaint}")
        notes = [f"{self.path}: {note}" for note in odd]
        entry = Submission(Profile(self.saw), Answers.stacked([answers]))
        return loaded, Finished(entry, complaint), notes

    def _best_match(self, offered: Sequence[Suite], seed: int, limit: int | None) -> _Matched:
        suites = {s.name: s for each in offered for s in (each, short_version(each))}
        sheets, found, errors = {}, [], []
        for suite in suites.values():
            try:
                if suite.task not in sheets:
                    sheets[suite.task] = _read_sheet(self.path, suite.task)
                found.append(_match(load_suite(suite, seed, limit), sheets[suite.task]))
            except InputError as error:
                errors.append(error)
        if not found:
            raise errors[0]
        best = min(found, key=lambda each: each.misfit)
        if not any(best.rows) and len(offered) > 1:
            raise InputError(f"{self.path}: its scenes are in no suite here; name one with --suite")
        # Suites share the names of scenes, so only an exact fit rules out one that is answered.
        rivals = [each for each in found if all(each.rows) and (best.extra or not each.extra)]
        fits = {short_version(e.loaded.suite).name: e.loaded.suite.name for e in (*rivals, best)}
        if len(fits) > 1:
            names = listing([*fits.values()])
            raise InputError(f"{self.path}: it may be for {names}; name one with --suite")
        return best


def _belief_names(task: str) -> list[str]:
    """The columns of `caromlab predict` that hold the belief. For options, in their order."""
    count, analysis = len(get_task(task).response.outcomes), get_analysis(task)
    ramp = np.arange(1.0, count + 1)[None]
    columns = analysis.prediction_columns(ramp / ramp.sum(), np.zeros(1), np.zeros(1))
    names = [name for name in columns if name not in ("time_s", "log_effort")]
    return (
        sorted(names, key=lambda name: columns[name][0]) if analysis.task.response.keys else names
    )


def _read_sheet(path: Path, task_name: str) -> Sheet:
    task, beliefs = get_task(task_name), _belief_names(task_name)
    answers = task.response.column_types("response")
    others = ("answer", *get_analysis(task_name).csv.aliases.get("response", ()))
    columns = [
        Column("scene", ("stimulus",)),
        *[Column("question", ("condition",))] * bool(task.questions),
        Column("time_s", ("time",), True, task.response.changes_over_time, seconds=True),
        *(Column(name, numeric=True, required=False) for name in (*beliefs, "log_effort")),
        Column("simulations", numeric=True, required=False),
        *(Column(name, others * (len(answers) == 1), required=False) for name in answers),
    ]
    sheet = read_csv(path, columns)
    if not any(name in sheet for name in (*beliefs, *answers)):
        raise InputError(f"{path}: the header lacks {_wanted(task_name)}")
    return sheet


def _wanted(task: str) -> str:
    answers = get_task(task).response.column_types("response")
    return f"{', '.join(_belief_names(task))}, or else {', '.join(answers)}"


def _keys_of(loaded: Loaded) -> list[Key]:
    data = loaded.data
    timed = len(data.time_s) > len(data.scenes) or data.task.response.changes_over_time
    questions, names = data.questions or [""] * len(data.scenes), data.scene_names()
    return [
        (names[scene], questions[scene], round(time_s, 3) * timed)
        for scene, time_s in zip(data.scene_of_row.tolist(), data.time_s.tolist(), strict=True)
    ]


def _match(loaded: Loaded, sheet: Sheet) -> _Matched:
    data, keys = loaded.data, _keys_of(loaded)
    prefix, blank = get_analysis(data.task.name).csv.scene_prefix, [""] * len(sheet.frame)
    names = {
        fold_spelling(spelling): scene.name
        for scene in data.scenes
        for spelling in (stimulus_name(scene), scene.name.removeprefix(prefix), scene.name)
    }
    timed = "time_s" in sheet and any(key[2] for key in keys)
    given = zip(
        sheet.frame["scene"],
        sheet.frame["question"] if "question" in sheet else blank,
        sheet.numbers("time_s").tolist() if timed else [0.0] * len(blank),
        strict=True,
    )
    rows = defaultdict(list)
    for row, (scene, question, time_s) in enumerate(given):
        rows[
            names.get(fold_spelling(scene), scene), fold_spelling(question), round(time_s, 3)
        ].append(row)
    answering = [rows.pop(key, []) for key in keys]
    return _Matched(loaded, sheet, answering, [*map(_title, rows)])


def _answers(
    loaded: Loaded, rows: Sequence[dict[str, Any]], seed: int
) -> tuple[Answers, list[str]]:
    """The answers, and for each row the reason why it is invalid, if it is."""
    response, names = loaded.data.task.response, _belief_names(loaded.suite.task)
    observations = [row for episode in loaded.episodes for row in episode.observations]
    decisions, causes = [], []
    for cells, observation in zip(rows, observations, strict=True):
        action, belief, cause = _answer(response, cells, _numbers(cells, names))
        if action is not None:
            decision = Decision(
                action, response.belief_from([action]) if belief is None else belief
            )
        elif belief is not None:
            decision = drawn_decision(response, belief, seed, observation)
        else:
            decision = default_decision(response, seed, observation)
        decisions.append(decision._replace(log_effort=_numbers(cells, ["log_effort"])[0]))
        causes.append(cause * (action is None and belief is None))
    simulations = [_numbers(cells, ["simulations"])[0] for cells in rows]
    return Answers.of(decisions, simulations, [*map(bool, causes)]), causes


def _answer(response: ResponseType, cells: dict[str, Any], numbers: Floats) -> tuple[Any, Any, str]:
    """A row's action and belief, each None if it is absent or invalid, and what was wrong."""
    action = belief = None
    cause = "it is empty"
    texts = [str(cells.get(name, "")) for name in response.column_types("response")]
    try:
        values = [plain_number(text).replace(",", ".") for text in texts]
        action = response.decode(values if len(values) > 1 else values[0])
    except InputError as error:
        cause = str(error) if any(texts) else cause
    try:
        if response.keys:
            belief = _probabilities(response, numbers)
        else:
            mean, sd = np.split(numbers, 2)
            belief = _spread(response, centre := response.check(mean), sd)
            action = centre if action is None else action
    except InputError as error:
        cause = cause if np.isnan(numbers).all() else str(error)
    return action, belief, cause


def _probabilities(response: ResponseType, numbers: Floats) -> Floats:
    """They may be rounded, or percentages. That of no input may be left out."""
    if response.no_input and np.isnan(numbers[rest := response.outcomes.index(response.no_input)]):
        numbers[rest] = np.maximum(1 - np.delete(numbers, rest).sum(), 0)
    whole = min(abs(numbers.sum() / total - 1) for total in (1, 100)) <= _ROUNDING
    return response.check_belief(numbers / numbers.sum() if whole else numbers)


def _spread(response: Any, mean: Floats, sd: Floats) -> Floats:
    """A normal distribution over the grid. What lies beyond an end falls in the cell there."""
    from scipy.special import ndtri

    quantiles = ndtri((np.arange(count := round(1000 ** (1 / len(mean)))) + 0.5) / count)
    offsets = np.stack(np.meshgrid(*[quantiles] * len(mean)), -1).reshape(-1, len(mean))
    belief: Floats = response.belief_from(response.nearest(mean + np.nan_to_num(sd) * offsets))
    return belief


def _numbers(cells: dict[str, Any], names: Sequence[str]) -> Floats:
    numbers = np.array([cells.get(name) for name in names], float)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _counts(*kinds: tuple[str, list[str]]) -> list[str]:
    return [
        f"{len(titles):,} {'row is' if len(titles) == 1 else 'rows are'} {kind}: "
        + listing(titles, _NAMED)
        for kind, titles in kinds
        if titles
    ]


def _title(key: Key) -> str:
    scene, question, time_s = key
    title = " ".join(filter(None, [scene[:60], question[:60], f"at {time_s:g} s" * bool(time_s)]))
    return title if title.isprintable() else repr(title)
