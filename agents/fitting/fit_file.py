"""The file that `caromlab fit` writes, and that stands for an agent wherever one is named."""

import os

import msgspec

from caromlab.agents.loading.fit_format import FitFile, is_fit_file
from caromlab.envs.errors import InputError
from caromlab.envs.files.outputs import Permission, check_outputs, writing_file


def save_fit(fit: FitFile, path: str | os.PathLike[str], overwrite: Permission = False) -> None:
    """Write a fit file."""
    if fit.agent.startswith("<"):
        raise InputError(
            f"{path}: a fit file names its agent's code, and {fit.agent} cannot be imported; move "
            "it into a module, or keep fit.params and give them as its settings"
        )
    check_fit_path(path, overwrite)
    with writing_file(path, overwrite) as draft:
        draft.write_bytes(msgspec.json.format(msgspec.json.encode(fit)) + b"\n")


def check_fit_path(path: str | os.PathLike[str], overwrite: Permission = False) -> None:
    """Say, before any work is spent, why a fit could not be saved here."""
    if not is_fit_file(os.fspath(path)):
        raise InputError(f"{path}: a fit file's name ends in .json")
    check_outputs([path], overwrite)
