"""The figures of the collision paper's analyses."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from caromlab.agents.data.dataset import Dataset
from caromlab.agents.stats.measures import pearson
from caromlab.envs.arrays import Floats
from caromlab.envs.collision import drawing
from caromlab.envs.collision.clip import QUESTIONS, Clip
from caromlab.envs.collision.paths import clip_facts
from caromlab.services.pages import panels
from caromlab.services.pages.style import MODELS, NONE, PAGE_WIDTH_IN
from caromlab.services.reports.reproduce.report import Plot, long_columns

_COLUMNS, _MOST_CLIPS = 6, 24
_THIRD_IN = PAGE_WIDTH_IN / 3


def clips(scenes: Sequence[Clip]) -> Plot:
    shown = scenes[:_MOST_CLIPS]
    titled = [(drawing.picture(clip, path=True), clip.name) for clip in shown]
    axes = panels.pictures(titled, PAGE_WIDTH_IN / _COLUMNS)
    facts = ({"scene": clip.name} | clip_facts(clip)._asdict() for clip in shown)
    return Plot(panels.figures_of(axes), long_columns(facts))


def ratings(data: Dataset, people: Floats, models: Mapping[str, Floats]) -> Plot:
    """Plot people's ratings against the models' predictions.

    `models` has the predictions for each question, with NaN for the scenes of other questions.
    """
    axes, parts = panels.new_panels(len(models), _THIRD_IN, 2.6), []
    for ax, (question, model) in zip(axes, models.items(), strict=True):
        scenes = np.flatnonzero(np.isfinite(model))
        x, y = model[scenes], people[scenes]
        panels.scatter(ax, x, y, MODELS[QUESTIONS.index(question)])
        panels.fitted_line(ax, x, y)
        panels.title(ax, f"{question.capitalize()} question", r=pearson(x, y))
        label = "Regression on final distance" if question == "outcome" else "Share of simulations"
        ax.set(xlabel=label, ylabel="Mean rating", ylim=(-0.04, 1.04))
        names = data.scene_names(scenes)
        parts.append({"question": question, "scene": names, "model": x, "people": y})
    return Plot(panels.figures_of(axes), long_columns(parts))


def looks(saccades: pl.DataFrame, examples: Sequence[Clip]) -> Plot:
    """Draw where people looked, with a panel for each clip and question."""
    asked = [question for question in QUESTIONS if question in saccades["question"]]
    pairs = [(clip, question) for clip in examples for question in asked]
    titled = [(drawing.picture(c, path=True), f"{c.name}, {q} question") for c, q in pairs]
    axes = panels.pictures(titled, _THIRD_IN)
    for ax, (clip, question) in zip(axes, pairs, strict=True):
        for is_look, colour in ((False, NONE), (True, MODELS[0])):
            ends = saccades.filter(question=question, scene=clip.name, look=is_look)
            ax.plot(ends["x"], ends["y"], "o", color=colour, ms=3, mec="#222222", mew=0.3)
    names = [clip.name for clip in examples]
    return Plot(panels.figures_of(axes), saccades.filter(pl.col("scene").is_in(names)).to_dict())
