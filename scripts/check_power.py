"""Check simulated people and `caromlab power` against real people, and against a true null.

    python scripts/check_power.py [people] [null] [real]

It needs plinko2022 and jtap2025 under CAROMLAB_DATA, and about five minutes of one core.
docs/reference/power-method.md has the figures.
"""

import math
import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple
from unittest.mock import Mock

import numpy as np
from scipy.stats import ttest_1samp

import caromlab as cl
from caromlab.agents.bumper.measures import hidden_rows
from caromlab.agents.data.analysis import get_analysis
from caromlab.agents.predict import predict
from caromlab.agents.scoring.likelihood import fit_rates, responses_of
from caromlab.envs.arrays import Bools, Floats
from caromlab.services.live.experiment.protocol import simulated_behaviour
from caromlab.services.live.screen.display import Headless
from caromlab.services.live.screen.presenter import Presenter
from caromlab.services.live.setup import SessionSetup
from caromlab.services.power.planning import power
from caromlab.services.rig.file import make_rig

PEOPLE, TRIALS = (6, 10, 16), (8, 24)


def live_people(scenes: Sequence[Any], ids: Iterable[object]) -> tuple[Floats, Floats]:
    """The accuracy and the mean log response time of those whom `run --simulate` gives Plinko."""
    rig, rows = make_rig("plinko"), []
    for person in ids:
        setup = SessionSetup(str(person), "", {}, simulated=True)
        presenter = Presenter(rig, Mock(source=""), Headless(rig), setup, lambda: True)
        for trial, world in enumerate(scenes, 1):
            press = simulated_behaviour(presenter, world, trial).inputs[0]
            rows.append((press.value == str(world.hole), math.log(press.time_s)))
    accuracy, log_rt = np.reshape(rows, (-1, len(scenes), 2)).mean(axis=1).T
    return accuracy, log_rt


def check_people() -> None:
    data = cl.load_data("plinko2022")
    real = [real_values(data, measure).mean(axis=1) for measure in ("accuracy", "rt")]
    for name, found in ("real", real), ("simulated", live_people(data.scenes, range(300))):
        spreads = (f"{each.mean():.3f} (SD {each.std(ddof=1):.3f})" for each in found)
        print("{:9} accuracy {}, mean log RT {}".format(name, *spreads))


class Sampled(cl.Study):
    """Each person gets so many scenes of each level, at random."""

    adapts = False

    def __init__(
        self, task: str, levels: Mapping[str, Sequence[Any]], each: int, groups: Sequence[str] = ()
    ) -> None:
        self.task, self.levels, self.each, self.groups = task, levels, each, groups

    def steps(self, history: cl.History) -> Iterator[cl.PlannedTrial]:
        for level, scenes in self.levels.items():
            chosen = history.random.permutation(len(scenes))[: self.each]
            yield from (cl.PlannedTrial(scenes[n], block=level) for n in chosen)


def check_null() -> None:
    """Both blocks have the same scenes, and so have both groups. Then the blocks get their own."""
    for task, measure in ("plinko", "accuracy"), ("plinko", "rt"), ("bumper", "score"):
        scenes = cl.get_task(task).generate(24)
        same = Sampled(task, {"a": scenes[:12], "b": scenes[:12]}, 12, ("one", "two"))
        apart = Sampled(task, {"a": scenes[:12], "b": scenes[12:]}, 12)
        for name, study, contrast in (
            ("within", same, "block"),
            ("between", same, "group"),
            ("interaction", same, ["block", "group"]),
            ("other scenes", apart, "block"),
        ):
            found = power(
                study, contrast, measure=measure, people=40, trials=24, simulations=2000, jobs=1
            )
            shown = (it for it in found.designs if it.people in (10, 20, 40) and it.trials == 24)
            print(f"{task} {measure}, {name}:", *(f"{it.people}: {it.power}" for it in shown))


def real_values(data: cl.Dataset, measure: str) -> Floats:
    """Return the measure for each real trial, of shape (people, scenes)."""
    values, kind = np.full((len(data.people), len(data.scenes)), math.nan), data.task.response
    rows = data.counted["participant", "scene_index", "outcomes", "rt_ms"].iter_rows()
    for person, scene, outcomes, rt_ms in rows:
        timed = math.log(rt_ms / 1000) if rt_ms else math.nan
        value = timed if measure == "rt" else kind.score(outcomes, data.answers[scene])
        values[data.people.index(person), scene] = value
    return values


