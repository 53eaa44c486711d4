"""Generate stimuli, also as matched sets: the same layouts, with only some settings changed."""

import hashlib
import itertools
import math
from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from caromlab.envs.checks import as_list, check_whole, plain
from caromlab.envs.errors import InputError
from caromlab.envs.labels import Labels, LabelValue, check_labels, label_text
from caromlab.envs.splits import MAX_SCENES
from caromlab.envs.task import Task, get_task

LAYOUT = "layout"
"""The label that the versions of one layout share."""


def generate_scenes(
    task: str,
    n: int | None = None,
    seed: int | None = None,
    *,
    vary: Mapping[str, Any] | None = None,
    labels: Mapping[str, LabelValue] | None = None,
    options: Mapping[str, Any] | None = None,
) -> list[Any]:
    """Generate scenes, as `caromlab generate` does.

    Options, labels and varied settings all change the scenes' names. Sets that were made in
    different ways can therefore share a folder or a study.

    Parameters
    ----------
    task
        The name of an installed task.
    n
        The number of layouts. Without it, you get the task's default stimuli.
    seed
        The same seed gives the same scenes. The default is 0.
    vary
        A list of values for each setting that should vary, from the task's `variations`. Each
        layout is made once for every combination, and is labelled with `layout` and its settings.
    labels
        Labels for all of the scenes.
    options
        Options for the task's generator.

    Returns
    -------
    list
        The scenes, with the versions of a layout next to each other.

    Examples
    --------
    >>> slow, fast = cl.generate_scenes("bumper", 1, vary={"speed": [1, 2]})
    >>> fast.name, fast.labels
    ('table_0_1_speed-2', {'layout': 'table_0_1', 'speed': 2.0})
    """
    chosen, labels, options = get_task(task), check_labels(labels or {}), plain(options or {})
    if n is None and (options or seed is not None):
        raise InputError("--seed and --set need --n: the default stimuli are one fixed set")
    if clash := options.keys() & {"n", "seed", "first"}:
        raise InputError(f"{clash.pop()!r} is not a generator option; see --help")
    versions = _combinations(chosen, vary or {})
    if clash := labels.keys() & ({LAYOUT, *vary} if vary else set()):
        raise InputError(f"the label {clash.pop()!r} is one that the matched set gets by itself")
    if n is None:
        layouts, options = chosen.default_scenes(), {}
    else:
        for key in vary or ():
            options = {**chosen.variations[key].options, **options}
        layouts = chosen.generate(n, seed or 0, 0, **options)
    check_whole("the number of scenes", len(layouts) * len(versions), 1, MAX_SCENES)
    tag = _tag(options, labels)
    named = [replace(scene, name=scene.name + tag).with_labels(labels) for scene in layouts]
    return [_version(chosen, scene, each) for scene in named for each in versions]


def _combinations(task: Task[Any], vary: Mapping[str, Any]) -> list[Labels]:
    levels = {
        key: [task.check_variations({key: value})[key] for value in as_list(values)]
        for key, values in sorted(vary.items())
    }
    for key, values in levels.items():
        if not 0 < len(values) == len(set(values)):
            raise InputError(f"give one or more values of {key} to vary, and each only once")
    check_whole("the number of versions", math.prod(map(len, levels.values())), 1, MAX_SCENES)
    return [dict(zip(levels, row, strict=True)) for row in itertools.product(*levels.values())]


def _tag(options: Mapping[str, Any], labels: Labels) -> str:
    """The end of a name, which stands for the options and labels. It is empty without any."""
    texts = [sorted((key, label_text(it[key])) for key in it) for it in (options, labels)]
    digest = hashlib.blake2b(ascii(texts).encode(), digest_size=3).hexdigest()
    return f"_{digest}" if options or labels else ""


def _version(task: Task[Any], scene: Any, settings: Labels) -> Any:
    if not settings:
        return scene
    name = "_".join([scene.name, *(f"{k}-{label_text(v)}" for k, v in settings.items())])
    return replace(task.vary(scene.with_labels({LAYOUT: scene.name}), **settings), name=name)
