"""Make the figures of docs/reference/personal-model.md, in about two minutes of CPU time.

Every person is scored with a population that was fitted to other people. `--scene-folds` also fits
the scene model to other scenes than those scored, which takes about three minutes.
"""

import argparse
from pathlib import Path

import numpy as np
from fit_populations import STUDIES, with_cues
from matplotlib.figure import Figure

import caromlab as cl
from caromlab.agents.data.folds import scene_folds
from caromlab.agents.forecast import trials_by_person
from caromlab.agents.personal.estimation import Trials, fit_population
from caromlab.agents.personal.population import Population, find_population
from caromlab.agents.predict import predict
from caromlab.envs.arrays import Floats

FOLDS = 5
LINES = {
    "the scene model": "#8a94a6",
    "personal, before it learns": "#e69f00",
    "personal": "#0072b2",
}


def loss(belief: Floats, outcomes: np.ndarray) -> float:
    return float(-np.log(belief[np.arange(len(outcomes)), outcomes]).sum())


def person_losses(population: Population, trials: Trials) -> list[tuple[float, float]]:
    """For each trial, the summed loss of the prior, and that of the posterior before the trial."""
    prior, posterior, losses = population.prior, population.prior, []
    for cues, outcomes, rt_s in trials:
        losses.append(
            (loss(prior.predict(cues), outcomes), loss(posterior.predict(cues), outcomes))
        )
        posterior = posterior.updated(cues, outcomes, rt_s).drifted(prior)
    return losses


def scene_outputs(shipped: Population, data: cl.Dataset, in_folds: bool) -> dict[str, tuple]:
    """Each scene's belief and log effort, from parameters that are shipped or fitted without it."""
    folds = scene_folds(data, FOLDS) if in_folds else np.zeros(len(data.scenes), int)
    outputs = {}
    for fold in np.unique(folds):
        agent = shipped.model.agent
        if in_folds:
            agent = cl.fit(agent, data.select_scenes(folds != fold), starts=1, rounds=1, jobs=1)
        for scene in (data.scenes[index] for index in np.flatnonzero(folds == fold)):
            outputs[scene.name] = predict(agent, data.task, [scene])[:2]
    return outputs


def held_out(shipped: Population, data: cl.Dataset, in_folds: bool) -> tuple[Floats, Floats]:
    """Summed losses as (people, trials, `LINES`), and the responses as (people, trials)."""
    shown, outputs = trials_by_person(data), scene_outputs(shipped, data, in_folds)
    cues = {
        trial.scene.name: shipped.model.cues(trial.episode.observations, *outputs[trial.scene.name])
        for trial in shown[0]
    }
    people = with_cues(shown, lambda trial: cues[trial.scene.name])
    losses = np.zeros((len(people), len(people[0]), len(LINES)))
    losses[..., 0] = [[loss(outputs[t.scene.name][0], t.outcomes) for t in each] for each in shown]
    for fold in range(FOLDS):
        others = [trials for index, trials in enumerate(people) if index % FOLDS != fold]
        population = fit_population(shipped.model, others)
        losses[fold::FOLDS, :, 1:] = [person_losses(population, t) for t in people[fold::FOLDS]]
    return losses, np.array([[len(trial.outcomes) for trial in each] for each in shown], float)


def report(study: str, losses: Floats, responses: Floats) -> None:
    picks = np.random.default_rng(0).integers(len(losses), size=(2000, len(losses)))
    totals, counts = losses.sum(axis=1), responses.sum(axis=1, keepdims=True)
    low, high = np.percentile(totals[picks].sum(axis=1) / counts[picks].sum(axis=1), [2.5, 97.5], 0)
    for name, mean, *ends in zip(LINES, totals.sum(axis=0) / counts.sum(), low, high, strict=True):
        print(f"{study}, {name}: {mean:.4f} [{ends[0]:.3f}, {ends[1]:.3f}]")
    better = (totals[:, -1] < totals[:, 0]).sum()
    print(f"{study}: personal beats the scene model for {better} of {len(totals)} people")


def draw_curves(results: dict[str, tuple[Floats, Floats]], out: Path) -> None:
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    for axes, (study, (losses, responses)) in zip(
        figure.subplots(1, 2), results.items(), strict=True
    ):
        starts = np.array([0, 2, 5, 10, 20, 30, 40, 50, 75, 100, 125])
        starts = starts[starts < losses.shape[1]]
        means = (
            np.add.reduceat(losses, starts, 1) / np.add.reduceat(responses, starts, 1)[..., None]
        )
        gains, middle = (
            means - means[..., :1],
            (starts + np.r_[starts[1:], losses.shape[1]] + 1) / 2,
        )
        for gain, (name, colour) in zip(gains.transpose(2, 0, 1), LINES.items(), strict=True):
            mean, error = gain.mean(axis=0), 1.96 * gain.std(axis=0, ddof=1) / np.sqrt(len(gain))
            axes.plot(middle, mean, color=colour, label=name)
            axes.fill_between(middle, mean - error, mean + error, color=colour, alpha=0.15, lw=0)
        axes.set(title=study, xlabel="Trial", ylabel="Log loss, less that of the scene model")
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(
        *axes.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False
    )
    figure.savefig(out, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--out", type=Path, default=Path(__file__).parents[1] / "docs/images/personal.png"
    )
    parser.add_argument("--scene-folds", action="store_true", help="give only those figures")
    options, results = parser.parse_args(), {}
    for task, study in STUDIES.items():
        shipped = find_population(task)
        assert shipped
        results[study] = held_out(shipped, cl.load_data(study), options.scene_folds)
        report(study, *results[study])
    if not options.scene_folds:
        draw_curves(results, options.out)


if __name__ == "__main__":
    main()
