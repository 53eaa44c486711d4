"""The section of a session report that compares each live model with the person."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial, singledispatch
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from caromlab.agents.stats.bootstrap import Estimate
from caromlab.agents.stats.measures import pearson
from caromlab.envs.arrays import Floats
from caromlab.envs.errors import listing
from caromlab.envs.responses.base import ResponseType
from caromlab.envs.responses.keys import Choice, HeldKeys, is_favourite
from caromlab.services.pages.page import Block, Chart, Formatted, Heading, Notice, ResultTable, Text
from caromlab.services.pages.panels import diagonal, figures_of, legend, new_panels, scatter
from caromlab.services.pages.style import NONE, PEOPLE, series_style
from caromlab.services.records.agreement import (
    LEADS_S,
    TrialAgreement,
    efforts_and_log_rts,
    pooled,
    response_time_r,
    with_groups,
)
from caromlab.services.records.model_identity import Identity, differences, identity_at
from caromlab.services.records.summary import Summary

Models = dict[str, list[TrialAgreement]]
Curve = list[tuple[int, Estimate]]
"""For each of `LEADS_S`, the number of responses that reach so far back, and the agreement."""

_CALIBRATION = "In the first panel, a model that matches the person lies on the diagonal."
_EFFORT = "The last panel sets each scene's response time against a model's effort on that scene."
_BINS = 10
_FEW_TRIALS = 20
_TABLE_LEADS_S = (1.0, 0.5, 0.25, 0.1)


class _Layout(NamedTuple):
    """What the report shows of one response type."""

    measures: dict[str, Callable[[list[TrialAgreement]], Estimate | float]]
    explanation: str
    panels: list[Callable[[Axes, Models], None]]
    caption: str
    hit: str
    """What counts as agreement before the response."""


@dataclass
class _Model:
    """One model's trials, from all the recordings that it ran in."""

    comparisons: list[TrialAgreement] = field(default_factory=list)
    files: dict[str, None] = field(default_factory=dict)
    reads_gaze: bool = False


def model_section(title: str, summaries: Sequence[Summary]) -> Iterator[Block]:
    """For recordings of one task."""
    yield Heading(f"Model against person: {title}")
    found: dict[str, _Model] = {}
    for name, each in named_models(summaries).items():
        for number, model in enumerate(each.values(), 1):
            found[f"{name} #{number}" if len(each) > 1 else name] = model
        if len(each) > 1:
            yield _namesakes(name, each)
    if not found:
        yield Text("No model predicted a trial that counts.")
        return
    models = with_groups({name: model.comparisons for name, model in found.items()})
    if few := [name for name, trials in models.items() if len(trials) < _FEW_TRIALS]:
        yield Notice(
            f"With under {_FEW_TRIALS} trials, these models' figures say little: {listing(few)}."
        )
    response = next(iter(models.values()))[0].trial.response_type
    layout = _layout(response)
    yield _agreement(models, layout)
    yield Chart(partial(_agreement_figure, models, layout), layout.caption)
    readers = [name for name, model in found.items() if model.reads_gaze]
    yield from _before_the_response(title, models, readers, response)


def named_models(summaries: Sequence[Summary]) -> dict[str, dict[Identity, _Model]]:
    """For each name, the models that went by it."""
    named: dict[str, dict[Identity, _Model]] = {}
    for summary in summaries:
        readers = {figures["model"] for figures in summary.models if figures["reads_gaze"]}
        for name, comparisons in summary.comparisons.items():
            for comparison in comparisons:
                identity = identity_at(summary.model_starts, name, comparison.trial.end_t)
                if identity is None:
                    continue
                model = named.setdefault(name, {}).setdefault(identity, _Model())
                model.comparisons.append(comparison)
                model.files[summary.name] = None
                model.reads_gaze |= name in readers
    return named


def _namesakes(name: str, models: dict[Identity, _Model]) -> Notice:
    parts = (
        f"#{number} has {settings} ({listing(list(model.files))})"
        for number, (settings, model) in enumerate(
            zip(differences(list(models)), models.values(), strict=True), 1
        )
    )
    return Notice(f"Different models are named {name}, and are kept apart: {'; '.join(parts)}.")


