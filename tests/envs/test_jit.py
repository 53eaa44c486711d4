import os
import shutil
import subprocess
import sys
from pathlib import Path

from caromlab.envs import jit

KERNELS = """
from caromlab.envs.constants import FACTOR
from caromlab.envs.jit import inline, kernel

@inline
def scaled(x, offset):
    return FACTOR * x + offset

@kernel
def outer(x):
    return scaled(x, 0) + scaled(x, 1)
"""
USE = """
from caromlab.envs.kernels import outer, scaled
print(outer(1), sum(outer.stats.cache_misses.values()), len(scaled.signatures))
"""


def test_a_kernel_compiles_once_for_all_processes_and_again_when_an_import_changes(tmp_path):
    package = tmp_path / "caromlab" / "envs"
    package.mkdir(parents=True)
    for folder in (package, package.parent):
        (folder / "__init__.py").touch()
    for name in ("jit.py", "kernel_cache.py"):
        shutil.copy(Path(jit.__file__).with_name(name), package)
    (package / "kernels.py").write_text(KERNELS)

    def use(processes):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-Bc", USE]
        started = [
            subprocess.Popen(command, cwd=tmp_path, env=environment, **options)
            for _ in range(processes)
        ]
        return sorted(process.communicate()[0] for process in started)

    notice = "caromlab: compiling the engine; later runs skip this\n"
    (package / "constants.py").write_text("FACTOR = 2")
    assert use(2) == ["5 0 0\n", notice + "5 1 1\n"]
    (package / "constants.py").write_text("FACTOR = 3")
    assert use(1) == [notice + "7 1 1\n"]
