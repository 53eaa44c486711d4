"""Charts like the Plinko paper's Figures 3A, 3B and 3D."""

from collections.abc import Mapping

import numpy as np

from caromlab.agents.data.dataset import Dataset
from caromlab.agents.data.folds import scene_groups
from caromlab.agents.stats.bootstrap import mean_estimate
from caromlab.agents.stats.measures import pearson, rmse
from caromlab.agents.stats.moments import moments
from caromlab.envs.arrays import Floats
from caromlab.services.pages import panels
from caromlab.services.pages.style import MODELS, PEOPLE
from caromlab.services.reports.reproduce.report import Plot

FAST_LOG_EFFORT = 0.5
"""Worlds with mean log collisions up to this form the fast cluster: one free fall settles them."""


def judgments(data: Dataset, beliefs: Mapping[str, Floats]) -> Plot:
    people = data.shares.ravel()
    columns = {name: belief.ravel() for name, belief in beliefs.items()}
    axes = panels.new_panels(len(beliefs), height_in=3.4)
    for ax, colour, (name, model) in zip(axes, MODELS, columns.items(), strict=False):
        panels.diagonal(ax)
        panels.scatter(ax, model, people, colour)
        panels.title(ax, _sampler(name), r=pearson(model, people), RMSE=rmse(model, people))
        ax.set(xlabel="Model prediction", xlim=(-0.04, 1.04), ylim=(-0.04, 1.04))
        ax.set_ylabel("Share of people who chose the hole")
    world, hole = np.indices(data.shares.shape).reshape(2, -1)
    points = {"scene": data.scene_names(world), "hole": hole + 1, "people": people}
    return Plot(panels.figures_of(axes), points | columns)


def response_times(data: Dataset, efforts: Mapping[str, Floats]) -> Plot:
    people = data.mean_log_rt
    axes = panels.new_panels(len(efforts), height_in=3.2, share_y=True)
    for ax, colour, (name, effort) in zip(axes, MODELS, efforts.items(), strict=False):
        fast, fit = effort <= FAST_LOG_EFFORT, moments(effort, people)
        panels.scatter(ax, effort[~fast], people[~fast], colour)
        ax.plot(effort[fast], people[fast], "o", color=colour, fillstyle="none", ms=3.2, mew=0.6)
        panels.fitted_line(ax, effort, people)
        panels.title(ax, _sampler(name), r=float(fit.r()), RMSE=float(fit.residual_rmse()))
        ax.set(xlabel="Mean log collisions", ylabel="Mean log response time (ms)")
    columns = {f"{name}_log_collisions": effort for name, effort in efforts.items()}
    return Plot(
        panels.figures_of(axes), {"scene": data.scene_names(), "mean_log_rt_ms": people} | columns
    )


def gaze_distances(data: Dataset, distances_px: Mapping[str, Floats]) -> Plot:
    (ax,) = axes = panels.new_panels(1)
    jitter = np.random.default_rng(0).uniform(-0.25, 0.1, len(data.scenes))
    for place, (colour, distances) in enumerate(zip(MODELS, distances_px.values(), strict=False)):
        mean = mean_estimate(distances, scene_groups(data))
        panels.scatter(ax, place + jitter, distances, colour)
        ax.plot([place + 0.22] * 2, [mean.low, mean.high], color=PEOPLE)
        ax.plot(place + 0.22, mean.value, "o", color=PEOPLE, markersize=3.5)
    ax.set_xticks(range(len(distances_px)), list(distances_px))
    ax.set(ylabel="Earth mover's distance (px)", ylim=(0, None))
    return Plot(panels.figures_of(axes), {"scene": data.scene_names(), **distances_px})


def _sampler(name: str) -> str:
    return f"{name.capitalize()} sampler"
