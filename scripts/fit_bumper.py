"""Fit the parameters that the bumper table's agents ship with. It takes some minutes.

    python scripts/fit_bumper.py [AGENT...]

`bumper-best` is fitted to bumper2016 and jtap2025 together, so that one set of parameters serves
both; the others to bumper2016. Copy what is printed into the agent's defaults.
"""

import sys

import numpy as np

from caromlab.agents.data.dataset import Dataset, without_responses
from caromlab.agents.data.studies import load_study
from caromlab.agents.data.trials import TrialData
from caromlab.agents.fitting.fit import fit_agent


def pooled(first: Dataset, second: Dataset) -> Dataset:
    """The counts of both studies, on the tables of both."""
    trials = [
        TrialData(None, start + scene, np.empty(0, int), counts=data.counts[data.rows_of(scene)])
        for start, data in ((0, first), (len(first.scenes), second))
        for scene in range(len(data.scenes))
    ]
    name, scenes = f"{first.name} and {second.name}", first.scenes + second.scenes
    return without_responses(name, first.task, scenes).with_trials(trials)


def main(names: list[str]) -> None:
    study = load_study("bumper2016")
    for name in names or ("online", "particle", "clock", "bumper-best"):
        if name == "bumper-best":
            data = pooled(study, load_study("jtap2025"))
            fit = fit_agent(name, data, noise=True, hold=("position_radii",))
        else:
            fit = fit_agent(name, study)
        print(name, *(f"{key}={value:.3g}" for key, value in fit.params.items()), sep="\n  ")


if __name__ == "__main__":
    main(sys.argv[1:])
