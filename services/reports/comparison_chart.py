"""The figure of a comparison of models."""

import textwrap

import numpy as np

from caromlab.agents.fitting.compare import Comparison
from caromlab.agents.fitting.likelihoods import LOG_LIKELIHOOD
from caromlab.services.pages import panels, style


def ranking(comparison: Comparison) -> str:
    """How far each model lies behind the first: for everyone together, and for each person."""
    models, people = comparison.ranking(), comparison.data.people
    first, colour = models[0], style.MODELS[0]
    with style.paper_style():
        figure = style.new_figure(height_in=0.8 + 0.36 * len(models))
        row = figure.subplots(1, 2 if people else 1, sharey=True, squeeze=False)[0]
        for place, model in enumerate(models):
            behind = model.scores[LOG_LIKELIHOOD] - first.scores[LOG_LIKELIHOOD]
            row[0].plot([behind.low, behind.high], [place, place], color=colour)
            row[0].plot(behind.value, place, "o", color=colour, markersize=4)
            if people and place:
                each = np.array([model.people[who] - first.people[who] for who in people])
                panels.scatter(row[1], each, place + np.linspace(-0.2, 0.2, len(people)), colour)
        for axes, who in zip(row, ("everyone", "each person"), strict=False):
            axes.axvline(0, color=style.NONE, linewidth=0.8, linestyle="--", zorder=0)
            axes.set_xlabel(f"log likelihood of {who}")
        row[0].set_yticks(range(len(models)), [textwrap.fill(it.name[-56:], 28) for it in models])
        row[0].set_ylim(len(models) - 0.5, -0.5)
        return style.to_svg(figure)
