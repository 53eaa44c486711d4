"""The fit file, which stands for an agent wherever one is named."""

import os
import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec

from caromlab.envs.errors import InputError
from caromlab.envs.files.documents import check_version, read_document
from caromlab.envs.task import get_task

FORMAT = "caromlab-fit"
FORMAT_VERSION = 2


class FitFile(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """An agent with its parameters. The fields after `params` only record how they were found."""

    format: str = FORMAT
    version: int = FORMAT_VERSION
    task: str
    agent: str
    params: dict[str, Any]
    fitted: tuple[str, ...] = ()
    procedure: str = ""
    data: str = ""
    people: tuple[str, ...] = ()
    simulated: bool | None = None
    """Whether models stood in for the people. None is unknown, as in every version 1 file."""
    notes: tuple[str, ...] = ()
    """What was said of the data on loading, such as that their gaze is simulated."""
    seed: int = 0
    scores: dict[str, float | None] = {}
    cross_validated: dict[str, float | None] = {}
    versions: dict[str, str] = {}


def is_fit_file(name: str) -> bool:
    """Whether an agent's name is the path of a fit file."""
    return name.lower().endswith(".json")


def load_fit(path: str | os.PathLike[str]) -> FitFile:
    """Read and validate a fit file."""
    try:
        if not Path(path).is_file():
            raise InputError("no such fit file")
        document = read_document(Path(path), "fit")
        if document.get("format") != FORMAT:
            raise InputError(f"not a fit file: it lacks 'format': '{FORMAT}'")
        check_version(document.get("version"), "fit", FORMAT_VERSION)
        fit = msgspec.convert(document, FitFile)
        get_task(fit.task)
        if is_fit_file(fit.agent):
            raise InputError("'agent' must name an agent, not another fit file")
    except (InputError, msgspec.ValidationError) as error:
        raise InputError(f"{path}: {error}") from None
    return _upgraded(fit) if fit.version == 1 else fit


_PACKAGES = ("caromlab", "gymnasium", "numba", "numpy")


def versions() -> dict[str, str]:
    """Those of Python and of the packages whose code shapes a result."""
    return {"python": platform.python_version()} | {name: version(name) for name in _PACKAGES}


def _upgraded(fit: FitFile) -> FitFile:
    """Version 1 had the name `accuracy` for the score `p_correct`."""
    scores, cross_validated = (
        {"p_correct" if name == "accuracy" else name: value for name, value in each.items()}
        for each in (fit.scores, fit.cross_validated)
    )
    return msgspec.structs.replace(fit, version=2, scores=scores, cross_validated=cross_validated)
