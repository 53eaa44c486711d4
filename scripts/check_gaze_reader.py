"""Score `gaze-reader` beside its scene-only model, on simulated people and on unrelated gaze.

The people think with other models or parameters than the reader's. Their eyes follow their own
simulations, with saccades, blinks and noise. The unrelated gaze is real, from the ASC files of
other tasks in $CAROMLAB_DATA/gaze, played while the same people answer. It takes a few minutes.
"""

import argparse
import os
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from caromlab.agents.data.dataset import Dataset, GazeSamples, from_actions
from caromlab.agents.fitting.fit import fit_agent
from caromlab.agents.fitting.workers import Compute
from caromlab.agents.registry import make_agent
from caromlab.envs.arrays import Floats
from caromlab.envs.responses.keys import is_favourite
from caromlab.envs.shapes import draw
from caromlab.envs.task import get_task
from caromlab.services.live.screen.display import place
from caromlab.services.live.screen.person import Behaviour
from caromlab.services.rig.file import make_rig
from caromlab.services.tasks.bumper import person
from caromlab.services.tasks.plinko.presentation import PlinkoPresentation
from caromlab.streaming.gaze.files import read_gaze
from caromlab.streaming.gaze.gaze_file import fit_screen
from caromlab.streaming.gaze.samples import mean_position
from caromlab.streaming.gaze.synthetic import simulate_gaze
from caromlab.streaming.geometry import Placement, Screen

SCREEN = Screen()
RATE_HZ = 250
LEADS_S = (1.0, 0.5, 0.1)
PEOPLE = {
    "sequential": (
        "plinko",
        {"drop_sd": 0.35, "collision_mean": 0.6, "collision_sd": 0.4, "bandwidth": 45, "runs": 1},
    ),
    "plinko-best": ("plinko", {}),
    "particle": (
        "bumper",
        {"people": 1, "particles": 8, "heading_deg": 10, "bounce_deg": 18, "lag_s": 0.8},
    ),
}
"""The models that people think with, each with its task and parameters."""


class Trial(NamedTuple):
    scene: Any
    presses: list[tuple[float, int]]
    """The time and action of each."""
    placement: Placement
    time_s: Floats
    x_px: Floats
    y_px: Floats


def behave(model: str, scene: Any, seed: int) -> Behaviour:
    """What the demo's simulated participant does, with this model in place of its own."""
    task_name, settings = PEOPLE[model]
    task = get_task(task_name)

    class Presentation(PlinkoPresentation):
        def default_rig(self) -> dict[str, Any]:
            return {"models": [{"agent": model, "set": settings}]}

    if task_name == "plinko":
        return Presentation(task).behave(scene, "", seed)
    return person.behave(scene, seed, make_agent(model, task_name, settings))


def simulated_trials(model: str, n: int, seed: int) -> list[Trial]:
    """One person on new scenes."""
    task_name = PEOPLE[model][0]
    task, rig, trials = get_task(task_name), make_rig(task_name), []
    for number, scene in enumerate(task.generate(n, seed), 1000 * seed + 1):
        keys, looks = behave(model, scene, number)
        presses = [(time_s, task.response.decode(action)) for time_s, action, down in keys if down]
        if presses:
            shown, (time_s, x, y) = place(draw(task_name, scene), rig).placement, np.array(looks).T
            eye = simulate_gaze(
                time_s, *shown.to_screen(x, y), presses[-1][0], SCREEN, RATE_HZ, number
            )
            trials.append(Trial(scene, presses, shown, eye["time_s"], *mean_position(eye)))
    return trials


def with_offset(trials: Sequence[Trial], offset_deg: float) -> list[Trial]:
    """The same trials, as a tracker that errs toward the lower right reports them."""
    offset_px = offset_deg * SCREEN.px_per_deg / np.sqrt(2)
    return [t._replace(x_px=t.x_px + offset_px, y_px=t.y_px + offset_px) for t in trials]


def with_real_gaze(trials: Sequence[Trial], file: Path) -> list[Trial]:
    """The same trials, with a file's gaze played round and round in place of their own."""
    gaze = read_gaze(file)
    scale, right_px, down_px = fit_screen(gaze.screen_px, SCREEN.size_px)
    x_px, y_px = mean_position(gaze.samples)
    played, start_s = [], 0.0
    for trial in trials:
        rows = ((start_s + trial.time_s) * gaze.rate_hz).astype(int) % len(x_px)
        played.append(
            trial._replace(x_px=scale * x_px[rows] + right_px, y_px=scale * y_px[rows] + down_px)
        )
        start_s += trial.time_s[-1] + 0.5
    return played


def as_dataset(task_name: str, trials: Sequence[Trial]) -> Dataset:
    """One person's presses and gaze, as their recording would give them."""
    task, actions, columns = get_task(task_name), [], []
    for index, trial in enumerate(trials):
        polls_s = task.episode(trial.scene).time_s
        held = np.zeros(len(polls_s), dtype=int)
        for time_s, action in trial.presses:
            held[(polls_s >= time_s) | (len(polls_s) == 1)] = action
        actions += held.tolist()
        ids = np.full((2, len(trial.time_s)), [[0], [index]])
        columns.append((*ids, trial.time_s, *trial.placement.to_scene(trial.x_px, trial.y_px)))
    gaze = GazeSamples(*map(np.concatenate, zip(*columns, strict=True)))
    return from_actions("simulated", task, [t.scene for t in trials], ["p"], [actions], gaze=gaze)


