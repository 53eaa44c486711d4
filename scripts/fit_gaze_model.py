"""Fit the gaze model to `collision2017`, and print the tables of docs/reference/gaze-model.md.

Run it as `python -m scripts.fit_gaze_model`; it takes about two minutes. With --write it replaces
the shipped parameters, and leaves out the two tables that use them. Intervals resample people.
"""

import argparse
import functools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from caromlab.agents.collision import gaze, gaze_study
from caromlab.agents.collision.gaze_study import SCORED, StudyGaze, ViewingEvidence
from caromlab.agents.collision.gaze_targets import UNITS_PER_DEG
from caromlab.agents.gaze_model import params
from caromlab.agents.gaze_model.model import TaskGaze
from caromlab.agents.registry import make_agent
from caromlab.agents.stats.bootstrap import Estimate, Statistic, group_draws
from caromlab.agents.stats.moments import Moments
from caromlab.envs.arrays import Floats, Ints
from caromlab.envs.collision.clip import DURATION_S, FPS, FRAMES, B, Clip
from caromlab.envs.collision.observation import observe
from caromlab.envs.collision.paths import clip_paths
from caromlab.services.cli.tables import print_table
from caromlab.services.pages.page import ResultTable
from caromlab.streaming.gaze.labels import label_gaze
from caromlab.streaming.gaze.samples import mean_position
from caromlab.streaming.gaze.synthetic import simulate_gaze
from caromlab.streaming.geometry import Screen
from scripts import gaze_baselines

SCREEN = Screen(1024, 768, 38.4, 28.8, 59)
SAMPLES_A_FRAME = 8
AHEAD_DEG = 3.0


def over_people(x: Floats, y: Floats | None = None) -> Estimate:
    """The mean of `x`, or its r with `y`. The first axis is people, and NaN does not count."""
    person = np.repeat(np.arange(len(x)), x[0].size)
    formula, y = (Moments.mean, x) if y is None else (Moments.r, y)
    return Statistic(formula, x.ravel(), y.ravel(), person).estimate(np.arange(len(x)))


def auc(scores: Floats, asked: Ints) -> Estimate:
    """How often a `counterfactual` viewing scores above an `outcome` one."""
    lows, highs = (scores[asked == question].reshape(-1, scores[0].size) for question in (0, 1))
    pairs = (np.sign(highs[:, None, :, None] - lows[:, None]).mean(axis=(2, 3)) + 1) / 2
    draws = group_draws(len(highs)) / len(highs), group_draws(len(lows))[::-1] / len(lows)
    return Estimate(float(pairs.mean()), ((draws[0] @ pairs) * draws[1]).sum(axis=1))


def held_out_scores(study: StudyGaze, paths: bool) -> tuple[Floats, ViewingEvidence]:
    pairs = gaze_study.held_out(study, functools.partial(gaze_study.fit_model, paths=paths))
    found = zip(*(gaze_study.evidence(*pair) for pair in pairs), strict=True)
    bits = np.concatenate([gaze_study.bits(*pair) for pair in pairs])
    return bits, ViewingEvidence(*map(np.concatenate, found))


def print_comparison(study: StudyGaze) -> float:
    """Returns the strength of the evidence that is calibrated for new people."""
    asked, rows = study.questions, []
    (bits, evidence), without = held_out_scores(study, True), held_out_scores(study, False)
    strength = evidence.best_strength(asked)
    for name, (own, found) in {"ours": (bits, evidence), "without paths": without}.items():
        p = found.questions(strength)
        rows.append(
            (name, over_people(own), over_people(bits - own), auc(p[..., 1] / p[..., 0], asked))
        )
    own, odds = gaze_baselines.hidden_markov(study)
    rows.append(("hidden Markov", over_people(own), over_people(bits - own), auc(odds, asked)))
    rows.append(
        ("early gaze on the left", "", "", auc(gaze_baselines.share_on_the_left(study), asked))
    )
    print_table(ResultTable(("Model", "bits", "our gain", "AUC"), rows, "Seven folds of people."))
    p = evidence.questions(strength)
    stated, right = p.max(axis=-1), p.argmax(axis=-1) == asked[:, None, None]
    print(f"AUC of p_counterfactual alone: {auc(p[..., 1], asked)}")
    for low, high in ((0, 0.5), (0.5, 0.7), (0.7, 1)):
        used = (stated > low) & (stated <= high)
        print(f"Likeliest question at {stated[used].mean():.2f}: right in {right[used].mean():.2f}")
    return strength


