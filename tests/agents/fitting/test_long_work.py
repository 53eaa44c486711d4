"""Fits that are killed, and fits on a cluster that loses a worker."""

import json
import os
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import polars as pl
import psutil
import pytest

from caromlab.agents.bench.run import benchmark
from caromlab.agents.data.csv_writer import write_csv
from caromlab.agents.fitting.fit import fit_agent
from caromlab.agents.fitting.journal import Journal
from caromlab.agents.fitting.problem import Problem
from caromlab.agents.fitting.recovery import simulate_people
from caromlab.agents.fitting.workers import Compute
from caromlab.envs.scene_files import save_scenes
from tests.support import not_under_wine

STAGED = "tests.agents.outside_agents:Staged"
ROOT = Path(__file__).parents[3]


@pytest.fixture(scope="module")
def people(layout):
    return simulate_people(STAGED, layout("plinko", 30, 20), {"shift": 0.1, "sharpness": 8})


@pytest.fixture
def gate(tmp_path, monkeypatch):
    """While this file exists, the agent stops at its ninth simulation."""
    monkeypatch.setenv("STAGED_LOG", str(tmp_path))
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    (tmp_path / "log").touch()
    (tmp_path / "gate").touch()
    return tmp_path / "gate"


def simulators(gate):
    """The process of each simulation so far."""
    return [int(pid) for pid in gate.with_name("log").read_text().split()]


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def wait_at(gate):
    wait_until(lambda: len(simulators(gate)) >= 9)


def test_a_killed_fit_resumes_to_the_same_result(people, gate, tmp_path, cli):
    save_scenes(people.task, people.scenes, tmp_path / "scenes")
    columns = {
        "participant": np.repeat(people.people, 30),
        "scene": [scene.name for scene in people.scenes] * 20,
        "response": people.actions.ravel() + 1,
    }
    write_csv(tmp_path / "people.csv", columns)
    command = ["fit", STAGED, tmp_path / "people.csv", "--scenes", tmp_path / "scenes"]
    command += ["--folds", "2", "--jobs", "1", "--json", "--out"]
    out = tmp_path / "fits" / "a.json"
    with subprocess.Popen([sys.executable, "-m", "caromlab.services", *command, out]) as process:
        try:
            wait_at(gate)
        finally:
            process.kill()
    gate.unlink()
    assert not out.exists()
    resumed = cli(*command, out)
    again = simulators(gate).count(os.getpid())
    fresh = cli(*command, out.with_name("b.json"))
    assert "resuming" in resumed.err
    assert again < simulators(gate).count(os.getpid()) - again
    assert json.loads(resumed.out) | {"out": ""} == json.loads(fresh.out) | {"out": ""}
    assert sorted(file.name for file in out.parent.iterdir()) == ["a.json", "b.json"]


def test_a_journal_serves_no_other_data_and_survives_damage(people, tmp_path):
    compute = Compute(journal=Journal(tmp_path))
    first = fit_agent(STAGED, people, compute=compute).params
    for file in list(tmp_path.iterdir())[::2]:
        file.write_bytes(file.read_bytes()[:100])
    assert fit_agent(STAGED, people, compute=compute).params == first
    others = people.select_people(people.people[:5])
    assert fit_agent(STAGED, others, compute=compute).params == fit_agent(STAGED, others).params


@pytest.mark.parametrize("change", [-pl.col("order"), pl.lit("other").alias("condition")])
def test_a_journal_serves_no_trials_of_another_order_or_condition(people, change):
    each = people, people.with_table(people.table.with_columns(change))
    assert len({Problem("random", {}, it, None, np.zeros(1), 0).identity() for it in each}) == 2


@not_under_wine("A dask cluster")
def test_a_dask_cluster_that_loses_a_worker_gives_the_same_results(people, gate, monkeypatch):
    distributed = pytest.importorskip("distributed")
    from dask.config import config

    # Dask would leave these variables in this process, and with them slow down all later ones.
    monkeypatch.setitem(config["distributed"]["nanny"], "pre-spawn-environ", {"PYTHONHASHSEED": ""})
    # Dask waits 30 s for a result from a dead worker, so none is fetched until the death is known.
    fetching, fetch = threading.Lock(), distributed.Future.result

    def fetch_in_turn(future):
        with fetching:
            return fetch(future)

    monkeypatch.setattr(distributed.Future, "result", fetch_in_turn)

    def kill_the_busy_worker():
        try:
            wait_at(gate)
            with fetching:
                workers = set(cluster.scheduler.workers)
                killed.append(simulators(gate)[-1])
                psutil.Process(killed[0]).kill()
                wait_until(lambda: workers - set(cluster.scheduler.workers))
        finally:
            gate.unlink()

    killed, killer = [], threading.Thread(target=kill_the_busy_worker)
    bench = {"suites": ["plinko-ood"], "baselines": False}
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        local_directory=str(gate.with_name("dask")),
    ) as cluster:
        compute = Compute(scheduler=cluster.scheduler_address)
        killer.start()
        there = fit_agent(STAGED, people, folds=2, compute=compute)
        killer.join()
        played_there = benchmark(["uniform"], compute=compute, **bench)
    assert killed
    assert os.getpid() not in simulators(gate)
    here = fit_agent(STAGED, people, folds=2)
    assert (there.file, there.fold_params) == (here.file, here.fold_params)
    beliefs = [
        result.standings["plinko-ood-v1"].entries["uniform"].belief
        for result in (played_there, benchmark(["uniform"], **bench))
    ]
    np.testing.assert_array_equal(*beliefs)
