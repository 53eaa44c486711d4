"""Cross-validate the built-in agents on the studies that they were tuned on, for the benchmark.

    python scripts/cross_validate_agents.py [AGENT...]

Each agent is refitted in five folds of scenes, as `caromlab compare` does it, and its held-out
beliefs are stored beside its task's analysis. Run it from an editable install after changing a
model. All agents together take some tens of minutes of CPU time.
"""

import sys

from caromlab.agents.bench.tuning import cross_validate, save_cross_validated
from caromlab.agents.data.analysis import analyses
from caromlab.agents.data.studies import load_study
from caromlab.agents.fitting.workers import Compute

BUILT_ON_OTHERS = ("personal", "gaze-reader", "sequential-search")
"""They take their tuning from another agent, which `compare` would not refit."""


def main(wanted: list[str]) -> None:
    for analysis in analyses():
        for study, agents in analysis.tuned.items():
            for agent in agents:
                if agent in (wanted or agents) and agent not in BUILT_ON_OTHERS:
                    output = cross_validate(agent, load_study(study).for_analysis(), Compute())
                    print(save_cross_validated(analysis.task.name, study, agent, output))


if __name__ == "__main__":
    main(sys.argv[1:])
