"""Find the installed trackers."""

import contextlib
from collections.abc import Iterator

from msgspec import inspect

from caromlab.envs.errors import InputError
from caromlab.envs.plugins import load_plugin, plugins, suggest
from caromlab.streaming.gaze.settings import TrackerSettings

GROUP = "caromlab.trackers"
DEFAULT_KIND = "none"


def tracker_class(kind: object) -> type[TrackerSettings]:
    if not isinstance(kind, str) or kind not in plugins(GROUP):
        hint = suggest(str(kind), plugins(GROUP))
        raise InputError(f"tracker.kind cannot be {kind!r:.80}; {hint}")
    found = load_plugin(GROUP, kind, object)
    if not (isinstance(found, type) and issubclass(found, TrackerSettings)):
        raise InputError(f"the plug-in {kind} is not a subclass of TrackerSettings")
    try:
        inspect.type_info(found)
    except (NameError, TypeError) as error:
        raise InputError(f"the plug-in {kind} has a setting of no valid type: {error}") from None
    return found


def installed_trackers() -> Iterator[tuple[str, type[TrackerSettings]]]:
    """Yield each tracker that can be imported, with its name.

    The built-in ones come first. A tracker is imported only when it is reached.
    """
    for kind in plugins(GROUP):
        with contextlib.suppress(InputError):
            yield kind, tracker_class(kind)
