"""How much two models disagree on each scene."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from caromlab.agents.agent import run_episode
from caromlab.envs.arrays import Floats
from caromlab.services.rig.settings import ModelSettings, Rig
from caromlab.services.session.model import open_agent
from caromlab.services.tasks.adapter import get_adapter


def disagreements(rig: Rig, scenes: Sequence[Any]) -> dict[str, float]:
    """The total variation distance between the two beliefs, averaged over a scene's decisions."""
    adapter, models = get_adapter(rig.task), {model.label: model for model in rig.models}
    episodes = [adapter.observations(scene, rig.protocol.condition) for scene in scenes]

    def beliefs(model: ModelSettings) -> list[Floats]:
        with open_agent(model, rig.task) as agent:
            runs = (run_episode(agent, episode, rig.stimuli.seed) for episode in episodes)
            return [np.array([decision.belief for decision in run]) for run in runs]

    first, second = (beliefs(models[name]) for name in rig.stimuli.adaptive)
    return {
        scene.name: float(np.abs(p - q).sum(axis=1).mean() / 2)
        for scene, p, q in zip(scenes, first, second, strict=True)
    }
