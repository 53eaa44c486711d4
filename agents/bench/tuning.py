"""Which studies an agent was tuned on, and the cross-validated beliefs of the built-in ones."""

import inspect
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from caromlab.agents.agent import Output
from caromlab.agents.bench.answers import Answers, Profile, Submission
from caromlab.agents.bench.boards import Standing
from caromlab.agents.bench.suites import Loaded, split_version
from caromlab.agents.data.analysis import get_analysis
from caromlab.agents.data.dataset import Dataset
from caromlab.agents.data.studies import all_studies
from caromlab.agents.fitting.compare import compare_agents
from caromlab.agents.fitting.fit import Fit
from caromlab.agents.fitting.problem import Problem
from caromlab.agents.fitting.procedure import held_out
from caromlab.agents.fitting.workers import Compute
from caromlab.agents.loading.checked import drawn_decision
from caromlab.agents.loading.fit_format import is_fit_file, load_fit
from caromlab.agents.predict import predict
from caromlab.agents.registry import AgentLike
from caromlab.envs.plugins import suggest


def fitted_to(given: Any, agent: AgentLike) -> list[str]:
    """The study behind a fit. `agent` is one of the `given` ones, as `label_agents` left it."""
    if isinstance(agent, str):
        files = [load_fit(agent)] if is_fit_file(agent) else []
    else:
        several = given.values() if isinstance(given, Mapping) else given
        fits = several if isinstance(several, Iterable) and not isinstance(given, str) else [given]
        files = [fit.file for fit in fits if isinstance(fit, Fit) and fit.agent_spec is agent]
    return [file.data for file in files if file.data in all_studies()]


def declared(entry: Submission, studies: Sequence[str]) -> Submission:
    """Add these studies to those that an entry was tuned on. A suite stands for its study."""
    names = (split_version(name.strip().lower())[0] for name in (*entry.profile.tuned_on, *studies))
    tuned_on = tuple(dict.fromkeys(name.removesuffix("-short") for name in names))
    return entry._replace(profile=entry.profile._replace(tuned_on=tuned_on))


def unknown_studies(standings: Iterable[Standing]) -> Iterator[str]:
    """A note for each declared study that does not exist, which may be a mistyped one."""
    names = {
        (agent, study): None
        for standing in standings
        for agent, scores in standing.entries.items()
        for study in scores.entry.profile.tuned_on
    }
    for agent, study in names:
        if study not in all_studies():
            hint = suggest(study, all_studies())
            yield f"{agent} was tuned on {study!r}, which is no study here; {hint}"


def cross_validated_entries(loaded: Loaded, agents: Sequence[str] | None) -> dict[str, Submission]:
    """The stored held-out beliefs of these built-in agents, or of all, with actions drawn."""
    task, study, entries = loaded.data.task, loaded.suite.study or "", {}
    for agent in get_analysis(task.name).tuned.get(study, ()):
        wanted = agents is None or agent in agents
        if stored := wanted and load_cross_validated(task.name, study, agent):
            observations = (row for episode in loaded.episodes for row in episode.observations)
            beliefs = zip(stored.belief[loaded.rows], observations, strict=True)
            answers = Answers.of([drawn_decision(task.response, p, 0, seen) for p, seen in beliefs])
            answers = answers._replace(log_effort=np.asarray(stored.log_effort)[loaded.rows])
            entry = Submission(Profile(cross_validated=True), Answers.stacked([answers]))
            entries[f"{agent} (cross-validated)"] = entry
    return entries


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
