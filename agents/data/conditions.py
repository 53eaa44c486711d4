"""Which conditions of presentation a data set holds. They are pooled only when that is asked."""

import re
from collections.abc import Iterable, Sequence

from caromlab.agents.data.dataset import DEFAULT_CONDITION, Dataset, listing
from caromlab.envs.errors import InputError
from caromlab.envs.plinko.world import CONDITIONS

_VISION, *_WITH_SOUND = CONDITIONS


def condition_name(written: str) -> str:
    """A condition keeps the name that it was given. Only the default has two."""
    return DEFAULT_CONDITION if written.casefold() == _VISION else written


def choose_conditions(source: str, found: Iterable[str], asked: Sequence[str]) -> tuple[str, ...]:
    """The conditions that were asked for, or else the only one, or else the default."""
    present = tuple(dict.fromkeys(map(condition_name, found)))
    wanted = tuple(dict.fromkeys(map(condition_name, asked)))
    if absent := [name for name in wanted if name not in present]:
        raise InputError(f"{source} has no condition {named(absent)}; it has {named(present)}")
    if wanted or len(present) == 1:
        return wanted or present
    if DEFAULT_CONDITION in present:
        return (DEFAULT_CONDITION,)
    raise InputError(
        f"{source} has the conditions {named(present)}; choose one with --condition, "
        "or repeat that option to pool several"
    )


def ready_for_models(data: Dataset, asked: Sequence[str]) -> Dataset:
    """Models are shown the default condition, so refuse people who may have been shown another."""
    others = [name for name in data.conditions if name != DEFAULT_CONDITION]
    if not others:
        return data
    if heard := [name for name in others if re.sub(r"[\W_]+", "-", name.lower()) in _WITH_SOUND]:
        raise InputError(
            f"{data.name}: models are scored without sound, so not on the condition {named(heard)}"
        )
    if not asked:
        raise InputError(
            f"{data.name}: its condition is {named(others)}, and models are shown only the scene "
            "files; if those hold all that people were shown, name it with --condition"
        )
    return data.noting(f"Conditions analysed, as asked: {named(data.conditions)}.")


def named(conditions: Sequence[str]) -> str:
    """Conditions for a one-line message."""
    return listing([repr(name[:60]) if name else "the default" for name in conditions])