def rating_shifts(study: StudyGaze) -> tuple[Floats, Floats]:
    """For each person and clip: what gaze adds to the predicted rating, and the rating."""
    shifts, time_s = np.empty(study.gaze.shape[:2]), np.arange(2 * FRAMES) / FPS
    for index, person in enumerate(study.people):
        reader: Any = make_agent("gaze-reader", "collision")
        for clip in np.argsort(person.order[: len(study.clips)]):
            seen = observe(study.clips[clip], person.question)
            reader.reset(0)
            reader.look(time_s, *np.concatenate(person.gaze[clip]).T)
            shifts[index, clip] = (reader.act(seen).action - reader.scene_decision(seen).action)[0]
    ratings = np.array([person.rating[: len(study.clips)] for person in study.people])
    return shifts, ratings


def print_ratings(study: StudyGaze) -> None:
    rows = []
    for question in ("counterfactual", "causal"):
        shifts, ratings = rating_shifts(
            study.of(np.array([p.question == question for p in study.people]))
        )
        rows.append(
            (question, over_people(*(each - each.mean(axis=0) for each in (shifts, ratings))))
        )
    note = "gaze-reader's shift against a person's rating, each less the clip's mean over people."
    print_table(ResultTable(("Question", "r"), rows, note))


def synthetic_gaze(clip: Clip, question: str, seed: int) -> Floats:
    """Both viewings, averaged over each frame as the study's gaze is; (viewing, frame, xy)."""
    looks = np.array(gaze.clip_looks(clip, question, seed)).T
    samples = simulate_gaze(*looks, 2 * DURATION_S, SCREEN, FPS * SAMPLES_A_FRAME, seed)
    places = np.column_stack(mean_position(samples))[: 2 * FRAMES * SAMPLES_A_FRAME]
    return places.reshape(2, FRAMES, SAMPLES_A_FRAME, 2).mean(axis=2)


def eye_measures(clip: Clip, places: Floats) -> dict[str, float]:
    """One viewing's movements, by the product's own detector; `places` is (frame, xy)."""
    places, ball = places[SCORED], clip_paths(clip).together[SCORED, B]
    labels = label_gaze(SCORED / FPS, *(places / UNITS_PER_DEG).T)
    step, way = np.gradient(places, axis=0), np.gradient(ball, axis=0)
    speed, seen = np.linalg.norm(way, axis=1), labels != "blink"
    ahead_deg = ((places - ball) * way).sum(axis=1) / speed / UNITS_PER_DEG
    gain, saccade = (step * way).sum(axis=1) / speed**2, labels == "saccade"
    return {
        "saccades a second": FPS * _mean((saccade & ~np.roll(saccade, 1))[seen]),
        "share of pursuit": _mean(labels[seen] == "pursuit"),
        "pursuit gain": _mean(np.clip(gain[labels == "pursuit"], -2, 2)),
        f"share over {AHEAD_DEG:g} degrees ahead of B": _mean(ahead_deg[seen] > AHEAD_DEG),
        "how far ahead then, degrees": _mean(ahead_deg[ahead_deg > AHEAD_DEG]),
    }


def _mean(values: Floats) -> float:
    return float(np.nanmean(values)) if np.isfinite(values).any() else np.nan


def _eyes(study: StudyGaze, is_real: bool) -> Iterator[list[dict[str, float]]]:
    for seed, (person, own) in enumerate(zip(study.people, study.gaze, strict=True)):
        yield [
            eye_measures(clip, places)
            for index, clip in [*enumerate(study.clips)][seed % 3 :: 3]
            for places in (
                own[index] if is_real else synthetic_gaze(clip, person.question, 100 * seed + index)
            )
        ]


def print_eyes(study: StudyGaze) -> None:
    both = [list(_eyes(study, is_real)) for is_real in (True, False)]
    rows = [
        (name, *(over_people(np.array([[v[name] for v in own] for own in eyes])) for eyes in both))
        for name in both[0][0][0]
    ]
    print_table(
        ResultTable(("Measure", "people", "synthetic eye"), rows, "Six clips for each person.")
    )


def write(study: StudyGaze, strength: float) -> None:
    model: TaskGaze = gaze_study.fit_model(study)
    for _ in range(2):
        model = gaze_study.with_movements(model, study)
    names = ", ".join(person.name for person in study.people)
    source = f"scripts/fit_gaze_model.py, on participants {names} of collision2017"
    evidence_s = round(model.shares.evidence_s / strength, 2)
    for module, name, fitted in (
        (params, "eye.json", replace(model.eye, source=source)),
        (gaze, "gaze.json", replace(model.shares, evidence_s=evidence_s, source=source)),
    ):
        text = msgspec.json.format(msgspec.json.encode(fitted), indent=2 if module is params else 0)
        Path(str(module.__file__)).with_name(name).write_bytes(text + b"\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="replace the shipped parameters")
    options, study = parser.parse_args(), gaze_study.study_gaze()
    strength = print_comparison(study)
    if options.write:
        write(study, strength)
    else:
        print_ratings(study)
        print_eyes(study)


if __name__ == "__main__":
    main()
