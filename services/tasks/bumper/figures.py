"""Figures like the 2013 paper's Figures 2 to 4, and those of the features and the clock."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.ticker import MaxNLocator

from caromlab.agents.bumper.analysis import LATE_S
from caromlab.agents.bumper.measures import any_key, predicted_red, red_given_key, step_means
from caromlab.agents.bumper.trial_features import FEATURES
from caromlab.agents.data.dataset import Dataset
from caromlab.agents.stats.measures import pearson
from caromlab.envs.arrays import Floats
from caromlab.envs.bumper.table import POLL_S
from caromlab.services.pages import panels
from caromlab.services.pages.names import wrap
from caromlab.services.pages.style import MODELS, NONE, PANEL_WIDTH_IN, PEOPLE
from caromlab.services.reports.reproduce.report import Plot

_BINS = np.linspace(0, 1, 21)
_UNITS = {"duration": "s", "direction_deviation": "deg", "nearest_to_incorrect": "radii"}


def joint_histograms(data: Dataset, belief: Floats) -> Plot:
    decisions = {
        "any key": (any_key(belief), any_key(data.shares)),
        "red, given a key": (predicted_red(belief), red_given_key(data.shares)),
    }
    # Rounding must not push a certainty past the last bin.
    pairs = [np.minimum(pair, 1) for pair in decisions.values()]
    counts = np.array([np.histogram2d(x, y, _BINS)[0] for x, y in pairs], dtype=int)
    norm = LogNorm(1, max(counts.max(), 10))
    axes = panels.new_panels(2, height_in=3.1)
    for ax, letter, name, pair, count in zip(axes, "AB", decisions, pairs, counts, strict=True):
        mesh = ax.pcolormesh(_BINS, _BINS, count.T, norm=norm, cmap="YlOrRd", edgecolors="face")
        mesh.set_linewidth(0.2)
        ax.plot((0, 1), (0, 1), color=PEOPLE, linewidth=0.6, linestyle="--")
        ax.set(xlabel="Model probability", ylabel="Share of people")
        panels.title(ax, f"({letter}) {name.capitalize()}", r=pearson(*pair))
        ax.figure.colorbar(mesh, ax=ax, label="Time steps", format="{x:g}").minorticks_off()
    decision, model_bin, people_bin = np.indices(counts.shape).reshape(3, -1)
    columns = {
        "decision": np.array(list(decisions))[decision],
        "model_from": _BINS[model_bin].round(2),
        "people_from": _BINS[people_bin].round(2),
        "steps": counts.ravel(),
    }
    return Plot(panels.figures_of(axes), columns)


def pressing_over_time(data: Dataset, belief: Floats) -> Plot:
    (ax,) = axes = panels.new_panels(1, height_in=2.4)
    people, model = (step_means(data, any_key(p)) for p in (data.shares, belief))
    time_s = (POLL_S * np.arange(1, len(people) + 1)).round(6)
    ax.plot(time_s, people, color=PEOPLE, label="people (the clock baseline)")
    ax.plot(time_s, model, color=MODELS[0], linestyle="--", label="online")
    ax.axvline(LATE_S, color=NONE, linewidth=0.8, zorder=0)
    ax.set(xlabel="Time (s)", ylabel="Share holding a key", xlim=(0, None), ylim=(0, 1.02))
    ax.legend(loc="lower right")
    return Plot(panels.figures_of(axes), {"time_s": time_s, "people": people, "model": model})


def trial_score_scatter(data: Dataset, people: Floats, margin: Floats, model: Floats) -> Plot:
    (ax,) = axes = panels.new_panels(1, height_in=3.7)
    ax.vlines(model, people - margin, people + margin, color=MODELS[0], linewidth=0.6, alpha=0.5)
    panels.scatter(ax, model, people, MODELS[0])
    limits = min(ax.get_xlim()[0], ax.get_ylim()[0]), max(ax.get_xlim()[1], ax.get_ylim()[1])
    panels.diagonal(ax)
    ax.set(xlabel="Model score", ylabel="People's mean score", xlim=limits, ylim=limits)
    panels.title(ax, "Trial scores", **{"R\N{SUPERSCRIPT TWO}": pearson(model, people) ** 2})
    bars = {"people_low": people - margin, "people_high": people + margin}
    return Plot(
        panels.figures_of(axes),
        {"scene": data.scene_names(), "model": model, "people": people} | bars,
    )


def feature_scatters(data: Dataset, features: Mapping[str, Floats], people: Floats) -> Plot:
    axes = panels.new_panels(len(features), PANEL_WIDTH_IN / 2, 2.0, share_y=True)
    for ax, (name, values) in zip(axes, features.items(), strict=True):
        panels.scatter(ax, values, people, MODELS[0])
        panels.fitted_line(ax, values, people)
        panels.title(ax, "", r=pearson(values, people))
        label = wrap(FEATURES[name] + (f", {_UNITS[name]}" if name in _UNITS else ""), 10)
        ax.set(xlabel=label if "\n" in label else f"{label}\n", ylabel="People's mean score")
        whole = bool((values % 1 == 0).all())
        ax.xaxis.set_major_locator(MaxNLocator(4, steps=(1, 2, 5), integer=whole))
    return Plot(
        panels.figures_of(axes), {"scene": data.scene_names(), "people_score": people, **features}
    )


def deviation_scatter(
    data: Dataset, people: Floats, deviation: Floats, marked: Mapping[str, Sequence[int]]
) -> Plot:
    (ax,) = axes = panels.new_panels(1, height_in=3.3)
    panels.scatter(ax, people, deviation, "0.45")
    panels.fitted_line(ax, people, deviation)
    kinds = np.full(len(people), "", dtype=object)
    for (label, scenes), marker, colour in zip(marked.items(), "s^D", MODELS, strict=False):
        if chosen := list(scenes):
            ax.plot(people[chosen], deviation[chosen], marker, color=colour, ms=5, label=label)
            kinds[chosen] = label
    ax.set(xlabel="People's mean score (lower is harder)", ylabel="Deviation", ylim=(0, None))
    if any(marked.values()):
        ax.legend(loc="upper center", bbox_to_anchor=(0.45, -0.17), ncols=3, columnspacing=0)
    panels.title(ax, "Deviation against difficulty", r=pearson(people, deviation))
    columns = {"people_score": people, "deviation": deviation, "marked": kinds.tolist()}
    return Plot(panels.figures_of(axes), {"scene": data.scene_names()} | columns)
