"""The figure of a comparison of models."""

import numpy as np
from matplotlib.figure import Figure

from caromlab.agents.fitting.compare import Comparison
from caromlab.agents.fitting.likelihoods import LOG_LIKELIHOOD
from caromlab.services.pages import panels, style


def ranking(comparison: Comparison) -> list[Figure]:
    """Draw how far each model lies behind the best, for everyone together and for each person."""
    models, people = comparison.ranking(), comparison.data.people
    first, colour = models[0], style.MODELS[0]
    labels = ["log likelihood of everyone", "log likelihood of each person"][: 2 if people else 1]
    row, places = panels.named_rows([model.name for model in models], labels)
    for y, model in zip(places, models, strict=True):
        behind = model.scores[LOG_LIKELIHOOD] - first.scores[LOG_LIKELIHOOD]
        row[0].plot([behind.low, behind.high], [y, y], color=colour)
        row[0].plot(behind.value, y, "o", color=colour, markersize=4)
        if people and model is not first:
            each = np.array([model.people[who] - first.people[who] for who in people])
            panels.scatter(row[1], each, y + np.linspace(-0.4, 0.4, len(people)), colour)
    for axes in row:
        axes.axvline(0, color=style.NONE, linewidth=0.8, linestyle="--", zorder=0)
    return panels.figures_of(row)