@singledispatch
def _layout(response: ResponseType) -> _Layout:
    """A response that is a number or a place is set against the mean of the model's belief."""
    names = response.mean_names
    correlations = {f"r of {name}": partial(_mean_r, axis=axis) for axis, name in enumerate(names)}
    return _Layout(
        {
            "Distance": _distance,
            **correlations,
            "Log loss": _log_loss,
            "Response-time r": response_time_r,
        },
        "The distance, in the response's own units, and r compare the mean of the model's belief"
        " with the person's response. The log loss is of the grid cell that the response lies in.",
        [*(partial(_mean_panel, axis=axis) for axis in range(len(names))), _effort_panel],
        "Each point sets the mean of a model's belief against the person's response in one trial. A"
        f" model that matches the person lies on the diagonal. {_EFFORT}",
        "the mean of a model's belief lay within the task's tolerance of the response that came",
    )


@_layout.register
def _choice_layout(response: Choice) -> _Layout:
    return _Layout(
        {
            "Agreement": _favoured,
            "Probability given": _given,
            "Log loss": _log_loss,
            "Response-time r": response_time_r,
        },
        "Agreement is how often the model's most likely action was the one that the person took.",
        [_calibration_panel, _effort_panel],
        f"{_CALIBRATION} {_EFFORT}",
        "a model's favourite key was the next to go down",
    )


@_layout.register
def _held_layout(response: HeldKeys) -> _Layout:
    return _choice_layout(response)._replace(
        measures={"Agreement": _favoured, "Probability given": _given, "Log loss": _log_loss},
        panels=[_calibration_panel, _time_course_panel],
        caption=f"{_CALIBRATION} The second shows the share of trials in which the correct key"
        " (solid) or the wrong key (dashed) was down. The black lines are the person's.",
    )


def _favoured(trials: list[TrialAgreement]) -> Estimate:
    return pooled([is_favourite(c.belief, c.taken) for c in trials], trials)


def _given(trials: list[TrialAgreement]) -> Estimate:
    return pooled([c.belief[np.arange(len(c.taken)), c.taken] for c in trials], trials)


def _log_loss(trials: list[TrialAgreement]) -> Estimate:
    return pooled([c.losses for c in trials], trials)


def _distance(trials: list[TrialAgreement]) -> Estimate:
    return pooled([np.linalg.norm(np.subtract(*_pairs([c])), axis=1) for c in trials], trials)


def _mean_r(trials: list[TrialAgreement], axis: int) -> float:
    model, person = _pairs(trials)
    return pearson(model[:, axis], person[:, axis])


def _pairs(trials: list[TrialAgreement]) -> tuple[Floats, Floats]:
    """The model's mean and the person's action, with a row for each decision."""
    response = trials[0].trial.response_type
    return (
        np.concatenate([response.means(c.belief) for c in trials]),
        np.concatenate([response.coordinates(c.taken) for c in trials]),
    )


def _agreement(models: Models, layout: _Layout) -> ResultTable:
    rows = [
        (
            *(name, len(trials), 100 * float(np.concatenate([c.silent for c in trials]).mean())),
            *(measure(trials) for measure in layout.measures.values()),
        )
        for name, trials in models.items()
    ]
    return ResultTable(
        ("Model", "Trials", "Silent (%)", *layout.measures),
        rows,
        "Each of the person's decisions is compared with the model's last prediction before it. A"
        " model that had not yet predicted is silent, and is scored as guessing."
        f" {layout.explanation} Brackets hold"
        " 95% intervals from resampling groups of related scenes.",
    )


def _agreement_figure(models: Models, layout: _Layout) -> list[Figure]:
    row = new_panels(len(layout.panels))
    for draw, axes in zip(layout.panels, row, strict=True):
        draw(axes, models)
    return [*figures_of(row), _legend(models)]


def _legend(names: Iterable[str]) -> Figure:
    return legend({name: series_style(n) | {"markersize": 4} for n, name in enumerate(names)})


def _styled(models: Models) -> Iterator[tuple[list[TrialAgreement], dict[str, Any]]]:
    return ((trials, series_style(n)) for n, trials in enumerate(models.values()))


def _calibration_panel(axes: Axes, models: Models) -> None:
    axes.plot([0, 1], [0, 1], color=NONE, linewidth=0.7)
    axes.set(xlabel="The model's probability of an action", ylabel="Share of times it was taken")
    for trials, style in _styled(models):
        belief, taken = map(np.ravel, _pairs(trials))
        bins = np.minimum(belief * _BINS / 2, _BINS / 2 - 1).astype(int)
        axes.plot(_means(belief, bins), _means(taken, bins), ms=4, **style)


def _mean_panel(axes: Axes, models: Models, axis: int) -> None:
    for trials, style in _styled(models):
        model, person = (values[:, axis] for values in _pairs(trials))
        scatter(axes, model, person, **style)
    diagonal(axes, through=person[0])
    what = trials[0].trial.response_type.mean_names[axis]
    axes.set(xlabel=f"The model's mean {what}", ylabel=f"The person's {what}")


