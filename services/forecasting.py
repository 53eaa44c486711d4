"""`forecast`: score an agent as if it had predicted each trial live, learning as it went."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from caromlab.agents.data.analysis import get_analysis
from caromlab.agents.forecast import forecast_trials
from caromlab.agents.registry import AgentLike
from caromlab.envs.errors import count_of
from caromlab.services.datasets import load_data


@dataclass(frozen=True, eq=False, repr=False)
class Forecast:
    """The result of `forecast`: an agent's belief before each trial, and how well it predicted."""

    beliefs: pl.DataFrame
    """One row for each decision, with the `participant`, the `scene` and the agent's belief."""
    trials: pl.DataFrame
    """One row for each trial, with its `order`, its number of `responses` and their `log_loss`."""

    @property
    def log_loss(self) -> float:
        """The mean of minus the natural log of each response's probability. Lower is better."""
        return float(np.average(self.trials["log_loss"], weights=self.trials["responses"]))

    def to_frame(self) -> pl.DataFrame:
        """Give the table `beliefs`."""
        return self.beliefs

    def summary(self) -> dict[str, Any]:
        """Give the numbers of people, trials and responses, and the log loss."""
        return {
            "people": self.trials["participant"].n_unique(),
            "trials": len(self.trials),
            "responses": self.trials["responses"].sum(),
            "log_loss": self.log_loss,
        }

    def __repr__(self) -> str:
        trials = count_of(len(self.trials), "trial")
        return f"<Forecast of {trials}, with a log loss of {self.log_loss:.3f}>"


def forecast(
    agent: AgentLike, data: Any, *, settings: Mapping[str, Any] | None = None, seed: int = 0
) -> Forecast:
    """Score how well an agent predicts each trial from that person's earlier trials.

    An agent that has a `learn` method starts afresh for each person. It is told each response
    only after it has predicted that response. Trials that do not count are skipped.

    Parameters
    ----------
    agent
        The agent, in any form that `make_agent` accepts.
    data
        A `Dataset`, or anything that `load_data` accepts as its first argument. The trials of all
        conditions are used.
    settings
        Values for the agent's parameters, by name.
    seed
        The random seed. To match a live session, give the `stimuli.seed` of its rig.

    Returns
    -------
    Forecast
        The agent's `beliefs`, their mean `log_loss`, and the loss of each trial in `trials`.

    Examples
    --------
    >>> worlds = cl.get_task("plinko").generate(3)
    >>> rows = {"participant": "a", "scene": [w.name for w in worlds], "response": [1, 2, 2]}
    >>> cl.forecast("personal", cl.load_data(rows, worlds)).beliefs.columns
    ['participant', 'scene', 'p1', 'p2', 'p3']
    """
    dataset = load_data(data)
    trials, beliefs = zip(*forecast_trials(agent, dataset, settings, seed), strict=True)
    names = {
        "participant": [trial.participant for trial in trials],
        "scene": [trial.scene.name for trial in trials],
    } | ({"question": [trial.condition for trial in trials]} if dataset.task.questions else {})
    trial_of_row = np.repeat(np.arange(len(trials)), [*map(len, beliefs)])
    belief, outcomes = np.concatenate(beliefs), np.concatenate([t.outcomes for t in trials])
    time_s = np.concatenate([trial.episode.time_s for trial in trials])
    columns = dict(get_analysis(dataset.task.name).prediction_columns(belief, time_s, time_s))
    columns.pop("log_effort", None)
    known = outcomes >= 0
    responses = np.bincount(trial_of_row[known])
    losses = np.bincount(trial_of_row[known], -np.log(belief[known, outcomes[known]]))
    table = pl.DataFrame(names)
    scores = {"responses": pl.Series(responses), "log_loss": pl.Series(losses / responses)}
    order = pl.int_range(1, pl.len() + 1).over("participant")
    return Forecast(
        table[trial_of_row].hstack(pl.DataFrame(columns)), table.with_columns(order=order, **scores)
    )
