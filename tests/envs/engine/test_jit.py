import os
import subprocess
import sys

import pytest

KERNELS = """
from typing import NamedTuple

from caromlab.envs.engine.jit import inline, kernel
{imports}

@inline
def scaled(x, offset):
    return {factor} * x + offset

@kernel
def outer(x):
    return scaled(x, 0) + scaled(x, 1)
"""
USE = """
from numba.core.event import install_recorder
from plugin.kernels import outer
with install_recorder("numba:compile") as events:
    result = outer(1)
compiled = [e.data["dispatcher"].py_func.__name__ for _, e in events.buffer if e.is_start]
print(result, compiled.count("outer"), compiled.count("scaled"))
"""
HELPER = """
from caromlab.envs.engine.jit import inline

@inline
def factor():
    return {}
"""
ROUTES = {
    "a relative import": ("from .values import FACTOR", "FACTOR", "FACTOR = {}"),
    "a re-export": ("from plugin import FACTOR", "FACTOR", "FACTOR = {}"),
    "a module's attribute": ("import plugin.values", "plugin.values.FACTOR", "FACTOR = {}"),
    "an array": ("from . import values as v", "v.A[-1]", "import numpy\nA = numpy.arange({} + 1)"),
    "another kernel": ("from .values import factor", "factor()", HELPER),
}


@pytest.fixture
def plugin(tmp_path):
    (tmp_path / "plugin").mkdir()
    (tmp_path / "plugin" / "__init__.py").write_text("from .values import *")
    return tmp_path / "plugin"


def run(plugin, script, processes=1, **variables):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(plugin.parent / "cache")} | variables
    options = {"stdout": subprocess.PIPE, "text": True, "cwd": plugin.parent, "env": environment}
    command = [sys.executable, "-W", "error", "-Bc", script]
    started = [subprocess.Popen(command, **options) for _ in range(processes)]
    return sorted(process.communicate()[0].strip() for process in started)


def test_a_kernel_compiles_once_for_all_processes(plugin):
    (plugin / "values.py").touch()
    (plugin / "kernels.py").write_text(KERNELS.format(imports="", factor=2))
    assert run(plugin, USE, processes=2) == ["5 0 0", "5 1 1"]


def test_a_stored_kernel_runs_without_the_compiler_being_imported(plugin):
    (plugin / "values.py").touch()
    (plugin / "kernels.py").write_text(
        "import numpy as np\nfrom caromlab.envs.engine.jit import kernel\n"
        "@kernel\ndef mixed(x, word):\n    return x @ x, hash(word), np.random.rand() < 1"
    )
    script = (
        "import sys, numpy; from plugin.kernels import mixed\n"
        "right = mixed(numpy.ones(3), 'a') == (3, hash('a'), True)\n"
        "print(right, 'numba.np.polynomial' in sys.modules)"
    )
    assert run(plugin, script) + run(plugin, script) == ["True True", "True False"]


def test_a_kernel_compiles_again_when_what_it_uses_changes_by_any_route(plugin):
    script = ""
    for number, (imports, factor, _) in enumerate(ROUTES.values()):
        package = f"plugin{number}"
        (folder := plugin.with_name(package)).mkdir()
        (folder / "__init__.py").write_text("from .values import *")
        kernels = KERNELS.format(imports=imports, factor=factor)
        (folder / "kernels.py").write_text(kernels.replace("plugin", package))
        script += USE.replace("plugin", package)

    for value, printed in ((2, "5 1 1"), (2, "5 0 0"), (3, "7 1 1")):
        for number, (_, _, values) in enumerate(ROUTES.values()):
            (plugin.with_name(f"plugin{number}") / "values.py").write_text(values.format(value))
        lines = run(plugin, script)[0].splitlines()
        assert dict(zip(ROUTES, lines, strict=True)) == dict.fromkeys(ROUTES, printed)


def test_a_kernel_compiles_again_when_the_engine_s_own_compiler_changes(plugin):
    (plugin / "values.py").touch()
    (plugin / "kernels.py").write_text(KERNELS.format(imports="", factor=2))
    (engine := plugin.with_name("engine")).mkdir()
    script = "from caromlab.envs.engine import kernel_cache\nkernel_cache.__file__ = 'engine/a.py'"
    for release, printed in ((1, "5 1 1"), (1, "5 0 0"), (2, "5 1 1")):
        (engine / "pipeline.py").write_text(f"release = {release}")
        assert run(plugin, script + USE) == [printed]


def test_a_kernel_compiles_again_when_its_argument_s_fields_change_places(plugin):
    (plugin / "kernels.py").write_text(
        "from caromlab.envs.engine.jit import kernel\n@kernel\ndef first(pair):\n    return pair.a"
    )
    script = "from plugin import Pair, kernels; print(kernels.first(Pair(a=1, b=2)))"
    for fields in ("a b", "b a"):
        (plugin / "values.py").write_text(
            f"from collections import namedtuple\nPair = namedtuple('Pair', {fields!r})"
        )
        assert run(plugin, script) == ["1"]


PLAY = """
import gymnasium
from caromlab.agents.predict import predict
from caromlab.envs.task import get_task

for name in ("Plinko", "PlinkoSearch", "BumperTable"):
    env = gymnasium.make(f"caromlab/{name}-v0", obs_type="pixels" if name == "Plinko" else "state")
    observation, ended = env.reset(seed=1)[0], False
    while not ended:
        _, reward, ended, _, info = env.step(1)
    print(round(float(observation.mean()), 1), round(reward, 3), info["answer"])
for name, agent, few in ("plinko", "uniform", "samples"), ("bumper", "online", "paths"):
    task = get_task(name)
    said = predict(agent, task, task.generate(1, 0), settings={few: 3})
    print(said.belief[:3].round(2).tolist())
"""


def test_kernels_give_the_same_results_as_plain_python(tmp_path):
    def play(**variables):
        options = {"capture_output": True, "text": True, "env": os.environ | variables}
        done = subprocess.run([sys.executable, "-W", "error", "-c", PLAY], **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert play(NUMBA_DISABLE_JIT="1") == play()
