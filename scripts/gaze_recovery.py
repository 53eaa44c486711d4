"""Does the Plinko gaze analysis pick out the model that made the gaze?

Each simulated person looks at the ball and then follows a few drops of their own, imagined with
their own seed, or just looks about the scene. A synthetic eye adds saccades, blinks and noise.
"""

import argparse

import numpy as np

from caromlab.agents.data.dataset import Dataset, without_responses
from caromlab.agents.data.folds import scene_groups
from caromlab.agents.data.trials import TrialData
from caromlab.agents.plinko.gaze_maps import BASELINE, analyse_gaze
from caromlab.agents.plinko.trace import DropTrace
from caromlab.agents.predict import predict
from caromlab.agents.stats.bootstrap import Estimate, mean_estimate
from caromlab.envs.arrays import Floats
from caromlab.envs.plinko.task import TASK
from caromlab.envs.plinko.world import HOLE_X, REST_Y, TOP, World
from caromlab.services.cli.tables import print_table
from caromlab.services.pages.page import ResultTable
from caromlab.streaming.gaze.samples import mean_position
from caromlab.streaming.gaze.synthetic import simulate_gaze

SAMPLERS = ("sequential", "uniform")
LOOK_S = 0.25
DROPS_FOLLOWED = 3
OFFSET_SD = 15
"""Each person's calibration error, in scene units: about half a degree."""
SCREEN_CORNER_PX = np.array([610, 190])


def places_looked_at(
    source: str, world: World, trace: DropTrace, rng: np.random.Generator
) -> Floats:
    if source == BASELINE:
        things = [(o.x, o.y) for o in world.obstacles] + [(x, TOP) for x in HOLE_X]
        return np.vstack([(world.ball_x, REST_Y), rng.permutation(things)])
    drops = rng.permutation(len(trace.simulations))[:DROPS_FOLLOWED]
    return np.vstack([(world.ball_x, REST_Y), *(trace.simulations[i].looks for i in drops)])


def simulated_people(source: str, worlds: list[World], people: int) -> Dataset:
    """People whose gaze comes from a sampler, or from the visual features alone."""
    rng, trials = np.random.default_rng(0), []
    for person in range(1, people + 1):
        agent = source if source in SAMPLERS else SAMPLERS[0]
        thought = predict(agent, TASK, worlds, seed=person, traces=True)
        offset = rng.normal(0, OFFSET_SD, 2)
        for index, (world, trace) in enumerate(zip(worlds, thought.traces, strict=True)):
            places_px = places_looked_at(source, world, trace, rng) + SCREEN_CORNER_PX
            *onsets_s, rt_s = LOOK_S * np.arange(1, len(places_px) + 2)
            samples = simulate_gaze(onsets_s, *places_px.T, rt_s, rate_hz=100, seed=len(trials))
            seen = np.column_stack(mean_position(samples)) - SCREEN_CORNER_PX + offset
            gaze = np.column_stack([samples["time_s"], seen])
            trials.append(TrialData(str(person), index, thought.action[[index]], 1000 * rt_s, gaze))
    return without_responses(f"simulated from {source}", TASK, worlds).with_trials(trials)


def mean_distances(data: Dataset) -> dict[str, Estimate]:
    traces = {name: predict(name, TASK, data.scenes, traces=True).traces for name in SAMPLERS}
    results, groups = analyse_gaze(data, traces), scene_groups(data)
    return {name: mean_estimate(result.distances_px, groups) for name, result in results.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--worlds", type=int, default=50)
    parser.add_argument("--people", type=int, default=15)
    options = parser.parse_args()
    worlds, models = TASK.generate(options.worlds, 0), (*SAMPLERS, BASELINE)
    rows = [
        (source, *mean_distances(simulated_people(source, worlds, options.people)).values())
        for source in models
    ]
    print_table(ResultTable(("Gaze made by", *models), rows, "Mean earth mover's distance, in px."))


if __name__ == "__main__":
    main()