def real_advantage(data: cl.Dataset, models: Sequence[str]) -> Floats:
    """Each trial's log-likelihood under the first model less the second, as (people, scenes)."""
    responses, values = responses_of(data), np.zeros((len(data.people), len(data.scenes)))
    for sign, model in zip((1, -1), models, strict=True):
        belief = predict(model, data.task, data.scenes).belief
        logs = responses.log_likelihoods(belief, fit_rates(responses, belief))
        np.add.at(values, (responses.person, responses.scene), sign * logs)
    return values


def subsampled(
    values: Floats, levels: Sequence[Bools], people: int, trials: int, studies: int, seed: int = 0
) -> float:
    """How often SciPy's t test succeeds on random real people, each with random trials.

    Two levels are compared in both directions. With one, only a mean above 0 is a success.
    """
    random = np.random.default_rng(seed)
    who = random.random((studies, len(values))).argsort(axis=1)[:, :people]
    means = [
        random.permuted(values[:, level][who], axis=2)[..., : trials // len(levels)].mean(axis=2)
        for level in levels
    ]
    with warnings.catch_warnings(action="ignore"):  # A few people may all have the same mean.
        test = ttest_1samp(means[0] - sum(means[1:]), 0, axis=1)
    return float(np.mean((test.pvalue < 0.05) & ((test.statistic > 0) | (len(levels) == 2))))


class Case(NamedTuple):
    title: str
    data: cl.Dataset
    levels: Mapping[str, Bools]
    measure: str | None = None
    models: Sequence[str] | None = None


def compare(
    case: Case, simulations: int = 1000, resamples: int = 30
) -> Iterator[tuple[int, int, float, float, float]]:
    """For each design: people, trials, the simulated power, the real one, and the latter's SE."""
    data, masks = case.data, list(case.levels.values())
    levels = {k: [data.scenes[n] for n in np.flatnonzero(v)] for k, v in case.levels.items()}
    study = Sampled(data.task.name, levels, TRIALS[-1] // len(levels))
    sizes: dict[str, Any] = {"people": PEOPLE[-1], "trials": TRIALS, "simulations": simulations}
    found = power(study, models=case.models, measure=case.measure, jobs=1, **sizes)
    values = real_advantage(data, case.models) if case.models else real_values(data, case.measure)
    for model, people, trials, simulated, *_ in found.designs:
        if people in PEOPLE and model == found.expected[0].model:
            real = subsampled(values, masks, people, trials, 2000)
            others = np.random.default_rng(1).choice(values, (resamples, len(values)))
            error = np.std([subsampled(it, masks, people, trials, 100) for it in others])
            yield people, trials, simulated.value, real, float(error)


def cases() -> Iterator[Case]:
    worlds, tables = cl.load_data("plinko2022"), cl.load_data("jtap2025")
    level = get_analysis("plinko").difficulty(worlds.scenes)
    for first in "easy", "medium":
        for measure in "accuracy", "rt":
            levels = {name: level[name] for name in (first, "hard")}
            yield Case(f"plinko2022, hard against {first}, {measure}", worlds, levels, measure)
    hidden = np.bincount(tables.scene_of_row, hidden_rows(tables)) > 0
    yield Case(
        "jtap2025, the ball hidden or never", tables, {"no": ~hidden, "yes": hidden}, "score"
    )
    for data, models in (
        (worlds, ("plinko-best", "sequential")),
        (worlds, ("plinko-best", "uniform")),
        (tables, ("bumper-best", "online")),
    ):
        everything = {"all": np.ones(len(data.scenes), bool)}
        yield Case(f"{data.name}, {' against '.join(models)}", data, everything, models=models)


def check_real() -> None:
    gaps = []
    for case in cases():
        print(case.title, {name: int(level.sum()) for name, level in case.levels.items()})
        for people, trials, simulated, real, error in compare(case):
            gaps.append(simulated - real)
            print(f"  {people:2} x {trials:2}: {simulated:.2f}, real {real:.2f} (SE {error:.2f})")
    print(f"simulated less real: mean {np.mean(gaps):+.3f}, mean size {np.abs(gaps).mean():.3f}")


if __name__ == "__main__":
    checks = {"people": check_people, "null": check_null, "real": check_real}
    for name in sys.argv[1:] or checks:
        checks[name]()
