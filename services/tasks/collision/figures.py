"""The figures of the collision paper's analyses."""

import math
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
from caromlab.services.pages.style import MODELS, NONE, PAGE_WIDTH_IN, new_figure
from caromlab.services.reports.reproduce.report import Plot, long_columns

_COLUMNS, _MOST_CLIPS = 6, 24


def clips(scenes: Sequence[Clip]) -> Plot:
    shown = scenes[:_MOST_CLIPS]
    rows = math.ceil(len(shown) / _COLUMNS)
    figure = new_figure(height_in=1.1 * rows)
    for place, clip in enumerate(shown, start=1):
        ax = figure.add_subplot(rows, _COLUMNS, place)
        panels.show_picture(ax, drawing.picture(clip, path=True))
        ax.set_title(f"{clip.name:.20}", loc="center", fontsize=7, pad=2)
    facts = ({"scene": clip.name} | clip_facts(clip)._asdict() for clip in shown)
    return Plot(figure, long_columns(facts))


def ratings(data: Dataset, people: Floats, models: Mapping[str, Floats]) -> Plot:
    """`models` has the predictions for each question, with NaN on the scenes of the others."""
    figure, parts = new_figure(PAGE_WIDTH_IN * len(models) / len(QUESTIONS), 2.9), []
    axes = figure.subplots(1, len(models), sharey=True, squeeze=False)[0]
    for ax, (question, model) in zip(axes, models.items(), strict=True):
        scenes = np.flatnonzero(np.isfinite(model))
        x, y = model[scenes], people[scenes]
        panels.scatter(ax, x, y, MODELS[QUESTIONS.index(question)])
        panels.fitted_line(ax, x, y)
        panels.title(ax, f"{question.capitalize()} question", r=pearson(x, y))
        label = "Regression on final distance" if question == "outcome" else "Share of simulations"
        ax.set(xlabel=label, ylim=(-0.04, 1.04))
        names = data.scene_names(scenes)
        parts.append({"question": question, "scene": names, "model": x, "people": y})
    axes[0].set_ylabel("Mean rating")
    return Plot(figure, long_columns(parts))


def looks(saccades: pl.DataFrame, examples: Sequence[Clip]) -> Plot:
    """A row for each clip and a column for each question."""
    asked = [question for question in QUESTIONS if question in saccades["question"]]
    figure = new_figure(2.4 * len(asked), 2.0 * len(examples))
    grid = figure.subplots(len(examples), len(asked), squeeze=False)
    for axes, clip in zip(grid, examples, strict=True):
        for ax, question in zip(axes, asked, strict=True):
            panels.show_picture(ax, drawing.picture(clip, path=True))
            for is_look, colour in ((False, NONE), (True, MODELS[0])):
                ends = saccades.filter(question=question, scene=clip.name, look=is_look)
                ax.plot(ends["x"], ends["y"], "o", color=colour, ms=3, mec="#222222", mew=0.3)
            ax.set_title(f"{clip.name}, {question} question", loc="center", fontsize=8, pad=2)
    names = [clip.name for clip in examples]
    return Plot(figure, saccades.filter(pl.col("scene").is_in(names)).to_dict())