def ask(reader: Any, task_name: str, trial: Trial) -> Iterator[tuple[float, int, Floats, Floats]]:
    """Before each press: the lead, the key that comes, and both beliefs among the keys."""
    episode, keys = get_task(task_name).episode(trial.scene), list(reader.candidates)
    shown_s = np.append(0.0, episode.time_s[:-1])
    questions = {
        time_s - lead_s: (lead_s, keys.index(action))
        for (since_s, _), (time_s, action) in zip(
            [(0.0, 0), *trial.presses], trial.presses, strict=False
        )
        for lead_s in LEADS_S
        if time_s - lead_s > since_s
    }
    x, y = trial.placement.to_scene(trial.x_px, trial.y_px)
    reader.reset(0)
    start = 0
    for now_s in sorted({*shown_s[shown_s < trial.time_s[-1]], *questions}):
        stop = np.searchsorted(trial.time_s, now_s)
        reader.look(trial.time_s[start:stop], x[start:stop], y[start:stop], now_s)
        start, seen = stop, episode.observations[np.searchsorted(shown_s, now_s, "right") - 1]
        beliefs = reader.act(seen).belief[keys], reader.scene_decision(seen).belief[keys]
        if now_s in questions:
            yield *questions[now_s], *((p + 1e-9) / (p + 1e-9).sum() for p in beliefs)


def score(
    task_name: str, trials: Sequence[Trial], session: int = 1000, settings: Any = None
) -> dict[str, Floats]:
    """Each measure for the reader, then for its scene model. A session is so many trials."""
    asked = []
    for start in range(0, len(trials), session):
        reader = make_agent("gaze-reader", task_name, settings)
        asked += [
            a for trial in trials[start : start + session] for a in ask(reader, task_name, trial)
        ]
    lead_s, key, *beliefs = map(np.array, zip(*asked, strict=True))
    hits = np.array([is_favourite(belief, key) for belief in beliefs])
    given = np.array([belief[np.arange(len(key)), key] for belief in beliefs])
    return {f"{lead:g} s": hits[:, lead_s == lead].mean(axis=1) for lead in LEADS_S} | {
        "accuracy": hits.mean(axis=1),
        "log loss": -np.log(np.maximum(given, 1e-3)).mean(axis=1),
    }


def update_ms(task_name: str, trials: Sequence[Trial]) -> float:
    """The processor time of one update at 120 Hz, with the scene model's share."""
    reader: Any = make_agent("gaze-reader", task_name)
    updates, start = 0, time.process_time()
    for trial in trials:
        rows = get_task(task_name).episode(trial.scene).observations
        gaze = np.stack([trial.time_s, *trial.placement.to_scene(trial.x_px, trial.y_px)])
        reader.reset(0)
        for part in np.array_split(gaze, int(120 * trial.time_s[-1]), axis=1):
            reader.look(*part)
            reader.act(rows[min(int(10 * part[0, -1]), len(rows) - 1)])
            updates += 1
    return 1000 * (time.process_time() - start) / updates


def cases(model: str, n: int, seed: int) -> Iterator[tuple[str, dict[str, Floats]]]:
    task, trials = PEOPLE[model][0], simulated_trials(model, n, seed)
    print(f"{task}, people who think as {model}; {update_ms(task, trials[:20]):.2f} ms an update")
    yield "own gaze", score(task, trials)
    yield "offset by 2 degrees", score(task, with_offset(trials, 2))
    others = as_dataset(task, simulated_trials(model, n, seed + 1))
    fit = fit_agent("gaze-reader", others, starts=1, compute=Compute(jobs=1))
    yield "fitted on other scenes", score(task, trials, settings=fit.params)
    files = sorted(Path(os.environ["CAROMLAB_DATA"], "gaze").glob("eyelinker_*.asc"))
    each = len(trials) // len(files)
    real = [t for i, f in enumerate(files) for t in with_real_gaze(trials[i * each :][:each], f)]
    yield "unrelated gaze", score(task, real, session=each)
    yield "unrelated, first trials", score(task, real, session=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=300)
    parser.add_argument("--seed", type=int, default=7)
    parser.add_argument("--people", nargs="+", choices=list(PEOPLE), default=list(PEOPLE))
    options = parser.parse_args()
    print("Accuracy by the time before a press, and overall; in brackets, the scene-only model.")
    for model in options.people:
        for name, scores in cases(model, options.trials, options.seed):
            figures = (f"{k} {ours:.3f} ({theirs:.3f})" for k, (ours, theirs) in scores.items())
            print(f"  {name:<24}", *figures, sep="  ", flush=True)


if __name__ == "__main__":
    main()
