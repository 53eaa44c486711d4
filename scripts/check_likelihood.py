"""Print the figures of docs/reference/likelihood-method.md.

    python scripts/check_likelihood.py PART [AGENT:STUDY ...]

PART is speed, coverage, parameters or models. Each takes a few minutes on one core.
"""

import sys
import time
from typing import Any

import numpy as np

import caromlab as cl
from caromlab.agents.data.dataset import Dataset, from_actions
from caromlab.agents.fitting.recovery import recover, recover_models, simulate_people
from caromlab.agents.fitting.workers import Compute
from caromlab.agents.predict import predict
from caromlab.agents.scoring.likelihood import responses_of
from caromlab.services.cli.tables import print_table
from caromlab.services.reports.recovery_tables import describe_model_recovery, describe_recovery

ONE_CORE = Compute(jobs=1)
TRUE: dict[str, dict[str, Any]] = {
    "uniform": {"bandwidth": 40.0, "response.lapse": 0.1},
    "sequential": {"threshold": 0.92, "bandwidth": 22.0, "weight": 800.0, "response.lapse": 0.15},
    "online": {"alpha": 0.6, "beta": 1.4, "gamma": 1.0, "lag_s": 0.6, "response.lapse": 0.08}
    | {"response.redraw": 0.07, "response.follow": 0.3},
}


def thirty(study: str) -> Dataset:
    data = cl.load_data(study)
    return data.select_people(data.people[:30])


def speed(agent: str, study: str) -> None:
    """The CPU time of a fit to each of 30 people, as a multiple of that of a pooled fit."""
    data, spent = thirty(study), []
    cl.predict(agent, data.scenes[:1])
    ways: list[Any] = [{}, {"loss": "likelihood"}, {"each_person": True}]
    for way in ways:
        start = time.process_time()
        cl.fit(agent, data, jobs=1, **way)
        spent.append(time.process_time() - start)
    default, pooled, each = spent
    print(f"{each:.1f} s: {each / pooled:.2f} of likelihood, {each / default:.2f} of default loss")


def coverage(
    agent: str, study: str, samples: str = "40", scenes: str = "40", how: str = ""
) -> None:
    """How often a 95% interval holds the truth, for 15 like people.

    `how` is "same" to give the people the fit's own simulations, or "still" for `follow` at 0.
    """
    data, random = thirty(study), np.random.default_rng(0)
    true = TRUE[agent] | ({"response.follow": 0.0} if how == "still" else {})
    data, held = data.select_people(data.people[:15]), []
    for seed in range(1, int(samples) + 1):
        like = data.select_scenes(random.permutation(len(data.scenes))[: int(scenes)])
        people, own = simulate_people(agent, like, true, seed), seed if how == "same" else 0
        ends = cl.fit(agent, people, loss="likelihood", starts=2, seed=own, jobs=1).file.intervals
        held.append([ends[key][0] <= value <= ends[key][1] for key, value in true.items()])
    print(dict(zip(true, np.mean(held, axis=0).round(2).tolist(), strict=True)), np.mean(held))


def score_coverage(scenes: int = 50, samples: int = 400) -> None:
    """Print how often the log-likelihood's interval holds its true value on 2,000 worlds."""
    task, rates = cl.get_task("plinko"), {"lapse": 0.1}
    worlds, random = task.generate(2000), np.random.default_rng(0)
    like = from_actions("worlds", task, worlds, "abcdefghij", np.zeros((10, 2000)))
    every = responses_of(simulate_people("uniform", like, TRUE["uniform"], 1))
    logs, held = every.log_likelihoods(predict("uniform", task, worlds).belief, rates), 0
    for _ in range(samples):
        chosen = np.sort(random.permutation(2000)[:scenes])
        keep = np.isin(every.scene, chosen)
        found = every.where(keep).estimate(
            logs[keep], np.minimum(np.searchsorted(chosen, range(2000)), scenes - 1)
        )
        held += found.low <= logs.mean() * keep.sum() <= found.high
    print(f"log likelihood on {scenes} worlds: {held / samples:.2f}")


def parameters(agent: str, study: str) -> None:
    found = recover(agent, thirty(study), 3, each_person=True, starts=2, compute=ONE_CORE)
    print_table(describe_recovery(found)[1][0])


def models(agents: str, study: str) -> None:
    options: dict[str, Any] = {"folds": 2, "starts": 1, "baselines": False, "compute": ONE_CORE}
    found = recover_models(agents.split(","), thirty(study), 3, each_person=True, **options)
    for table in describe_model_recovery(found)[1]:
        print_table(table)


BOTH = ["uniform:plinko2022", "sequential:plinko2022", "online:jtap2025"]
PARTS: dict[str, Any] = {
    "speed": (speed, BOTH),
    "coverage": (coverage, [*BOTH, "online:jtap2025:15:20:same", "online:jtap2025:15:20:still"]),
    "parameters": (parameters, BOTH),
    "models": (models, ["uniform,sequential,nearest:plinko2022", "online,clock:jtap2025"]),
}

if __name__ == "__main__":
    check, cases = PARTS[sys.argv[1]]
    for case in sys.argv[2:] or cases:
        print(case, flush=True)
        check(*case.split(":"))
    if check is coverage and not sys.argv[2:]:
        score_coverage()
