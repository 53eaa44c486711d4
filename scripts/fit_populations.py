"""Fit the populations that ship with `personal`, and write them into the source tree.

Run it again after any change to a `PersonModel`, or to the defaults of a scene model.
"""

import json
from collections.abc import Callable, Sequence
from pathlib import Path

from caromlab.agents.forecast import PersonTrial, trials_by_person
from caromlab.agents.personal.estimation import Trials, fit_population
from caromlab.agents.personal.population import find_population
from caromlab.envs.arrays import Floats
from caromlab.services.datasets import load_data

STUDIES = {"plinko": "plinko2022", "bumper": "jtap2025"}


def with_cues(people: Sequence[Sequence[PersonTrial]], cues: Callable[..., Floats]) -> list[Trials]:
    return [[(cues(t), t.outcomes, t.rt_s) for t in trials] for trials in people]


def main() -> None:
    for task, study in STUDIES.items():
        shipped = find_population(task)
        assert shipped
        people = with_cues(
            trials_by_person(load_data(study)), lambda t, p=shipped: p.cues(t.episode)
        )
        found = fit_population(shipped.model, people)
        saved = {"traits": [*found.model.traits], "centres": found.centres.round(3).tolist()}
        text = json.dumps(saved | {"spread": found.spread.round(6).tolist()})
        file = Path(__file__).parents[1] / "agents" / task / "population.json"
        file.write_text(text.replace("], ", "],\n") + "\n", encoding="utf-8")
        print(f"{file}: fitted to the {len(people)} people of {study}")


if __name__ == "__main__":
    main()
