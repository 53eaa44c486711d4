"""Which studies an agent was tuned on, and the cross-validated beliefs of the built-in ones."""

import inspect
from pathlib import Path

import numpy as np

from caromlab.agents.agent import Output
from caromlab.agents.data.analysis import get_analysis
from caromlab.agents.data.dataset import Dataset
from caromlab.agents.fitting.compare import compare_agents
from caromlab.agents.fitting.problem import Problem
from caromlab.agents.fitting.procedure import held_out
from caromlab.agents.fitting.workers import Compute
from caromlab.agents.predict import predict


def cross_validate(agent: str, data: Dataset, compute: Compute) -> Output:
    """Each scene's beliefs, from the agent as `compare` refits it without that scene's fold."""
    found = compare_agents([agent], data, baselines=False, compute=compute)
    by_fold = {}
    for fold, values in enumerate(found.models[0].fold_params):
        made = predict(agent, data.task, data.scenes, settings=values, episodes=data.episodes())
        by_fold[fold] = Output(made.belief, made.log_effort)
    problem = Problem(agent, {}, data, None, found.fold_of_scene, found.seed)
    return Output(*held_out(problem, by_fold)[:2])


def save_cross_validated(task: str, study: str, agent: str, output: Output) -> Path:
    """Store what `cross_validate` gave, beside the task's analysis."""
    (file := _file(task, study, agent)).parent.mkdir(exist_ok=True)
    belief, log_effort = (np.asarray(each, np.float16) for each in output[:2])
    np.savez_compressed(file, belief=belief, log_effort=log_effort)
    return file


def load_cross_validated(task: str, study: str, agent: str) -> Output | None:
    """The stored beliefs, with a row for each of the whole study's rows, if there are any."""
    if not (file := _file(task, study, agent)).is_file():
        return None
    with np.load(file) as stored:
        belief, log_effort = (stored[name].astype(float) for name in ("belief", "log_effort"))
    return Output(belief / belief.sum(axis=1, keepdims=True), log_effort)


def _file(task: str, study: str, agent: str) -> Path:
    folder = Path(inspect.getfile(type(get_analysis(task)))).with_name("cross_validated")
    return folder / f"{study}.{agent}.npz"
