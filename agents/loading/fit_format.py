"""Read fit files. A fit file's path can be given wherever an agent's name can."""

import math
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
FORMAT_VERSION = 3

Intervals = dict[str, tuple[float, float]]
"""The two ends of each parameter's 95% interval."""


class Criteria(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """How well a model fits, for the number of parameters that it took."""

    log_likelihood: float
    parameters: int
    trials: int
    aic: float
    bic: float

    @classmethod
    def of(cls, log_likelihood: float, parameters: int, trials: int) -> "Criteria":
        aic, bic = (cost * parameters - 2 * log_likelihood for cost in (2, math.log(trials)))
        counts = {"parameters": parameters, "trials": trials}
        return cls(log_likelihood=log_likelihood, **counts, aic=aic, bic=bic)


class PersonFit(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """One person's fitted values, and how well those and the shared values fit that person."""

    params: dict[str, float]
    intervals: Intervals
    trials: int
    log_likelihood: float
    pooled_log_likelihood: float


class PopulationFit(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Each person's fitted values, and the normal population that they come from."""

    people: dict[str, PersonFit]
    mean: dict[str, float]
    intervals: Intervals
    """The 95% interval of each population mean."""
    sd: dict[str, float]
    """The SD between people, as a share of the parameter's range on its search scale."""
    spans: Intervals
    """The range that holds 95% of people's values."""
    reliability: dict[str, float]
    """The share of the variance between people that their own trials reveal."""
    unidentified: tuple[str, ...]
    """The parameters in which the data cannot tell one person from another."""
    likelihood: Criteria
    """The marginal likelihood, in which each person's values are integrated out."""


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
    """The notes that came with the data, such as that their gaze is simulated."""
    seed: int = 0
    scores: dict[str, float | None] = {}
    cross_validated: dict[str, float | None] = {}
    loss: str = "default"
    likelihood: Criteria | None = None
    intervals: Intervals = {}
    score_intervals: Intervals = {}
    cross_validated_intervals: Intervals = {}
    unidentified: tuple[str, ...] = ()
    """The parameters whose interval, before clipping, is wider than half of their range."""
    each_person: PopulationFit | None = None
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
    return msgspec.structs.replace(
        _renamed(fit) if fit.version == 1 else fit, version=FORMAT_VERSION
    )


_PACKAGES = ("caromlab", "gymnasium", "numba", "numpy")


def versions() -> dict[str, str]:
    """Return the versions of Python and of the packages that can change a result."""
    return {"python": platform.python_version()} | {name: version(name) for name in _PACKAGES}


def versions_text() -> str:
    """Return the `versions` as one line for a page."""
    return ", ".join(f"{name} {number}" for name, number in versions().items())


def _renamed(fit: FitFile) -> FitFile:
    """Version 1 had the name `accuracy` for the score `p_correct`."""
    scores, cross_validated = (
        {"p_correct" if name == "accuracy" else name: value for name, value in each.items()}
        for each in (fit.scores, fit.cross_validated)
    )
    return msgspec.structs.replace(fit, scores=scores, cross_validated=cross_validated)
