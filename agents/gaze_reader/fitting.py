"""Score the reader on people's own gaze and responses, so that it can be fitted to a lab's."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from caromlab.agents.data.dataset import Dataset, GazeSamples
from caromlab.agents.gaze_reader import inference
from caromlab.agents.gaze_reader.dwells import Dwells, GazeEvidence
from caromlab.agents.gaze_reader.maps import Maps
from caromlab.agents.gaze_reader.reader import GazeReader
from caromlab.envs.arrays import Floats, Ints
from caromlab.envs.errors import InputError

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
        # A data set keeps no order of trials, so a person's mean stands for the earlier ones.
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
    maps: Maps | None


def collect_moments(reader: GazeReader, data: Dataset) -> Probes:
    """Play each person's gaze to the reader. None of this depends on a fitted parameter."""
    if data.gaze is None or data.actions is None:
        raise InputError(f"{data.name}: gaze-reader needs each person's gaze and responses")
    found = []
    steps: tuple[int, list[_Step]] = (-1, [])
    for gaze in _by_trial(data.gaze):
        scene, person = int(gaze.scene[0]), int(gaze.person[0])
        if steps[0] != scene:
            steps = scene, _think(reader, data, scene)
        asked = _questions(list(reader.candidates), data, gaze)
        found += [(*moment, person) for moment in _play(gaze, steps[1], asked)]
    if not found:
        raise InputError(f"{data.name}: no response has gaze before it")
    evidence, beliefs, responses, people = zip(*found, strict=True)
    return Probes(
        GazeEvidence(*map(np.concatenate, zip(*evidence, strict=True))),
        np.cumsum([0, *(len(dwells.weight) for dwells in evidence[:-1])]),
        inference.among(np.array(beliefs)[:, list(reader.candidates)]),
        np.array(people),
        np.array(responses),
    )


def _by_trial(gaze: GazeSamples) -> Iterator[GazeSamples]:
    order = np.lexsort((gaze.time_s, gaze.person, gaze.scene))
    changes = (np.diff(gaze.scene[order]) != 0) | (np.diff(gaze.person[order]) != 0)
    for rows in np.split(order, np.flatnonzero(changes) + 1):
        if len(rows):
            yield GazeSamples._make(column[rows] for column in gaze)


def _think(reader: GazeReader, data: Dataset, scene: int) -> list[_Step]:
    episode = data.task.episode(data.scenes[scene])
    reader.reset(0)
    steps = []
    for seen, until_s in zip(episode.observations, [*episode.time_s[:-1], np.inf], strict=True):
        decision = reader.scene_decision(seen)
        steps.append(_Step(until_s, decision.belief, reader.maps(seen, decision)))
    return steps


def _questions(candidates: list[int], data: Dataset, gaze: GazeSamples) -> list[tuple[float, int]]:
    """When to ask, and which candidate's key then comes next."""
    assert data.actions is not None
    rows = data.rows_of([gaze.scene[0]])
    actions = data.actions[gaze.person[0], rows].tolist()
    # A held key went down after the poll before. A lone response ends the trial, and its gaze.
    times_s = [0.0, *data.time_s[rows[:-1]]] if len(rows) > 1 else [gaze.time_s[-1]]
    asked, previous_s = [], 0.0
    for time_s, before, action in zip(times_s, [None, *actions], actions, strict=False):
        if action != before and action in candidates:
            moments_s = [time_s - lead_s for lead_s in LEADS_S if time_s - lead_s > previous_s]
            asked += [(moment_s, candidates.index(action)) for moment_s in moments_s]
            previous_s = time_s
    return asked


def _play(
    gaze: GazeSamples, steps: list[_Step], asked: list[tuple[float, int]]
) -> Iterator[tuple[GazeEvidence, Floats, int]]:
    dwells, index, start = Dwells(), 0, 0
    for moment_s, response in asked:
        while True:
            step = steps[index]
            stop = int(np.searchsorted(gaze.time_s, min(step.until_s, moment_s)))
            if step.maps:
                dwells.add(
                    gaze.time_s[start:stop], gaze.x[start:stop], gaze.y[start:stop], step.maps
                )
            start = stop
            if step.until_s > moment_s:
                break
            index += 1
        if dwells.has_gaze(moment_s) and (evidence := dwells.evidence(moment_s)):
            yield evidence, step.belief, response
