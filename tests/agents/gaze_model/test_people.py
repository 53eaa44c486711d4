"""The gaze model against the people of the study of 2017. The script has the full figures."""

import numpy as np
import pytest

from caromlab.agents.collision import gaze_study
from caromlab.agents.collision.gaze import GAZE
from caromlab.agents.gaze_model.interpret import gaze_map
from scripts.fit_gaze_model import auc, eye_measures, synthetic_gaze


@pytest.fixture(scope="module")
def study(data):
    whole = gaze_study.study_gaze()
    return whole._replace(clips=whole.clips[:6])


def test_a_fit_carries_over_to_other_people_and_gains_from_simulated_paths(study):
    seen, new = study.of(study.folds < 4), study.of(study.folds >= 4)
    ours, without = (
        np.nanmean(gaze_study.bits(gaze_study.fit_model(seen, paths), new))
        for paths in (True, False)
    )
    assert ours > 2.5
    assert ours > without + 0.1


def test_the_public_map_scores_as_the_fitted_density_does(study):
    one = study._replace(clips=study.clips[:1], people=study.people[:1])
    frames, gaze = gaze_study.SCORED[::3], one.gaze[0, 0, 0]
    on_grid = [
        gaze_map(one.clips[0], frame / 30, one.people[0].question)[int(y / 5), int(x / 5)]
        for frame, (x, y) in zip(frames, gaze[frames], strict=True)
        if np.isfinite(x)
    ]
    exact = np.nanmean(gaze_study.bits(GAZE, one)[0, 0, 0, ::3])
    assert np.log2(np.array(on_grid) * 150 * 200).mean() == pytest.approx(exact, abs=0.03)


def test_the_shipped_model_tells_the_questions_apart(study):
    two = study.of(study.questions < 2)
    p = gaze_study.evidence(GAZE, two).questions()
    assert auc(p[..., 1] / p[..., 0], two.questions).value > 0.9


def test_the_synthetic_eye_moves_as_these_people_do(study):
    real, synthetic = [], []
    for seed, (person, gaze) in enumerate(zip(study.people, study.gaze, strict=True)):
        clip = study.clips[seed % 6]
        real += [eye_measures(clip, places) for places in gaze[seed % 6]]
        synthetic += [eye_measures(clip, at) for at in synthetic_gaze(clip, person.question, seed)]
    for name in real[0]:
        ours, theirs = (np.nanmean([each[name] for each in eyes]) for eyes in (synthetic, real))
        assert ours == pytest.approx(theirs, rel=0.3), name
