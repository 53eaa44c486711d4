"""Score Plinko's agents on the choices that people made with sound.

    python scripts/check_sound.py

It needs plinko2022/reference/human_choice_shares_3_conditions.csv under CAROMLAB_DATA, which has no
download: the shares are from cicl-stanford/multimodal_plinko (MIT). The three sound parameters of
`plinko-best` are fitted to both conditions at once, in 5 folds by scene and to all scenes; its
other parameters come from the condition without sound. It exits with 1 if a cross-validated r is
under 0.90.
"""

import sys
from collections.abc import Sequence

import numpy as np
import polars as pl
from msgspec.structs import replace

from caromlab.agents.data.folds import scene_folds
from caromlab.agents.data.studies import load_study, study_folder
from caromlab.agents.fitting.descent import Schedule, minimise, spread_points
from caromlab.agents.plinko.best import PlinkoBest
from caromlab.agents.registry import make_agent
from caromlab.agents.stats.measures import pearson, rmse
from caromlab.envs.arrays import Bools, Floats, Ints
from caromlab.envs.plinko.task import TASK
from caromlab.envs.plinko.world import World
from caromlab.envs.task import Episode

CONDITIONS = {"sound": "sound_ball_visible", "sound-occluded": "sound_ball_occluded"}
RANGES = {"sound_weight": (0, 40), "walls_noticed": (0, 1), "count_bandwidth": (0.1, 3)}
AIM = 0.90


def people_shares(worlds: Sequence[World]) -> Floats:
    """Return the share of people who chose each hole, of shape (conditions, worlds, 3)."""
    file = study_folder("plinko2022") / "reference" / "human_choice_shares_3_conditions.csv"
    rows = pl.read_csv(file).select("condition", "world", "p1", "p2", "p3").rows()
    shares = {(condition, f"world_{number}"): three for condition, number, *three in rows}
    return np.array(
        [[shares[name, world.name] for world in worlds] for name in CONDITIONS.values()]
    )


def agent_beliefs(name: str, episodes: list[list[Episode]]) -> Floats:
    agent = make_agent(name, "plinko")
    return np.array([[agent.act(it.observations[0]).belief for it in each] for each in episodes])


def sound_values(point: Floats) -> dict[str, float]:
    ranges = zip(RANGES.items(), point, strict=True)
    return {name: float(low + at * (high - low)) for (name, (low, high)), at in ranges}


def cross_validate(
    episodes: list[list[Episode]], shares: Floats, fold_of_scene: Ints
) -> tuple[Floats, dict[str, float]]:
    """The held-out beliefs, and the values fitted to all scenes."""
    plan, params = PlinkoBest.fitting, PlinkoBest.Params()
    simulated = [plan.gather([plan.simulate(params, it, 0) for it in each]) for each in episodes]

    def beliefs(point: Floats) -> Floats:
        tried = replace(params, **sound_values(point))
        return np.array([plan.decide(tried, it).belief for it in simulated])

    def fit(scenes: Bools | slice) -> Floats:
        def residuals(point: Floats) -> Floats:
            return (beliefs(point) - shares)[:, scenes].ravel()

        return minimise(residuals, spread_points(4, len(RANGES)), Schedule(rounds=20))[0]

    held_out = np.empty_like(shares)
    for fold in np.unique(fold_of_scene):
        unseen = fold_of_scene == fold
        held_out[:, unseen] = beliefs(fit(~unseen))[:, unseen]
    return held_out, sound_values(fit(slice(None)))


def main() -> int:
    study = load_study("plinko2022")
    shares = people_shares(study.scenes)
    episodes = [[TASK.episode(world, name) for world in study.scenes] for name in CONDITIONS]
    held_out, values = cross_validate(episodes, shares, scene_folds(study))
    rows = {
        name: agent_beliefs(name, episodes) for name in ("uniform", "sequential", "plinko-best")
    }
    rows["plinko-best, held out"] = held_out

    print(f"{'r (RMSE)':24}" + "".join(f"{name:>18}" for name in CONDITIONS))
    for name, beliefs in rows.items():
        pairs = [
            (ours.ravel(), theirs.ravel()) for ours, theirs in zip(beliefs, shares, strict=True)
        ]
        print(f"{name:24}" + "".join(f"{pearson(*it):10.3f} ({rmse(*it):.3f})" for it in pairs))
    print("fitted to all:", ", ".join(f"{name}={value:.3g}" for name, value in values.items()))
    return int(any(pearson(*pair) < AIM for pair in pairs))


if __name__ == "__main__":
    sys.exit(main())
