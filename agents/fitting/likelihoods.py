"""The log-likelihood of every response, in the sample or held out."""

from collections.abc import Mapping

import numpy as np

from caromlab.agents.fitting.journal import Result
from caromlab.agents.fitting.problem import WHOLE, Jobs, Problem
from caromlab.agents.fitting.space import Values
from caromlab.agents.scoring.likelihood import fit_rates
from caromlab.envs.arrays import Floats
from caromlab.envs.responses.base import Rates

LOG_LIKELIHOOD = "log_likelihood"
"""The name of the log-likelihood among a result's scores."""


def log_likelihoods(jobs: Jobs, values: Values) -> Floats:
    """What each of `every_response` adds to the log-likelihood, at these values."""
    return jobs.run("likelihood", [(_logs, values, WHOLE, None)])[0]["logs"]


def held_out_log_likelihoods(
    jobs: Jobs, folds: Mapping[int, Values], fixed: Rates | None = None
) -> Floats:
    """As `log_likelihoods`, with each response under the fold that never saw its scene.

    If `fixed` is given, the other rates are first fitted to each fold's training scenes.
    """
    results = jobs.run("likelihood", [(_logs, each, k, fixed) for k, each in folds.items()])
    return np.asarray(np.sum([result["logs"] for result in results], axis=0))


def _logs(problem: Problem, values: Values, split: int, fixed: Rates | None) -> Result:
    belief, rates = problem.output(values).belief, problem.rates(values)
    if fixed is not None:
        rates = fit_rates(problem.responses(split), belief, fixed)
    tested = split == WHOLE or problem.mask(split, held_out=True)
    return {"logs": np.where(tested, problem.every_response.log_likelihoods(belief, rates), 0.0)}
