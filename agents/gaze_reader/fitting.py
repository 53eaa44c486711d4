"""Score the reader on people's own gaze and responses, so that it can be fitted to a lab's."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import ClassVar, NamedTuple, Protocol

import numpy as np

from caromlab.agents.agent import Decision
from caromlab.agents.data.dataset import Dataset
from caromlab.agents.gaze_reader import inference
from caromlab.agents.gaze_reader.dwells import Dwells, GazeEvidence
from caromlab.agents.gaze_reader.maps import Maps
from caromlab.envs.arrays import Floats, Ints, Observation
from caromlab.envs.errors import InputError
from caromlab.envs.task import Episode

LEADS_S = (1.0, 0.5, 0.1)
"""How long before each response the reader is asked."""


class Probes(NamedTuple):
    """Times shortly before a response, each with the dwells that came before it."""

    evidence: GazeEvidence
    starts: Ints
    scene_only: Floats
    person: Ints
    response: Ints

    def beliefs(self, params: inference.Params) -> Floats:
        answers, fits = inference.weigh(params, self.evidence, self.starts)
        # A person's mean stands for the earlier trials, since a CSV need not be in their order.
        carried = np.zeros_like(fits)
        for person in np.unique(self.person):
            own = self.person == person
            carried[own] = fits[own].mean(axis=0) * inference.CARRY / (1 - inference.CARRY)
        tracker = inference.tracker_belief(carried, fits)
        return inference.answer_belief(params, self.scene_only, answers, tracker)

    def residuals(self, params: inference.Params) -> Floats:
        given = self.beliefs(params)[np.arange(len(self.response)), self.response]
        roots: Floats = np.sqrt(-np.log(np.clip(given, 1e-3, 1.0)))
        return roots


class _Step(NamedTuple):
    """The scene model's view, from one observation until the next."""

    until_s: float
    belief: Floats
    maps: Callable[[], Maps | None]
    """They are made on first use, since none is needed after the last response."""


class _Reader(Protocol):
    """What the fit needs of a `GazeReader`."""

    candidates: ClassVar[dict[int, str]]

    def reset(self, seed: int) -> None: ...

    def scene_decision(self, observation: Observation) -> Decision: ...

    def maps(self, observation: Observation, decision: Decision) -> Maps | None: ...


def collect_moments(reader: _Reader, data: Dataset) -> Probes:
    """Play each trial's gaze to the reader. None of this depends on a fitted parameter."""
    if data.gaze is None:
        raise InputError(f"{data.name}: gaze-reader needs each person's gaze and responses")
    found, episodes = [], data.episodes()
    tracked = data.counted.drop_nulls("gaze_x").sort("scene_index", maintain_order=True)
    for (scene,), trials in tracked.group_by("scene_index", maintain_order=True):
        steps, people = _think(reader, episodes[scene]), data.person_indices(trials["participant"])
        for index, person in enumerate(people):
            gaze = np.array([trials[name][index] for name in ("gaze_time_s", "gaze_x", "gaze_y")])
            gaze = gaze[:, np.argsort(gaze[0], kind="stable")]
            actions = trials["outcomes"][index].to_list()
            asked = _questions(list(reader.candidates), actions, episodes[scene], gaze[0, -1])
            found += [(*moment, person) for moment in _play(gaze, steps, asked)]
    if not found:
        raise InputError(f"{data.name}: no response has gaze before it")
    evidence, beliefs, responses, whose = zip(*found, strict=True)
    return Probes(
        GazeEvidence(*map(np.concatenate, zip(*evidence, strict=True))),
        np.cumsum([0, *(len(dwells.weight) for dwells in evidence[:-1])]),
        inference.among(np.array(beliefs)[:, list(reader.candidates)]),
        np.array(whose),
        np.array(responses),
    )


def _think(reader: _Reader, episode: Episode) -> list[_Step]:
    reader.reset(0)
    steps = []
    for seen, until_s in zip(episode.observations, [*episode.time_s[:-1], np.inf], strict=True):
        decision = reader.scene_decision(seen)
        steps.append(_Step(until_s, decision.belief, cache(partial(reader.maps, seen, decision))))
    return steps


def _questions(
    candidates: list[int], actions: list[int], episode: Episode, last_gaze_s: float
) -> list[tuple[float, int]]:
    """When to ask, and which candidate's key then comes next."""
    # A held key went down after the poll before. A lone response ends the trial, and its gaze.
    times_s = [0.0, *episode.time_s[:-1]] if len(actions) > 1 else [last_gaze_s]
    asked, previous_s = [], 0.0
    for time_s, before, action in zip(times_s, [None, *actions], actions, strict=False):
        if action != before and action in candidates:
            moments_s = [time_s - lead_s for lead_s in LEADS_S if time_s - lead_s > previous_s]
            asked += [(moment_s, candidates.index(action)) for moment_s in moments_s]
            previous_s = time_s
    return asked


def _play(
    gaze: Floats, steps: list[_Step], asked: list[tuple[float, int]]
) -> Iterator[tuple[GazeEvidence, Floats, int]]:
    dwells, index, start = Dwells(), 0, 0
    for moment_s, response in asked:
        while True:
            step = steps[index]
            stop = int(np.searchsorted(gaze[0], min(step.until_s, moment_s)))
            if maps := step.maps():
                time_s, x, y = gaze[:, start:stop]
                dwells.add(time_s, x, y, maps)
            start = stop
            if step.until_s > moment_s:
                break
            index += 1
        if dwells.has_gaze(moment_s) and (evidence := dwells.evidence(moment_s)):
            yield evidence, step.belief, response
