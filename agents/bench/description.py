"""Read what an agent declares, in the process that has loaded it."""

import inspect
import os
import stat
import sys
import sysconfig
from pathlib import Path
from typing import Any

from caromlab.agents.bench.answers import Profile
from caromlab.agents.bench.sandbox import Declaration
from caromlab.agents.data.analysis import get_analysis
from caromlab.agents.fitting.journal import digest
from caromlab.agents.loading.checked import observation_type, sight_of
from caromlab.agents.loading.fit_format import versions
from caromlab.agents.loading.shipping import code_identity
from caromlab.envs.checks import as_list, check_whole

_BATCH_SIZE, _MAX_BATCH_SIZE = 32, 100_000
_CODE = (".py", ".pyc", ".nbi", ".nbc")
_read: set[str] = set()


def note_read(event: str, arguments: tuple[Any, ...]) -> None:
    """An audit hook that notes the files which this process reads, such as a model's weights."""
    if event == "open" and isinstance(arguments[0], str | os.PathLike):
        path, _, flags = arguments
        if not flags & (os.O_WRONLY | os.O_RDWR):
            _read.add(os.path.abspath(path))  # noqa: PTH100


def describe(agent: Any, task: str) -> Declaration:
    """Read an agent's declarations. Call this before it plays, which may change its state."""
    source, spec = getattr(agent, "source", agent), getattr(agent, "agent_spec", None)
    track, frames = observation_type(source), ""
    if track == "vision":
        size, history, interval_s = sight_of(source, task)
        frames = f"{history} x {size} px"
        frames += f", {interval_s:g} s apart" if interval_s and history > 1 else ""
    tuned_on = [*map(str, as_list(getattr(source, "tuned_on", None) or ()))]
    tuned_on += [s for s, names in get_analysis(task).tuned.items() if spec and spec.name in names]
    batch_size = 0
    if getattr(agent, "act_batch", None):
        wanted = getattr(source, "batch_size", _BATCH_SIZE)
        batch_size = check_whole("batch_size", wanted, 1, _MAX_BATCH_SIZE)
    profile = Profile(track, frames, tuple(tuned_on), version=str(getattr(source, "version", "")))
    return Declaration(profile, batch_size, _identity(spec, profile))


def _identity(spec: Any, profile: Profile) -> str:
    """Return a hash of the agent's code, files and settings. A remote one has only a version."""
    if spec is None:
        return profile.version and digest(profile)
    values = [*spec.settings.values()]
    files = [*_own_files(spec.source), *(v for v in values if isinstance(v, str))]
    stamps = [*map(_stamp, files)]
    return digest(profile, code_identity(spec.source), repr(values), stamps, versions())


def _stamp(name: str) -> tuple[int, int] | None:
    """What changes when a file is saved again. None if the text names no file."""
    try:
        status = Path(name).stat()
    except (OSError, ValueError):
        return None
    return (status.st_size, status.st_mtime_ns) if stat.S_ISREG(status.st_mode) else None


def _own_files(code: Any) -> list[str]:
    """The modules and other files that were read from the agent's folder or the current one."""
    file = getattr(inspect.getmodule(code), "__file__", None)
    installed = tuple(sysconfig.get_path(name) for name in ("purelib", "platlib", "stdlib"))
    folders = (f"{Path(file).parent if file else Path.cwd()}{os.sep}", f"{Path.cwd()}{os.sep}")
    modules = [each for name, each in list(sys.modules.items()) if not name.startswith("caromlab")]
    loaded = (str(getattr(module, "__dict__", {}).get("__file__")) for module in modules)
    # Which code Python and Numba read depends on what they compiled in earlier runs.
    data = (f for f in list(_read) if not f.endswith(_CODE))
    files = {*loaded, *data}
    return sorted(f for f in files if f.startswith(folders) and not f.startswith(installed))
