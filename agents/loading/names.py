"""Tell an agent's kind from its name alone, without importing any physics."""

from pathlib import PurePath

LANGUAGE_MODELS = {"inspect": "state", "inspect-vision": "vision"}
"""The prefixes of language models' names, each with the observation that the model gets."""


def is_language_model(name: object) -> bool:
    """Whether the name is that of a model to ask through Inspect AI."""
    return isinstance(name, str) and ":" in name and name.partition(":")[0] in LANGUAGE_MODELS


def is_address(name: object) -> bool:
    """Whether the name is that of a process that answers over ZeroMQ."""
    return isinstance(name, str) and "://" in name


def agent_label(name: str) -> str:
    """A short name to show: a fit file loses its folder, and an address its scheme."""
    if is_address(name):
        return name.partition("://")[2]
    return PurePath(name).stem if name.lower().endswith(".json") else name


def agent_files(*names: str | None) -> list[str]:
    """The files that agents may be read from: a fit file, or a module in the current folder."""
    modules = (name.partition(":")[0].removesuffix(".py") for name in names if name)
    return [*filter(None, names), *(module.replace(".", "/") + ".py" for module in modules)]
