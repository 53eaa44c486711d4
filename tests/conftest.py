"""Fixtures for the whole suite."""

import contextlib
import gc
import os
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

from tests import warm_start
from tests.lsl_support import write_lsl_config

# liblsl reads this once, and multicasts without it: it is set before any test can run.
os.environ["LSLAPICFG"] = write_lsl_config()
os.environ["SDL_VIDEODRIVER"] = "dummy"
os.environ["SDL_AUDIODRIVER"] = "dummy"
# The tests keep every core busy, and then the threads of NumPy's BLAS only spin for each other.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
# The first command would set this, and no later process could be a fork of `warm_start`'s server.
os.environ["OPENBLAS_THREAD_TIMEOUT"] = "20"
# POT would import each of these that happens to be installed.
for _library in "CUPY", "JAX", "PYTORCH", "TENSORFLOW":
    os.environ[f"POT_BACKEND_DISABLE_{_library}"] = "1"

# The toy tasks are installed before caromlab looks for plug-ins, here and in every child process.
_PLUGINS = [str(Path(__file__).with_name("plugins")), str(Path(__file__).parents[1])]
sys.path += _PLUGINS
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [os.getenv("PYTHONPATH"), *_PLUGINS]))

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """The folder of public stimuli, human responses and eye-tracker files."""
    folder = os.environ.get("CAROMLAB_DATA")
    if not folder or not Path(folder, "gaze").is_dir():
        pytest.skip("CAROMLAB_DATA does not name a folder with the public data and gaze files")
    return Path(folder).resolve()


def need_program(name):
    """The path of a program, or skip the test."""
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


@pytest.fixture(scope="session")
def browser():
    """Headless Chromium, driven by Playwright."""
    program = need_program("chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


class Result(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capfd):
    """Run `caromlab` in this process."""
    from caromlab.services.cli.main import main

    def run(*arguments):
        code = main([str(argument) for argument in arguments])
        return Result(code, *capfd.readouterr())

    return run


@pytest.fixture(scope="session", autouse=True)
def _warm_start():
    with warm_start.python_is(os.getenv("CAROMLAB_WARM_PYTHON", sys.executable)):
        yield


@pytest.fixture
def cold_start():
    """New processes start, stop and end as they do for users, and are children of the test."""
    with warm_start.python_is(warm_start.PYTHON):
        yield


def pytest_configure(config):
    # Going over all that has been imported, again and again, would take a tenth of the run.
    gc.set_threshold(20_000)
    if sys.platform == "linux" and not hasattr(config, "workerinput"):
        server = contextlib.ExitStack()
        config.add_cleanup(server.close)
        os.environ["CAROMLAB_WARM_PYTHON"] = server.enter_context(warm_start.serving())


def pytest_collectstart():
    gc.disable()


def pytest_collection_finish():
    gc.freeze()
    gc.enable()


def pytest_sessionfinish(session):
    """With CAROMLAB_NO_SKIPS set, as in CI, a skipped test fails the run."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("CAROMLAB_NO_SKIPS") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
