"""The report's part on model against person."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes

from caromlab.agents.scoring.bootstrap import Estimate
from caromlab.agents.scoring.measures import pearson
from caromlab.envs.arrays import Floats
from caromlab.services.records.agreement import LEADS_S, Comparison, is_favourite, pooled
from caromlab.services.records.summary import Summary
from caromlab.services.reports.page import Block, Chart, Heading, Notice, Table, Text
from caromlab.services.reports.style import MODELS, NONE, PEOPLE, new_figure, to_svg

Models = dict[str, list[Comparison]]

_LEAST_PROBABILITY = 1e-3
_BINS = 10
_FEW_TRIALS = 20


def model_section(title: str, summaries: Sequence[Summary]) -> Iterator[Block]:
    """For recordings of one task."""
    models: Models = {}
    for summary in summaries:
        for name, comparisons in summary.comparisons.items():
            if comparisons:
                models.setdefault(name, []).extend(comparisons)
    yield Heading(f"Model against person: {title}")
    if not models:
        yield Text("No model predicted a trial that counts.")
        return
    if (trials := max(map(len, models.values()))) < _FEW_TRIALS:
        yield Notice(f"With only {trials} trials, these figures say little.")
    yield _agreement(models)
    yield Chart(
        _agreement_figure(models),
        "Left: a model that matches the person lies on the diagonal. Right: "
        + (
            "the share of trials with the correct key down (solid) and the wrong one (dashed)."
            if _is_held(models)
            else "each trial's response time against the thinking that a model spent on it."
        ),
    )
    readers = {m["model"] for summary in summaries for m in summary.models if m["reads_gaze"]}
    yield from _before_the_response(title, models, [name for name in models if name in readers])


def _is_held(models: Models) -> bool:
    preset = next(iter(models.values()))[0].trial.preset
    return bool(preset and preset.held)


def _agreement(models: Models) -> Table:
    rows = []
    for name, trials in models.items():
        given = [c.belief[np.arange(len(c.taken)), c.taken] for c in trials]
        rows.append(
            (
                name,
                sum(bool(np.isfinite(p).any()) for p in given),
                pooled([is_favourite(c.belief, c.taken) for c in trials], trials),
                pooled(given, trials),
                pooled([-np.log(np.maximum(p, _LEAST_PROBABILITY)) for p in given], trials),
                pearson(*_effort_and_log_rt(trials)),
            )
        )
    columns = ("Model", "Trials", "Agreement", "Probability given", "Log loss", "Response-time r")
    width = len(columns) - _is_held(models)
    return Table(
        columns[:width],
        [row[:width] for row in rows],
        "Over the person's decisions, from the predictions that were complete before each."
        " Agreement is how often the model's most likely action was theirs. Brackets hold 95%"
        " intervals from resampling scenes.",
    )


def _effort_and_log_rt(trials: list[Comparison]) -> tuple[Floats, Floats]:
    rt_s = np.array([c.trial.rt_s for c in trials])
    return np.array([c.log_effort for c in trials]), np.log(np.where(rt_s > 0, rt_s, np.nan))


def _agreement_figure(models: Models) -> str:
    figure = new_figure(height_in=2.9)
    left, right = figure.subplots(1, 2)
    left.plot([0, 1], [0, 1], color=NONE, linewidth=0.7)
    left.set(xlabel="The model's probability of an action", ylabel="Share of times it was taken")
    for (name, trials), colour in zip(models.items(), itertools.cycle(MODELS)):
        belief = np.concatenate([c.belief for c in trials])
        known = np.isfinite(belief)
        taken = np.concatenate([_taken(c) for c in trials])[known]
        bins = np.minimum(belief[known] * _BINS / 2, _BINS / 2 - 1).astype(int)
        left.plot(
            _means(belief[known], bins), _means(taken, bins), "o-", color=colour, label=name, ms=3
        )
        if _is_held(models):
            _time_course(right, trials, [c.belief for c in trials], colour)
        else:
            effort, log_rt = _effort_and_log_rt(trials)
            right.scatter(effort, np.exp(log_rt), s=10, color=colour, alpha=0.6, linewidths=0)
            right.set(xlabel="The model's log effort", ylabel="Response time (s)", ylim=(0, None))
    if _is_held(models):
        trials = max(models.values(), key=len)
        _time_course(right, trials, [_taken(c) for c in trials], PEOPLE, "person")
    figure.legend(loc="outside upper center", ncols=5)
    return to_svg(figure)


def _taken(comparison: Comparison) -> Floats:
    return np.eye(comparison.belief.shape[1])[comparison.taken]


def _means(values: Floats, bins: np.ndarray) -> Floats:
    """Of each bin that holds a value."""
    counts = np.bincount(bins)
    return np.bincount(bins, values)[counts > 0] / counts[counts > 0]


def _time_course(
    axes: Axes, trials: list[Comparison], shares: list[Floats], colour: str, label: str = ""
) -> None:
    """Each trial is read at the same shares of its length, so long ones weigh no more."""
    steps = np.arange(2 * _BINS)
    progress = (steps + 0.5) / len(steps)
    pairs = [(c, p[(progress * len(p)).astype(int)]) for c, p in zip(trials, shares, strict=True)]
    correct = np.concatenate([p[:, c.trial.episode.answer] for c, p in pairs])
    wrong = np.concatenate([1 - p[:, 0] for _, p in pairs]) - correct
    known = np.isfinite(correct)
    bins = np.tile(steps, len(pairs))[known]
    at = 100 * progress[np.unique(bins)]
    axes.plot(at, _means(correct[known], bins), color=colour, label=label)
    axes.plot(at, _means(wrong[known], bins), "--", color=colour)
    axes.set(xlabel="Time through the trial (%)", ylabel="Key down", ylim=(0, 1.02))


def _before_the_response(title: str, models: Models, readers: list[str]) -> Iterator[Block]:
    counts = np.isfinite(np.concatenate([c.hits for c in max(models.values(), key=len)])).sum(
        axis=0
    )
    leads = np.flatnonzero(counts)
    if not len(leads):
        return
    curves = {
        name: [pooled([c.hits[:, lead] for c in trials], trials) for lead in leads]
        for name, trials in models.items()
    }
    yield Heading(f"Accuracy before the response: {title}")
    yield Chart(
        _lead_figure(curves, LEADS_S[leads], 2 if _is_held(models) else 3),
        "How often a model's favourite key was the next to go down, with 95% intervals. The grey"
        " line is chance. Fewer responses reach far back, so the points differ in their trials.",
    )
    columns = dict(curves)
    for reader, rival in itertools.product(readers, (m for m in models if m not in readers)):
        if [id(c.trial) for c in models[reader]] == [id(c.trial) for c in models[rival]]:
            gains = zip(curves[reader], curves[rival], strict=True)
            columns[f"{reader} minus {rival}"] = [ours - theirs for ours, theirs in gains]
    shown = [lead for lead in range(len(leads)) if LEADS_S[leads[lead]] in (1.0, 0.5, 0.25, 0.1)]
    yield Table(
        (
            "Model",
            *(f"{LEADS_S[leads[i]]:g} s before (n = {counts[leads[i]]})" for i in shown),
        ),
        [(name, *(estimates[i] for i in shown)) for name, estimates in columns.items()],
        "n counts the responses. Differences are paired.",
    )
    if readers:
        yield Text(f"{', '.join(readers)} reads gaze. It is not yet validated on people.")


def _lead_figure(curves: dict[str, list[Estimate]], leads_s: Floats, keys: int) -> str:
    figure = new_figure(height_in=2.8)
    axes = figure.subplots()
    axes.axhline(1 / keys, color=NONE, linewidth=0.7)
    for (name, curve), colour in zip(curves.items(), itertools.cycle(MODELS)):
        value, low, high = np.array([(e.value, e.low, e.high) for e in curve]).T
        axes.plot(leads_s, value, "o-", color=colour, label=name, ms=3)
        axes.fill_between(leads_s, low, high, color=colour, alpha=0.12, linewidth=0)
    axes.set(xlabel="Time before the key went down (s)", ylabel="Accuracy", ylim=(0, 1.03))
    axes.invert_xaxis()
    figure.legend(loc="outside upper center", ncols=5)
    return to_svg(figure)
