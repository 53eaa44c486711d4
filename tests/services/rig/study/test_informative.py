"""The adaptive rule "information"."""

import numpy as np
import pytest

from caromlab.agents.personal.population import find_population
from caromlab.agents.registry import make_agent
from caromlab.envs.errors import InputError
from caromlab.envs.scene_files import save_scenes
from caromlab.envs.task import get_task
from caromlab.services.live.experiment.trial_list import make_plan
from caromlab.services.rig.study.base import Participant
from caromlab.services.rig.study.loading import load_study
from caromlab.services.rig.study.sequence import FinishedTrial, Sequencer
from caromlab.services.rig.study.steps import PlacedTrial
from caromlab.streaming.messages.system import Note
from caromlab.streaming.messages.task import Scene, Trial
from tests.services.live.experiment.rehearsal import Rehearsal, tap
from tests.services.live_support import short_table


def study_file(folder, task, block):
    path = folder / "study.toml"
    path.write_text(
        f'version = 1\ntask = "{task}"\n[[blocks]]\nname = "a"\nadaptive = "information"\n{block}'
    )
    return load_study(path)


def next_trial(sequencer):
    while not isinstance(step := sequencer.step, PlacedTrial):
        sequencer.go_on()
    return step


def test_each_trial_is_the_most_telling_that_is_left_also_after_a_resume_or_a_redo(tmp_path):
    task, study = get_task("plinko"), study_file(tmp_path, "plinko", "generate = 8\ntrials = 5")
    session = Rehearsal("plinko", study=study, protocol={"fixation": "none"})
    session.on(Trial, *tap(0.4, "1"), event="onset").run()
    finished = [*map(FinishedTrial, session.of(Scene), session.ends)]
    agent, left = (
        make_agent("personal", "plinko"),
        {w.name: task.episode(w) for w in task.generate(8)},
    )
    for done, (scene, end) in enumerate(finished):
        cues = [find_population("plinko").cues(episode) for episode in left.values()]
        assert scene.name == [*left][agent.posterior.expected_information(cues).argmax()]
        agent.learn(left.pop(scene.name).observations, np.array([0]), end.rt_s)
        resumed = Sequencer(study, session.rig, Participant("p1"), finished[:done])
        assert next_trial(resumed).scene.name == scene.name
    assert len(finished) == len(session.of(Note, kind="adaptive")) == 5
    resumed.take_back(2)
    assert next_trial(resumed).scene.name == finished[1].announced.name


def test_a_rig_learns_from_held_keys_with_the_swap_undone_and_goes_round_by_round(tmp_path):
    save_scenes(get_task("bumper"), [short_table("a", 1), short_table("b", 2)], tmp_path / "tables")
    stimuli = {"scenes": [str(tmp_path / "tables")], "repeats": 3, "adaptive": "information"}
    session = Rehearsal("bumper", stimuli=stimuli, tick_s=0.05)
    session.on(Trial, *tap(0.25, session.rig.keys.names[0], 0.3), event="onset").run()
    scenes = session.of(Scene)
    assert [{s.name for s in scenes[i : i + 2]} for i in (0, 2, 4)] == [{"a", "b"}] * 3
    bits = [float(note.text.split()[-5]) for note in session.of(Note, kind="adaptive")]
    assert bits[0] > bits[4]
    plan = make_plan(session.rig, "p1")
    resumed = Sequencer(
        plan.study, session.rig, plan.participant, map(FinishedTrial, scenes, session.ends)
    )
    assert resumed.step is None
    held = [
        (scene.swapped, past.responses[3])
        for scene, past in zip(scenes, resumed.history.trials, strict=True)
    ]
    assert len(set(held)) == len({key for _, key in held}) == 2


@pytest.mark.parametrize(
    ("task", "block", "cause"),
    [
        ("collision", "generate = 1", "blocks.a.adaptive: .* which collision does not have"),
        ("plinko", "practice = true", "nothing is learnt from a practice block"),
    ],
)
def test_a_block_that_the_rule_cannot_serve_is_refused(tmp_path, task, block, cause):
    with pytest.raises(InputError, match=cause):
        study_file(tmp_path, task, block)
