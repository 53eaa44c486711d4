"""Fit the parameters that the bumper table's agents ship with. It takes some minutes.

    python scripts/fit_bumper.py [AGENT...]

`bumper-best` is fitted to bumper2016 and jtap2025 together, so that one set of parameters serves
both; the others to bumper2016. Copy what is printed into the agent's defaults.
"""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from caromlab.agents.data.dataset import Dataset
from caromlab.agents.data.studies import load_study
from caromlab.agents.fitting.fit import fit_agent


def pooled(first: Dataset, second: Dataset) -> Dataset:
    def both(field: str) -> NDArray[Any]:
        return np.concatenate([getattr(first, field), getattr(second, field)])

    scene_of_row = np.concatenate([first.scene_of_row, second.scene_of_row + len(first.scenes)])
    scenes = first.scenes + second.scenes
    name = f"{first.name} and {second.name}"
    rows = scene_of_row, both("time_s"), both("counts")
    return Dataset(name, first.task, scenes, both("answers"), *rows)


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
