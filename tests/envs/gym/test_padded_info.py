import gymnasium
import numpy as np
import pytest

from caromlab.envs import ENVIRONMENTS
from caromlab.envs.gym.padded_info import PaddedInfo
from tests.envs.playing import action, finish


@pytest.mark.filterwarnings("ignore:.* is set to None")
@pytest.mark.parametrize("env_id", ENVIRONMENTS)
def test_minari_records_the_answer_at_the_last_step_and_nothing_before(
    env_id, monkeypatch, tmp_path
):
    minari = pytest.importorskip("minari")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    collector = minari.DataCollector(PaddedInfo(gymnasium.make(env_id)), record_infos=True)
    plain, results = gymnasium.make(env_id), []
    for seed in range(2):
        for env in (collector, plain):
            env.reset(seed=seed)
            info = finish(env, lambda env=env: action(env, 1))[-1][-1]
        results.append(info)
    dataset = collector.create_dataset("test/padded-v0")
    for episode, result in zip(dataset, results, strict=True):
        last = {key: values[-1] for key, values in episode.infos.items()}
        np.testing.assert_equal(last, result | {"revealed": True})
        assert not any(np.any(values[:-1]) for values in episode.infos.values())
    assert dataset.recover_environment().reset(seed=0)[1].keys() == last.keys()
    collector.close()
