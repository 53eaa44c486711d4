"""How one trial is to be run."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from caromlab.services.hooks.finding import Hook
from caromlab.streaming.messages.task import Label


class TrialSetup(NamedTuple):
    """Set `Presenter.setup` to one of these before a trial is prepared."""

    condition: str = ""
    time_limit_s: float = math.inf
    """From the onset."""
    hook: Hook | None = None
    block: str = ""
    labels: Mapping[str, Label] = {}
    """The block and the labels are for the hook to read."""