def _effort_panel(axes: Axes, models: Models) -> None:
    for trials, style in _styled(models):
        effort, log_rt = efforts_and_log_rts(trials)
        scatter(axes, effort, np.exp(log_rt), **style)
    axes.set(xlabel="The model's log effort", ylabel="Response time (s)", ylim=(0, None))


def _time_course_panel(axes: Axes, models: Models) -> None:
    for trials, style in _styled(models):
        _time_course(axes, trials, [c.belief for c in trials], ms=3.5, markevery=4, **style)
    trials = list({id(c.trial): c for each in models.values() for c in each}.values())
    _time_course(axes, trials, [_pairs([c])[1] for c in trials], color=PEOPLE)


def _means(values: Floats, bins: np.ndarray) -> Floats:
    """Of each bin that holds a value."""
    counts = np.bincount(bins)
    return np.bincount(bins, values)[counts > 0] / counts[counts > 0]


def _time_course(
    axes: Axes, trials: list[TrialAgreement], shares: list[Floats], **style: Any
) -> None:
    """Each trial is read at the same shares of its length, so long ones weigh no more."""
    steps = np.arange(2 * _BINS)
    progress = (steps + 0.5) / len(steps)
    pairs = [(c, p[(progress * len(p)).astype(int)]) for c, p in zip(trials, shares, strict=True)]
    correct = np.concatenate([p[:, c.trial.episode.answer] for c, p in pairs])
    wrong = np.concatenate([1 - p[:, 0] for _, p in pairs]) - correct
    bins, at = np.tile(steps, len(pairs)), 100 * progress
    for share, line in ((correct, "-"), (wrong, "--")):
        style["linestyle"] = line
        axes.plot(at, _means(share, bins), **style)
    axes.set(xlabel="Time through the trial (%)", ylabel="Key down", ylim=(0, 1.02))


def _before_the_response(
    title: str, models: Models, readers: list[str], response: ResponseType
) -> Iterator[Block]:
    curves = {name: _curve(trials) for name, trials in models.items()}
    if not any(count for curve in curves.values() for count, _ in curve):
        return
    yield Heading(f"Agreement before the response: {title}")
    yield Chart(
        partial(_lead_figure, dict(curves), len(response.keys)),
        f"How often {_layout(response).hit}, with 95% intervals."
        + " The grey line is chance." * bool(response.keys)
        + " Quick responses have no early points, so the points come from different trials.",
    )
    for reader, rival in itertools.product(readers, (m for m in models if m not in readers)):
        theirs = {id(c.trial): c.hits for c in models[rival]}
        shared = [c for c in models[reader] if id(c.trial) in theirs]
        if gains := [c._replace(hits=c.hits - theirs[id(c.trial)]) for c in shared]:
            curves[f"{reader} minus {rival}"] = _curve(gains)
    yield ResultTable(
        ("Model", "Time before (s)", "Responses", "Agreement"),
        [
            (name, Formatted(lead_s, f"{lead_s:g}"), count, agreement)
            for name, curve in curves.items()
            for lead_s, (count, agreement) in zip(LEADS_S, curve, strict=True)
            if count and lead_s in _TABLE_LEADS_S
        ],
        "Differences are paired, over the trials that both models ran in.",
    )
    if readers:
        yield Text(f"{', '.join(readers)} reads gaze. It is not yet validated on people.")


def _curve(trials: list[TrialAgreement]) -> Curve:
    by_lead = ([c.hits[:, lead] for c in trials] for lead in range(len(LEADS_S)))
    return [(int(np.isfinite(np.concatenate(h)).sum()), pooled(h, trials)) for h in by_lead]


def _lead_figure(curves: dict[str, Curve], keys: int) -> list[Figure]:
    (axes,) = new_panels(1)
    if keys:
        axes.axhline(1 / keys, color=NONE, linewidth=0.7)
    for number, curve in enumerate(curves.values()):
        value, low, high = np.array([(e.value, e.low, e.high) for _, e in curve]).T
        (line,) = axes.plot(LEADS_S, value, ms=4, **series_style(number))
        axes.fill_between(LEADS_S, low, high, color=line.get_color(), alpha=0.12, linewidth=0)
    axes.set(xlabel="Time before the response (s)", ylabel="Agreement", ylim=(0, 1.03))
    axes.invert_xaxis()
    return [*figures_of([axes]), _legend(curves)]
