"""What a closed-loop hook did."""

from caromlab.streaming.messages.base import Message


class HookStep(Message, kw_only=True):
    """What a hook did to one frame. `t` is the flip that showed it."""

    topic = "hook_step"

    trial: int
    """As in `scene`."""
    name: str
    """The hook's name."""
    time_s: float = 0.0
    """The frame's time from the onset."""
    values: dict[str, str | float | bool] = {}
    """What it logged."""
    ended: bool = False
    """Whether it ended the trial."""
