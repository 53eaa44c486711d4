"""Read and write rig files."""

import os
import re
import tomllib
from collections.abc import Collection, Iterator, Mapping
from importlib.resources import files
from inspect import cleandoc
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import inspect
from msgspec.structs import FieldInfo, fields

from caromlab.agents.loading.fit_format import is_fit_file
from caromlab.envs.errors import InputError
from caromlab.envs.files.documents import check_version
from caromlab.envs.files.outputs import Permission, writing_file
from caromlab.envs.files.text import decode_text
from caromlab.envs.plugins import suggest
from caromlab.envs.task import get_task, task_names
from caromlab.services.rig.procedure import get_procedure
from caromlab.services.rig.settings import FORMAT_VERSION, Rig
from caromlab.services.rig.trackers import DEFAULT_KIND, installed_trackers, tracker_class
from caromlab.streaming.gaze.settings import TrackerSettings
from caromlab.streaming.geometry import Screen

T = TypeVar("T")

MAX_FILE_BYTES = 2**20
_TOO_DEEP = "nested too deeply to be a rig file"
# tomllib's time and memory grow with the square of the parts in a dotted key.
_DEEP_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){32}""")
_PATH_HINT = "; write a Windows path in single quotes, or with /"


def make_rig(task: str, /, **tables: Any) -> Rig:
    """The paper's procedure for a task, with some of its tables' values changed."""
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
    """Read and check a rig file.

    Parameters
    ----------
    path : str or path
        The TOML file. Paths in it count from its own folder.

    Returns
    -------
    Rig
        Frozen settings, with an attribute for each table of the file.

    Examples
    --------
    >>> from caromlab.services.rig.file import write_rig
    >>> write_rig("plinko", "lab.toml")
    >>> rig = cl.load_rig("lab.toml")
    >>> rig.screen.width_px, rig.tracker.kind
    (1920, 'none')
    """
    file = Path(path)
    try:
        document = _read_toml(file)
        if "version" not in document:
            raise InputError(f"it needs version = {FORMAT_VERSION}, above the first table")
        check_version(document["version"], "rig", FORMAT_VERSION)
        _check_names(document | {"tracker": {}}, inspect.type_info(Rig), "")
        if not isinstance(task := document.pop("task", None), str):
            raise InputError(
                f'it needs a task, as in task = "{task_names()[0]}", above the first table'
            )
        rig = make_rig(task, **{"models": []} | document)
        # A guessed screen would give wrong degrees without a word.
        if missing := [k for k in Screen.__struct_fields__ if k not in document.get("screen", ())]:
            raise InputError(f"[screen] lacks {', '.join(missing)}")
        return _anchored(rig, file.absolute().parent)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None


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
    text = template.render(msgspec.structs.asdict(make_rig(task)), about=get_task(task))
    text = text.replace("[tracker]\n", "\n".join(["[tracker]", *_tracker_lines(task), ""]))
    with writing_file(path, overwrite) as draft:
        draft.write_text(text, encoding="utf-8")


def _tracker_lines(task: str) -> Iterator[str]:
    """The values that the task's procedure gives, and then each tracker's lines for other keys."""
    trackers = dict(installed_trackers())
    given = {"kind": DEFAULT_KIND, **get_procedure(task).default_rig().get("tracker", {})}
    yield f"# One of {_as_toml(list(trackers))}."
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


def _read_toml(file: Path) -> dict[str, Any]:
    with file.open("rb") as opened:
        content = opened.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise InputError("larger than the 1 MiB that a rig file may have")
    text = decode_text(content)
    if _DEEP_KEY.search(text):
        raise InputError(_TOO_DEEP)
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise InputError(_TOO_DEEP) from None
    except ValueError as error:
        found = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(found[1]) - 1][:80] if found else ""
        # Shown with escapes, since the cause is often a curly quote or a no-break space.
        shown = f": {line!a}" if line else ""
        raise InputError(f"not valid TOML: {error}{shown}" + _PATH_HINT * ("\\" in line)) from None


def _convert(value: Any, kind: type[T], where: str) -> T:
    """`where` is the value's place in the rig, such as "tracker.", for an error to name."""
    _check_names(value, inspect.type_info(kind), where)
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        cause, _, inner = str(error).partition(" - at `$")
        place = (where + inner.strip(".`")).strip(".")
        raise InputError(f"{cause} - at `{place}`" if place else cause) from None


def _check_unused(key: str, value: Any, kind: str) -> None:
    """People switch `kind` to rehearse, so a valid setting of another tracker is passed over."""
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
    raise errors[0] if errors else _unknown_key(key, "tracker.", _tracker_keys())


def _trackers_with(key: str) -> Iterator[tuple[str, type[TrackerSettings], FieldInfo]]:
    for kind, settings in installed_trackers():
        yield from ((kind, settings, field) for field in fields(settings) if field.name == key)


def _tracker_keys() -> list[str]:
    keys = (key for _, settings in installed_trackers() for key in settings.__struct_fields__)
    return list(dict.fromkeys(keys))


def _check_names(value: Any, kind: inspect.Type, where: str) -> None:
    """Name the nearest valid key or word, which msgspec's own messages do not."""
    if isinstance(kind, inspect.StructType) and isinstance(value, Mapping):
        types = {field.name: field.type for field in kind.fields}
        for key, inner in value.items():
            if key not in types:
                raise _unknown_key(key, where, types)
            _check_names(inner, types[key], f"{where}{key}.")
    elif isinstance(kind, inspect.VarTupleType) and isinstance(value, list):
        for item in value:
            _check_names(item, kind.item_type, where)
    elif isinstance(kind, inspect.LiteralType) and value not in kind.values:
        words = [str(word) for word in kind.values]
        hint = "leave the quotes out" if value in words else suggest(str(value), words)
        raise InputError(f"{where[:-1]} cannot be {value!r:.80}; {hint}")


def _unknown_key(key: str, where: str, known: Collection[str]) -> InputError:
    hint = suggest(key, known).replace("mean '", f"mean '{where}")
    tables = [(Rig, ""), *((settings, "tracker.") for _, settings in installed_trackers())]
    keys = (found for kind, at in tables for found in _all_keys(inspect.type_info(kind), at))
    if not hint.startswith("did") and (homes := [home for home, name in keys if name == key]):
        hint = f"it belongs in [{homes[0][:-1]}]" if homes[0] else "it belongs above the tables"
    return InputError(f"unknown key {(where + key)[:80]!r}; {hint}")


def _all_keys(kind: inspect.Type, where: str) -> Iterator[tuple[str, str]]:
    for field in kind.fields if isinstance(kind, inspect.StructType) else ():
        yield where, field.name
        yield from _all_keys(field.type, f"{where}{field.name}.")


def _overlay(under: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    merged = {**under, **over}
    for key, value in over.items():
        if isinstance(value, Mapping) and isinstance(under.get(key), Mapping):
            merged[key] = _overlay(under[key], value)
    return merged


def _anchored(rig: Rig, folder: Path) -> Rig:
    def anchor(paths: Any) -> Any:
        if isinstance(paths, str):
            if re.search(r"[\x00-\x1f]", paths):  # TOML has read a backslash as an escape.
                raise InputError(f"the path {paths!r} holds a control character{_PATH_HINT}")
            return paths and str(folder / Path(paths).expanduser())
        return paths and tuple(map(anchor, paths))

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
