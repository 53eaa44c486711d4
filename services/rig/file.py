"""Read and write rig files."""

import os
import secrets
from collections.abc import Iterator, Mapping
from importlib.resources import files
from inspect import cleandoc
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import inspect
from msgspec.structs import FieldInfo, fields

from caromlab.agents.loading.fit_format import is_fit_file
from caromlab.envs.errors import InputError, naming
from caromlab.envs.files.outputs import Permission, writing_file
from caromlab.envs.task import get_task
from caromlab.services.rig.procedure import get_procedure
from caromlab.services.rig.settings import FORMAT_VERSION, Rig
from caromlab.services.rig.tables import (
    anchored_paths,
    check_names,
    convert_table,
    parse_toml,
    read_text,
    task_name,
    unknown_key,
)
from caromlab.services.rig.trackers import DEFAULT_KIND, installed_trackers, tracker_class
from caromlab.streaming.gaze.settings import TrackerSettings
from caromlab.streaming.geometry import Screen

T = TypeVar("T")


def make_rig(task: str, /, **tables: Any) -> Rig:
    """Make a rig that follows the task's paper. Each keyword changes values in one table."""
    return convert_rig(_overlay(get_procedure(task).default_rig(), tables) | {"task": task})


def convert_rig(tables: Mapping[str, Any]) -> Rig:
    """Check a whole rig that is given as plain values, as a recording stores it."""
    tracker = tracker_settings(tables.get("tracker", {}))
    rig = _convert({**tables, "tracker": {"kind": tracker.kind}}, Rig, "")
    if rig.protocol.fixation == "drift-check" and tracker.gives_gaze and not tracker.calibrates:
        raise InputError(f'the tracker {tracker.kind} has no "drift-check"; use "gaze"')
    return msgspec.structs.replace(rig, tracker=tracker)


def tracker_settings(table: Any) -> TrackerSettings:
    """Check a `[tracker]` table against the settings class of its kind."""
    table = {"kind": DEFAULT_KIND} | _convert(table, dict[str, Any], "tracker.")
    settings = tracker_class(table["kind"])
    for key in [key for key in table if key not in settings.__struct_fields__]:
        _check_unused(key, table.pop(key), table["kind"])
    return _convert(table, settings, "tracker.")


def load_rig(path: str | os.PathLike[str]) -> Rig:
    """Read and check a rig file, which describes a lab's screen, keys, tracker and models.

    Parameters
    ----------
    path
        The TOML file. Relative paths inside it start from the file's own folder.

    Returns
    -------
    Rig
        The settings, which cannot be changed. Each table of the file is an attribute.

    Raises
    ------
    InputError
        If the file has an unknown key or a value that cannot work.

    Examples
    --------
    >>> from caromlab.services.rig.file import write_rig
    >>> write_rig("plinko", "lab.toml")
    >>> rig = cl.load_rig("lab.toml")
    >>> rig.screen.width_px, rig.tracker.kind
    (1920, 'none')
    """
    file = Path(path)
    with naming(file):
        document = parse_toml(read_text(file, "rig"), "rig", FORMAT_VERSION)
        if "blocks" in document and "screen" not in document:
            raise InputError("this is a study file; give a rig file here, and the study as --study")
        check_names(document | {"tracker": {}}, inspect.type_info(Rig), "", _tables)
        task = task_name(document)
        del document["task"]
        rig = make_rig(task, **{"models": []} | document)
        # A guessed screen would give wrong degrees without any warning.
        if missing := [k for k in Screen.__struct_fields__ if k not in document.get("screen", ())]:
            raise InputError(f"[screen] lacks {', '.join(missing)}")
        return _anchored(rig, file.absolute().parent)


def write_rig(task: str, path: str | os.PathLike[str], overwrite: Permission = False) -> None:
    """Write a commented rig file with the paper's procedure."""
    import jinja2

    environment = jinja2.Environment(
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
        finalize=_as_toml,
    )
    template = environment.from_string((files(__package__) / "template.toml").read_text("utf-8"))
    tables = msgspec.structs.asdict(make_rig(task))
    text = template.render(tables, about=get_task(task), secret=secrets.token_hex(16))
    text = text.replace("[tracker]\n", "\n".join(["[tracker]", *_tracker_lines(task), ""]))
    with writing_file(path, overwrite) as draft:
        draft.write_text(text, encoding="utf-8")


def _tracker_lines(task: str) -> Iterator[str]:
    """Yield the lines of `[tracker]`: the task's own values, then each tracker's other keys."""
    trackers = dict(installed_trackers())
    given = {"kind": DEFAULT_KIND, **get_procedure(task).default_rig().get("tracker", {})}
    yield f"# The source of gaze, which is one of these:\n# {_as_toml(list(trackers))}"
    yield from (f"{key} = {_as_toml(value)}" for key, value in given.items())
    for settings in trackers.values():
        for line in cleandoc(settings.rig_lines).strip().splitlines():
            key = line.partition("=")[0].strip()
            if key not in given:
                yield line
            if not line.startswith("#"):
                given[key] = None  # TOML allows a key only once.


def _as_toml(value: Any) -> str:
    return msgspec.json.format(msgspec.json.encode(value), indent=0).decode()


def _convert(value: Any, kind: type[T], where: str) -> T:
    return convert_table(value, kind, where, _tables)


def _tables() -> list[tuple[type, str]]:
    return [(Rig, ""), *((settings, "tracker.") for _, settings in installed_trackers())]


def _check_unused(key: str, value: Any, kind: str) -> None:
    """Check a key that this kind of tracker lacks.

    People switch `kind` to rehearse, so a valid setting of another tracker is ignored.
    """
    errors = []
    for _, settings, field in _trackers_with(key):
        try:
            converted = _convert(value, field.type, f"tracker.{key}.")
        except InputError as error:
            errors.append(error)
            continue
        if key in settings.exclusive_keys and converted != field.default:
            kinds = " and ".join(name for name, _, _ in _trackers_with(key))
            raise InputError(f"`{key}` is for {kinds}, not {kind} - at `tracker.{key}`")
        return
    raise errors[0] if errors else unknown_key(key, "tracker.", _tracker_keys(), _tables)


def _trackers_with(key: str) -> Iterator[tuple[str, type[TrackerSettings], FieldInfo]]:
    for kind, settings in installed_trackers():
        yield from ((kind, settings, field) for field in fields(settings) if field.name == key)


def _tracker_keys() -> list[str]:
    keys = (key for _, settings in installed_trackers() for key in settings.__struct_fields__)
    return list(dict.fromkeys(keys))


def _overlay(under: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    merged = {**under, **over}
    for key, value in over.items():
        if isinstance(value, Mapping) and isinstance(under.get(key), Mapping):
            merged[key] = _overlay(under[key], value)
    return merged


def _anchored(rig: Rig, folder: Path) -> Rig:
    def anchor(paths: Any) -> Any:
        return anchored_paths(paths, folder)

    def anchored(table: Any, *keys: str) -> Any:
        return msgspec.structs.replace(table, **{key: anchor(getattr(table, key)) for key in keys})

    return msgspec.structs.replace(
        rig,
        stimuli=anchored(rig.stimuli, "scenes", "practice"),
        window=anchored(rig.window, "font"),
        tracker=anchored(rig.tracker, *rig.tracker.path_keys),
        hub=anchored(rig.hub, "key"),
        output=msgspec.structs.replace(rig.output, folder=anchor(rig.output.folder or ".")),
        models=tuple(anchored(m, "agent") if is_fit_file(m.agent) else m for m in rig.models),
    )
