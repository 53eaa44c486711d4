"""The report's part on model against person."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from matplotlib.axes import Axes

from caromlab.agents.data.dataset import listing
from caromlab.agents.stats.bootstrap import Estimate
from caromlab.envs.arrays import Floats
from caromlab.envs.responses.keys import HeldKeys, is_favourite
from caromlab.services.pages.page import Block, Chart, Heading, Notice, ResultTable, Text
from caromlab.services.pages.style import MODELS, NONE, PEOPLE, new_figure, to_svg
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
"""At each of `LEADS_S`: how many responses reach that far back, and the agreement with them."""

_LEAST_PROBABILITY = 1e-3
_BINS = 10
_FEW_TRIALS = 20
_TABLE_LEADS_S = (1.0, 0.5, 0.25, 0.1)
_COLUMNS = (
    *("Model", "Trials", "Silent (%)", "Agreement", "Probability given", "Log loss"),
    "Response-time r",
)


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
    for name, each in _collect(summaries).items():
        for number, model in enumerate(each.values(), 1):
            found[f"{name} #{number}" if len(each) > 1 else name] = model
        if len(each) > 1:
            yield _namesakes(name, each)
    if not found:
        yield Text("No model predicted a trial that counts.")
        return
    models = with_groups({name: model.comparisons for name, model in found.items()})
    if few := [name for name, trials in models.items() if len(trials) < _FEW_TRIALS]:
        yield Notice(f"With under {_FEW_TRIALS} trials, the figures of {listing(few)} say little.")
    yield _agreement(models)
    yield Chart(
        _agreement_figure(models),
        "Left: a model that matches the person lies on the diagonal. Right: "
        + (
            "the share of trials with the correct key down (solid) and the wrong one (dashed)."
            if _is_held(models)
            else "each scene's response time against the thinking that a model spent on it."
        ),
    )
    readers = [name for name, model in found.items() if model.reads_gaze]
    yield from _before_the_response(title, models, readers)


def _collect(summaries: Sequence[Summary]) -> dict[str, dict[Identity, _Model]]:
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
                model.files[summary.path.name] = None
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


def _is_held(models: Models) -> bool:
    task = next(iter(models.values()))[0].trial.task
    return bool(task and isinstance(task.response, HeldKeys))


def _agreement(models: Models) -> ResultTable:
    rows = []
    for name, trials in models.items():
        given = [c.belief[np.arange(len(c.taken)), c.taken] for c in trials]
        rows.append(
            (
                name,
                len(trials),
                100 * float(np.concatenate([c.silent for c in trials]).mean()),
                pooled([is_favourite(c.belief, c.taken) for c in trials], trials),
                pooled(given, trials),
                pooled([-np.log(np.maximum(p, _LEAST_PROBABILITY)) for p in given], trials),
                response_time_r(trials),
            )
        )
    width = len(_COLUMNS) - _is_held(models)
    return ResultTable(
        _COLUMNS[:width],
        [row[:width] for row in rows],
        "Over all the person's decisions, from the predictions that were complete before each."
        " A model that was still silent is scored as guessing. Agreement is how often its most"
        " likely action was theirs. Brackets hold 95% intervals from resampling groups of related"
        " scenes.",
    )


def _agreement_figure(models: Models) -> str:
    figure = new_figure(height_in=2.9)
    left, right = figure.subplots(1, 2)
    left.plot([0, 1], [0, 1], color=NONE, linewidth=0.7)
    left.set(xlabel="The model's probability of an action", ylabel="Share of times it was taken")
    for (name, trials), colour in zip(models.items(), itertools.cycle(MODELS)):
        belief = np.concatenate([c.belief for c in trials]).ravel()
        taken = np.concatenate([_taken(c) for c in trials]).ravel()
        bins = np.minimum(belief * _BINS / 2, _BINS / 2 - 1).astype(int)
        left.plot(_means(belief, bins), _means(taken, bins), "o-", color=colour, label=name, ms=3)
        if _is_held(models):
            _time_course(right, trials, [c.belief for c in trials], colour)
        else:
            effort, log_rt = efforts_and_log_rts(trials)
            right.scatter(effort, np.exp(log_rt), s=10, color=colour, alpha=0.6, linewidths=0)
            right.set(xlabel="The model's log effort", ylabel="Response time (s)", ylim=(0, None))
    if _is_held(models):
        trials = list({id(c.trial): c for each in models.values() for c in each}.values())
        _time_course(right, trials, [_taken(c) for c in trials], PEOPLE, "person")
    figure.legend(loc="outside upper center", ncols=5)
    return to_svg(figure)


def _taken(comparison: TrialAgreement) -> Floats:
    return np.eye(comparison.belief.shape[1])[comparison.taken]


def _means(values: Floats, bins: np.ndarray) -> Floats:
    """Of each bin that holds a value."""
    counts = np.bincount(bins)
    return np.bincount(bins, values)[counts > 0] / counts[counts > 0]


def _time_course(
    axes: Axes, trials: list[TrialAgreement], shares: list[Floats], colour: str, label: str = ""
) -> None:
    """Each trial is read at the same shares of its length, so long ones weigh no more."""
    steps = np.arange(2 * _BINS)
    progress = (steps + 0.5) / len(steps)
    pairs = [(c, p[(progress * len(p)).astype(int)]) for c, p in zip(trials, shares, strict=True)]
    correct = np.concatenate([p[:, c.trial.episode.answer] for c, p in pairs])
    wrong = np.concatenate([1 - p[:, 0] for _, p in pairs]) - correct
    bins, at = np.tile(steps, len(pairs)), 100 * progress
    axes.plot(at, _means(correct, bins), color=colour, label=label)
    axes.plot(at, _means(wrong, bins), "--", color=colour)
    axes.set(xlabel="Time through the trial (%)", ylabel="Key down", ylim=(0, 1.02))


def _before_the_response(title: str, models: Models, readers: list[str]) -> Iterator[Block]:
    curves = {name: _curve(trials) for name, trials in models.items()}
    if not any(count for curve in curves.values() for count, _ in curve):
        return
    yield Heading(f"Agreement before the response: {title}")
    yield Chart(
        _lead_figure(curves, 2 if _is_held(models) else 3),
        "How often a model's favourite key was the next to go down, with 95% intervals. The grey"
        " line is chance. Fewer responses reach far back, so the points differ in their trials.",
    )
    for reader, rival in itertools.product(readers, (m for m in models if m not in readers)):
        theirs = {id(c.trial): c.hits for c in models[rival]}
        shared = [c for c in models[reader] if id(c.trial) in theirs]
        if gains := [c._replace(hits=c.hits - theirs[id(c.trial)]) for c in shared]:
            curves[f"{reader} minus {rival}"] = _curve(gains)
    yield ResultTable(
        ("Model", "Time before", "Responses", "Agreement"),
        [
            (name, f"{lead_s:g} s", count, agreement)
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


def _lead_figure(curves: dict[str, Curve], keys: int) -> str:
    figure = new_figure(height_in=2.8)
    axes = figure.subplots()
    axes.axhline(1 / keys, color=NONE, linewidth=0.7)
    for (name, curve), colour in zip(curves.items(), itertools.cycle(MODELS)):
        value, low, high = np.array([(e.value, e.low, e.high) for _, e in curve]).T
        axes.plot(LEADS_S, value, "o-", color=colour, label=name, ms=3)
        axes.fill_between(LEADS_S, low, high, color=colour, alpha=0.12, linewidth=0)
    axes.set(xlabel="Time before the key went down (s)", ylabel="Agreement", ylim=(0, 1.03))
    axes.invert_xaxis()
    figure.legend(loc="outside upper center", ncols=5)
    return to_svg(figure)
