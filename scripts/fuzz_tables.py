"""Fuzz the readers of bumper tables, and play what they accept. It needs `pip install atheris`.

    python scripts/fuzz_tables.py -max_total_time=60

Values in a valid document of each format are replaced. The result must be an InputError of one
line, or a table that every agent can watch. Arguments are libFuzzer's. Keep each finding as a case
in tests/envs/bumper/test_files.py.
"""

import json
import math
import sys
import warnings
from pathlib import Path
from typing import Any

import atheris
import numpy as np
from support import slots

sys.path.append(str(Path(__file__).parents[1]))

from caromlab.agents.agent import run_episode
from caromlab.agents.registry import make_agent
from caromlab.envs.bumper import importers, table
from caromlab.envs.bumper.observation import HIGH
from caromlab.envs.bumper.task import TASK
from caromlab.envs.errors import InputError
from caromlab.envs.scene_files import decode_scene
from tests.envs.bumper.test_files import JTAP, SMITH, STORED

SEEDS = [json.dumps(SMITH), json.dumps(JTAP), STORED.read_text()]
ODD = [0, -1, 1e-300, 1e308, -1e308, 10**400, math.nan, math.inf, None, True, "1", [], {}, [[]]]
AGENTS = [make_agent(name, "bumper") for name in ("online", "particle", "bumper-best", "oracle")]


def mutated(source: atheris.FuzzedDataProvider) -> dict[str, Any]:
    document = json.loads(source.PickValueInList(SEEDS))
    for _ in range(source.ConsumeIntInRange(1, 4)):
        node, key = source.PickValueInList(list(slots(document)))
        kind = source.ConsumeIntInRange(0, 5)
        if kind == 0:
            del node[key]
        elif kind == 1:
            node[key] = json.loads(json.dumps(source.PickValueInList(ODD)))
        else:
            node[key] = source.ConsumeFloat() if kind == 2 else source.ConsumeIntInRange(-50, 1100)
    return document


def check(content: bytes) -> None:
    document = mutated(atheris.FuzzedDataProvider(content))
    try:
        observations = TASK.episode(decode_scene(document, "fuzzed", TASK)[1]).observations
        assert np.abs(observations).max() <= HIGH
        for agent in AGENTS:
            for decision in run_episode(agent, observations[:12:3], 0):
                assert math.isclose(decision.belief.sum(), 1)
    except InputError as error:
        assert "\n" not in str(error)  # noqa: PT017
    except BaseException:
        print(json.dumps(document))
        raise


if __name__ == "__main__":
    warnings.simplefilter("error")
    # Only plain Python can be instrumented: numba reads the bytecode of the rest.
    for module in (table, importers):
        for item in vars(module).values():
            if getattr(item, "__module__", None) == module.__name__ and hasattr(item, "__code__"):
                atheris.instrument_func(item)
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
