"""The agent `personal`, which adapts a scene model's predictions to one person."""

import math
from typing import ClassVar

import numpy as np
from msgspec import Struct

from caromlab.agents.agent import CountsSimulations, Decision, Estimates
from caromlab.agents.loading.fit_format import load_fit
from caromlab.agents.personal.population import Population, outcomes_at, scene_cues
from caromlab.agents.registry import build_agent, find_agent
from caromlab.envs.arrays import Floats, Ints, Observation
from caromlab.envs.draws import scene_generator
from caromlab.envs.errors import InputError


class Personal:
    """Predicts one person, and learns that person's traits from each of their trials.

    A task's subclass names the population. Until it learns, it predicts a person who is drawn from
    the prior. Its effort and its trace are those of the scene model.
    """

    class Params(Struct, frozen=True, forbid_unknown_fields=True):
        fit: str = ""
        """A fit file of the scene model, to use in place of its shipped parameters."""

    population: ClassVar[Population]

    def __init__(self, params: Params | None = None) -> None:
        model, fit = self.population.model, params.fit if params else ""
        if fit and (fitted := load_fit(fit).agent) != model.agent:
            raise InputError(f"{fit}: personal needs a fit of {model.agent}, not of {fitted}")
        scene = find_agent(fit or model.agent, model.task)
        self._scene_model, self._scene_params = build_agent(scene), scene.params
        self.posterior = self.population.prior
        self.simulations = 0.0
        self.reset(0)

    def reset(self, seed: int) -> None:
        """Start an episode. What has been learnt stays."""
        self._scene_model.reset(seed)
        self._seed, self._action = seed, 0
        self._cue: Floats | None = None
        self._place = math.nan

    def act(self, observation: Observation) -> Decision:
        scene = self._scene_model.act(observation)
        if isinstance(self._scene_model, CountsSimulations):
            self.simulations = self._scene_model.simulations
        if self._cue is None:
            self._place = scene_generator(self._seed, observation).random()
        model = self.population.model
        self._cue = model.cue(observation, scene.belief, scene.log_effort, self._cue)
        belief = self.posterior.predict(self._cue[None])[0]
        self._action = self.choose(belief, self._place, self._action)
        return scene._replace(action=self._action, belief=belief)

    @staticmethod
    def choose(belief: Floats, person: float, held: int) -> int:
        """Choose an action. `person` is a random number from 0 to 1, fixed for an episode."""
        return int(outcomes_at(belief, np.array(person)))

    def learn(self, observations: Observation, outcomes: Ints, rt_s: float) -> Estimates:
        """Update the posterior. The estimates are in SDs of the prior, from its mean."""
        prior = self.population.prior
        learnt = self.posterior.updated(self._cues(observations), outcomes, rt_s)
        self.posterior = now = learnt.drifted(prior)
        pairs = np.column_stack([now.mean - prior.mean, now.sd]) / prior.sd[:, None]
        return {
            name: (m, sd) for name, (m, sd) in zip(now.model.traits, pairs.tolist(), strict=True)
        }

    def beliefs(self, observations: Observation, seed: int) -> Floats:
        """The beliefs that `act` gives through an episode, without simulating a scene twice."""
        self.reset(seed)
        return self.posterior.predict(self._cues(observations))

    def _cues(self, observations: Observation) -> Floats:
        return scene_cues(self.population.model, self._scene_params, observations, self._seed)
