"""Language models on the benchmark, through the real Inspect AI and a stand-in server."""

import base64
import hashlib
import io
import json
import re
import socket
import sys
import threading
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

import caromlab as cl
from caromlab.agents.language.agent import LanguageModel
from caromlab.envs.splits import split_scenes
from tests.agents.language.stand_in import STALL, serving
from tests.support import not_under_wine

pytestmark = pytest.mark.usefixtures("here")

MODEL = "openai-api/local/toy"
FEW = {"baselines": False, "jobs": 1}
connects = not_under_wine("TCP_KEEPIDLE, which Inspect AI sets on each connection,")


@pytest.fixture
def server(monkeypatch, tmp_path):
    """A test fails if any other host is looked up, as for a tokenizer."""
    hosts, look_up = set(), socket.getaddrinfo

    def only_loopback(host, *arguments, **options):
        if host not in ("127.0.0.1", b"127.0.0.1"):
            hosts.add(host)
            raise OSError(f"{host} is not on loopback")
        return look_up(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    for name in "XDG_DATA_HOME", "INSPECT_CACHE_DIR":
        monkeypatch.setenv(name, str(tmp_path / "inspect"))
    with serving() as server:
        monkeypatch.setenv("LOCAL_API_KEY", "unused")
        server.settings = {"base_url": server.url}
        yield server
    assert not hosts


def nearest_hole(text):
    """Answers from the words of the prompt alone."""
    holes = np.array(re.findall(r"hole \d at x = (\d+)", text), float)
    return np.abs(holes - float(re.search(r"landed is x = (\d+)", text)[1])).argmin()


@connects
def test_a_server_that_fails_stalls_and_rambles_is_scored_on_its_answers(server, cli):
    worlds = split_scenes("plinko", "test", 6)
    agent = LanguageModel(f"inspect:{MODEL}", "plinko", LanguageModel.Params())
    texts = [agent.message(cl.get_task("plinko").episode(w).observations[0])[0] for w in worlds]
    faults = {texts[0]: [500, 429], texts[1]: [STALL]}

    def reply(text):
        if text == texts[2]:
            return "Hole 1, or else hole 2."
        if faults.get(text):
            return faults[text].pop()
        return f"Hmm, 3 obstacles. {'Let me think. ' * 99}\n**Answer:** {nearest_hole(text) + 1}"

    server.reply = reply
    settings = f"--set=base_url={server.url}", "--set=timeout_s=3", "--no-baselines", "--out=out"
    result = cli(
        "bench", f"inspect:{MODEL}", "--suite=plinko-test", "--limit=6", "--jobs=1", *settings
    )
    assert result.code == 0, result.err
    assert not any(faults.values())
    assert "16.7% of its answers" in result.err
    assert "or else hole 2" in result.err
    saved = json.loads(Path("out/results.json").read_text())["suites"]["plinko-test-v1"]
    entry = saved["agents"][f"inspect:{MODEL}"]
    expected = np.eye(3)[[np.digitize(world.ball_x, [264.3, 435.7]) for world in worlds]]
    expected[2] = 1 / 3
    beliefs = [np.ravel(each["belief"]) for each in entry["predictions"].values()]
    assert beliefs == pytest.approx(expected, abs=1e-3)
    assert (entry["track"], entry["version"]) == ("state", f"{MODEL}, prompt plinko-prompt-v1")
    assert "plinko-prompt-v1" in Path("out/leaderboard.html").read_text(encoding="utf-8")
    assert len([*Path("logs").glob("*.eval")]) == 1


@connects
def test_a_vision_model_gets_the_frames_and_each_question_all_at_once(server):
    together = threading.Barrier(3, timeout=60)

    def reply(content):
        together.wait()
        return "ANSWER: 0.9" if "had not been there" in content[-1]["text"] else "ANSWER: 0.1"

    server.reply, name = reply, f"inspect-vision:{MODEL}"
    settings = server.settings | {"history": 3, "size": 256, "temperature": 0.5}
    result = cl.bench(name, "collision-test", limit=1, settings=settings, **FEW)
    profile, answers, _ = result.standings["collision-test-v1"].entries[name].entry
    assert profile.track == "vision"
    assert answers.action.ravel().tolist() == [0.1, 0.9, 0.1]
    first, *images, last = server.requests[0]["messages"][0]["content"]
    files = [base64.b64decode(each["image_url"]["url"].partition(",")[2]) for each in images]
    frames = cl.vision_frames(split_scenes("collision", "test", 1)[0], size=256, history=3)[0]
    assert np.array_equal([PIL.Image.open(io.BytesIO(file)) for file in files], frames)
    assert "is at (" not in first["text"] + last["text"]
    assert server.requests[0]["temperature"] == 0.5


@connects
def test_a_broken_server_stops_the_run_and_the_cache_keeps_what_was_answered(server):
    settings = server.settings | {"retries": 0, "cache": True}

    def run(**options):
        return cl.bench(
            f"inspect:{MODEL}", "plinko-test", limit=2, settings=settings, **FEW | options
        )

    first = threading.Lock()
    server.reply = lambda text: "ANSWER: 2" if first.acquire(blocking=False) else 503
    (failure,) = run().failures
    assert "a request failed" in failure.message
    assert "\n" not in failure.message
    server.reply, server.requests[:] = lambda text: "ANSWER: 2", []
    assert not run(runs=2).failures
    assert len(server.requests) == 1 + 2


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("inspect:gpt-4o", "name a provider and a model"),
        ("inspect:nobody/toy", "nobody"),
        ("inspect:openai-api/keyless/toy", "KEYLESS_API_KEY"),
    ],
)
def test_a_model_that_cannot_be_used_gets_one_line(server, name, cause):
    (failure,) = cl.bench(name, "plinko-test", limit=1, **FEW).failures
    assert cause in failure.message
    assert not re.search(r"\n|\[/", failure.message)


def test_a_model_is_never_asked_another_question_than_the_observations():
    task, agent = cl.get_task("collision"), cl.make_agent(f"inspect:{MODEL}", "collision")
    with pytest.raises(cl.InputError, match="told the question"):
        agent.act(task.episode(task.generate(1)[0], "outcome").observations[0])


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "inspect_ai", None)
    with pytest.raises(cl.InputError, match=r"pip install .*\[inspect\]"):
        cl.make_agent(f"inspect:{MODEL}", "plinko")


@pytest.mark.parametrize(
    ("name", "version", "checksum"),
    [
        ("plinko", "plinko-prompt-v1", "6fc332ae"),
        ("bumper", "bumper-prompt-v1", "b0f12ba6"),
        ("collision", "collision-prompt-v1", "6e2c7455"),
    ],
)
def test_the_words_of_a_prompt_change_only_with_its_version(name, version, checksum):
    task, texts = cl.get_task(name), []
    scene = task.generate(1, seed=3, **{"occluders": 1} if name == "bumper" else {})[0]
    for prefix in "inspect", "inspect-vision":
        agent = LanguageModel(f"{prefix}:{MODEL}", name, LanguageModel.Params())
        for condition in task.conditions or [""]:
            state = task.episode(scene, condition).observations[0]
            texts += agent.message(state if prefix == "inspect" else [], condition)
    assert agent.version.endswith(version)
    assert hashlib.sha256("".join(texts).encode()).hexdigest()[:8] == checksum
