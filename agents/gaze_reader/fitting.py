"""Fit the gaze reader to a lab's own gaze and responses.

The reader is probed shortly before each response. The gaze is filtered only once, so that trying
other parameters on the stored probes is fast.
"""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import NamedTuple, Protocol

import numpy as np

from caromlab.agents.agent import Decision
from caromlab.agents.data.dataset import Dataset
from caromlab.agents.gaze_model.filter import GazeFilter, softmax
from caromlab.agents.gaze_model.samples import FrameSampler
from caromlab.agents.gaze_model.spots import Spots
from caromlab.agents.gaze_model.targets import Targets
from caromlab.agents.gaze_reader import inference
from caromlab.envs.arrays import Floats, Ints, Observation
from caromlab.envs.errors import InputError
from caromlab.envs.task import Episode

LEADS_S = (1.0, 0.5, 0.1)
"""How long before each response the reader is asked."""


class _Probe(NamedTuple):
    """What the reader knows shortly before a response. The first three fields are by sample."""

    densities: Floats
    """Each target's density at the gaze, averaged over the tracker's likely offsets."""
    looks: Floats
    age_s: Floats
    unrelated: Floats
    """The probability that the gaze is unrelated to the scene."""
    scene_only: Floats
    response: Floats
    """The person's response. Like `scene_only`, it is a probability for each candidate."""


class Probes(NamedTuple):
    """All the probes of a data set, joined."""

    all: _Probe
    starts: Ints
    """The index of each probe's first sample."""
    targets: Targets

    def beliefs(self, params: inference.Params) -> Floats:
        densities, looks, age_s, unrelated, scene, _ = self.all
        likelihood = densities @ inference.answer_shares(params, self.targets).T
        weights = looks * np.exp(-age_s / params.memory_s)
        evidence = np.add.reduceat(weights[:, None] * np.log(likelihood), self.starts)
        related = softmax(inference.log_prior(params, scene) + evidence)
        return (1 - unrelated) * related + unrelated * scene

    def residuals(self, params: inference.Params) -> Floats:
        losses = -(self.all.response * np.log(np.clip(self.beliefs(params), 1e-3, 1.0))).sum(axis=1)
        roots: Floats = np.sqrt(losses)
        return roots


class _Step(NamedTuple):
    """The scene model's belief and targets, which hold from one observation until the next."""

    until_s: float
    scene_only: Floats
    spots: Callable[[], Callable[[Ints], Spots] | None]
    """Makes the spots on first use, since they are not needed after the last response."""


class _Reader(Protocol):
    """What the fit needs of a `GazeReader`."""

    params: inference.Params

    @property
    def longest_gap_s(self) -> float: ...

    def reset(self, seed: int) -> None: ...

    def scene_decision(self, observation: Observation) -> Decision: ...

    def divide(self, observation: Observation, gaze: Floats) -> tuple[Floats, Floats]: ...

    def spots(
        self, observation: Observation, decision: Decision
    ) -> Callable[[Ints], Spots] | None: ...

    def support(self, observation: Observation, outcomes: int) -> Floats: ...


def collect_probes(reader: _Reader, data: Dataset) -> Probes:
    """Play each trial's gaze to the reader, scene by scene, with a filter for each person."""
    if data.gaze is None:
        raise InputError(f"{data.name}: gaze-reader needs each person's gaze and responses")
    found: list[tuple[_Probe, Targets]] = []
    episodes, filters = data.episodes(), dict[str, GazeFilter]()
    tracked = data.counted.with_row_index("_row").drop_nulls("gaze_x")
    in_order = tracked.sort("scene_index", maintain_order=True)
    for (scene,), trials in in_order.group_by("scene_index", maintain_order=True):
        last = episodes[scene].observations[-1]
        support = reader.support(last, len(data.task.response.outcomes))
        steps = _scene_steps(reader, episodes[scene], support)
        for row, person, outcomes in trials["_row", "participant", "outcomes"].rows():
            gaze = data.gaze_of_trial(row)
            asked = _probe_times(support, outcomes, episodes[scene], gaze[0, -1])
            filters[person] = inference.answer_filter(reader.params, filters.get(person))
            found += _probes(reader, filters[person], reader.divide(last, gaze)[0], steps, asked)
    if not found:
        raise InputError(f"{data.name}: no response has gaze before it")
    probes, targets = zip(*found, strict=True)
    starts = np.cumsum([0, *(len(probe.looks) for probe in probes[:-1])])
    return Probes(_Probe(*map(np.concatenate, zip(*probes, strict=True))), starts, targets[0])


def _scene_steps(reader: _Reader, episode: Episode, support: Floats) -> list[_Step]:
    reader.reset(0)
    steps = []
    for seen, until_s in zip(episode.observations, [*episode.time_s[:-1], np.inf], strict=True):
        decision = reader.scene_decision(seen)
        scene_only = inference.normalised(decision.belief @ support)
        steps.append(_Step(until_s, scene_only, cache(partial(reader.spots, seen, decision))))
    return steps


def _probe_times(
    support: Floats, actions: list[int], episode: Episode, last_gaze_s: float
) -> list[tuple[float, Floats]]:
    """Return the times at which to probe, each with the response that comes next."""
    # A held key went down after the poll before. A lone response ends the trial, and its gaze.
    times_s = [0.0, *episode.time_s[:-1]] if len(actions) > 1 else [last_gaze_s]
    asked, previous_s = [], 0.0
    for time_s, before, action in zip(times_s, [None, *actions], actions, strict=False):
        if action != before and action in range(len(support)) and support[action].any():
            moments_s = [time_s - lead_s for lead_s in LEADS_S if time_s - lead_s > previous_s]
            asked += [(moment_s, support[action]) for moment_s in moments_s]
            previous_s = time_s
    return asked


def _probes(
    reader: _Reader,
    gaze_filter: GazeFilter,
    gaze: Floats,
    steps: list[_Step],
    asked: list[tuple[float, Floats]],
) -> Iterator[tuple[_Probe, Targets]]:
    """Filter one trial's gaze, and yield a probe at each of the times that are asked for."""
    sampler, parts, index, start = FrameSampler(reader.params.units_per_deg), [], 0, 0
    for moment_s, response in asked:
        while True:
            step = steps[index]
            stop = int(np.searchsorted(gaze[0], min(step.until_s, moment_s)))
            if (samples := sampler.take(gaze[:, start:stop])) and (spots_at := step.spots()):
                spots = spots_at(samples.frame)
                shares = inference.answer_shares(reader.params, spots.targets)
                readings = gaze_filter.update(samples, spots, shares)
                parts.append((readings.densities, readings.looks, samples.time_s))
            start = stop
            if step.until_s > moment_s:
                break
            index += 1
        if parts and moment_s - gaze_filter.time_s <= reader.longest_gap_s:
            densities, looks, time_s = map(np.concatenate, zip(*parts, strict=True))
            tracker, age_s = readings.tracker[-1:], time_s[-1] - time_s
            densities = inference.normalised(tracker[0, :-1]) @ densities
            ends = tracker[:, -1:], step.scene_only[None], response[None]
            yield _Probe(densities, looks, age_s, *ends), spots.targets
