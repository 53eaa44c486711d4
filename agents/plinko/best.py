"""The agent `plinko-best`, which predicts choices, response times and gaze together."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from caromlab.agents.agent import Decision, Output
from caromlab.agents.data.analysis import get_analysis
from caromlab.agents.fitting.plan import Plan
from caromlab.agents.plinko import looks
from caromlab.agents.plinko.glances import Glances, PlinkoBestParams, imagine_glances, join_glances
from caromlab.agents.plinko.params import Seeded
from caromlab.agents.plinko.replay import Replay
from caromlab.agents.plinko.trace import GRID_PX, DropTrace
from caromlab.envs.arrays import Floats, Ints, Observation, Singles
from caromlab.envs.draws import scene_generator
from caromlab.envs.plinko.observation import checked
from caromlab.envs.task import Episode

if TYPE_CHECKING:
    from caromlab.agents.data.dataset import Dataset

_TRACED_RUNS = 30

_MECHANISMS: dict[str, dict[str, float]] = {
    "refitted noise": {"drop_sd": 0.2, "collision_mean": 0.8, "collision_sd": 0.2},
    "uncertain obstacles": {"rotation_sd": 0.0},
    "looking resolves them": {"looking_resolves": False},
    "simple paths convince": {"simplicity": 0.0},
    "near-hole prior": {"nearness": 0.0},
    "middle-hole prior": {"middle": 0.0},
    "diminishing returns": {"saturation": 1e6},
    "stopping when sure": {"confidence": 2.0},
    "soft choice": {"soft_choice": False},
}
_SIMULATED = ("drop_sd", "collision_mean", "collision_sd", "rotation_sd", "looking_resolves", "fan")


@dataclass(frozen=True, eq=False)
class BestTrace(DropTrace):
    """The trace of `plinko-best`. Each look is shown as one of its simulated drops."""

    final_x: Floats
    """Where the simulated drops landed, as (first or later look, hole, drop)."""
    tolerance: float
    states: Ints
    state_beliefs: Floats

    def _history(self) -> tuple[Floats, Floats]:
        bumps = np.exp(-0.5 * ((self.grid_x - self.final_x[..., None]) / self.tolerance) ** 2)
        # Before the first look at a hole, its ball could land anywhere.
        by_look = np.concatenate([np.ones((1, 3, len(GRID_PX))), bumps.sum(axis=2) + 1e-12])
        by_look /= by_look.sum(axis=-1, keepdims=True)
        densities = by_look[np.minimum(looks.STATES[self.states], 2), range(3)]
        return densities, self.state_beliefs


def _log_costs(glances: Glances) -> Singles:
    """The log of the collisions imagined on the way to each state; (states, worlds)."""
    per_look = 1 + glances.bumps[1].mean(axis=1, dtype=float)
    costs = sum(looks.STATES[:, hole, None] * per_look[hole] for hole in range(3))
    return np.asarray(np.log(np.maximum(costs, 1)), np.float32)


def _simulate(params: PlinkoBestParams, episode: Episode, seed: int) -> Glances:
    return imagine_glances(params, checked(episode.observations[0]), seed)


def _gather(each: list[Glances]) -> tuple[Glances, Singles]:
    glances = join_glances(each)
    return glances, _log_costs(glances)


def _decide(params: PlinkoBestParams, gathered: tuple[Glances, Singles]) -> Output:
    glances, log_costs = gathered
    return Output(*looks.endings(looks.policy(params, glances), log_costs)[1:])


def _residuals(data: "Dataset", output: Output) -> Floats:
    """Return the task's residuals, with double weight on choices, which are less noisy."""

    residuals = get_analysis("plinko").residuals(data, output)
    residuals[: output.belief.size] *= 2
    return residuals


class PlinkoBest(Seeded[PlinkoBestParams]):
    """Looks down one hole's route at a time, until it is sure enough to answer.

    Its belief is the chance of each answer. Its action and trace are those of one run.
    """

    Params = PlinkoBestParams
    fitting = Plan(
        simulate=_simulate,
        gather=_gather,
        decide=_decide,
        policy=tuple(name for name in PlinkoBestParams.__struct_fields__ if name not in _SIMULATED),
        draft={"fan": 150},
        residuals=_residuals,
        mechanisms=_MECHANISMS,
        one_sided=True,  # The loss is nearly flat in the noise, so rough slopes do as well.
    )

    def act(self, observation: Observation) -> Decision:
        params, row = self.params, checked(observation)
        glances = imagine_glances(params, row, self.seed)
        self.simulations = float(glances.final_x.size)
        policy = looks.policy(params, glances)
        ended, shares, efforts = looks.endings(policy, _log_costs(glances))

        draws = scene_generator(self.seed, row)
        order, states, beliefs, answer = looks.play(policy, draws)
        other_ends = draws.choice(len(ended), _TRACED_RUNS - 1, p=ended[:, 0])
        used = looks.STATES[[states[-1], *other_ends]]
        course = params.tolerance, states, beliefs
        final_x = glances.final_x[..., 0].astype(float)
        trace = BestTrace(Replay(row, self.seed, *params.noises()), order, used, final_x, *course)
        return Decision(answer, shares[0], float(efforts[0]), trace)
