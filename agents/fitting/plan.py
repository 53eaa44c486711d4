"""Optional attributes with which an agent speeds up its fit, or changes the fit's loss."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, runtime_checkable

from caromlab.agents.agent import Output
from caromlab.envs.arrays import Floats
from caromlab.envs.task import Episode


@dataclass(frozen=True)
class Plan:
    """An agent class's attribute `fitting`. Nested parameters have dotted names.

    `decide(params, gather([simulate(params, episode, seed) for episode in episodes]))` must give
    what the agent itself gives. One simulation then serves every policy and every fold.
    """

    simulate: Callable[[Any, Episode, int], Any]
    """The costly stage. It reads no parameter in `policy`, and runs in several threads at once."""
    decide: Callable[[Any, Any], Output]
    """The cheap stage, called thousands of times. It leaves the simulation as it found it."""
    gather: Callable[[list[Any]], Any] = list
    """Joins the episodes' simulations into what `decide` takes."""
    policy: tuple[str, ...] = ()
    """The parameters that only `decide` reads."""
    held: tuple[str, ...] = ()
    """`Free` parameters that keep their published values unless the noise is fitted too."""
    draft: Mapping[str, Any] = field(default_factory=dict)
    """Cheaper settings, such as fewer paths, used only while costly parameters are searched."""
    grid: Mapping[str, Sequence[float]] = field(default_factory=dict)
    """The paper's grid, which then replaces the search over these parameters."""
    sweep: Callable[[Any, Sequence[float], Any, bool], Sequence[Output]] | None = None
    """`sweep(params, values, simulation, traces)`: one run serves the grid's whole last axis."""
    residuals: Callable[[Any, Output], Floats] | None = None
    """`residuals(data, output)`, whose sum of squares replaces the task's usual loss."""
    mechanisms: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """Each named mechanism, with the settings that switch it off."""
    one_sided: bool = False
    """Whether later slopes of the costly parameters take one step each, and not one each way."""


def has_plan(source: Any) -> bool:
    """Whether an agent has a plan. An inherited plan is void once a method is overridden."""
    methods: set[str] = set()
    for kind in (source if isinstance(source, type) else type(source)).__mro__:
        if "fitting" in vars(kind):
            return not any(hasattr(kind, name) for name in methods)
        methods |= {name for name, value in vars(kind).items() if inspect.isroutine(value)}
    return False


@runtime_checkable
class PredictsTrials(Protocol):
    """An agent class that is judged on each person's own trials, not on the shares of all."""

    def residuals_on(self, data: Any, params: Any) -> Callable[[Any], Floats]:
        """A class method. Its result maps parameters to the root of each trial's log loss."""
