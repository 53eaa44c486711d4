"""Read and write rig files."""

import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

import msgspec
from msgspec import inspect

from caromlab.agents.loading.fit_format import is_fit_file
from caromlab.envs.errors import InputError
from caromlab.envs.files.documents import check_version
from caromlab.envs.files.outputs import Permission, writing_file
from caromlab.envs.files.text import decode_text
from caromlab.envs.plugins import suggest
from caromlab.envs.task import get_task
from caromlab.services.rig.procedure import get_procedure
from caromlab.services.rig.settings import FORMAT_VERSION, Rig
from caromlab.streaming.geometry import Screen

MAX_FILE_BYTES = 2**20
_TOO_DEEP = "nested too deeply to be a rig file"
# tomllib's time and memory grow with the square of the parts in a dotted key.
_DEEP_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){32}""")
_PATH_HINT = "; write a Windows path in single quotes, or with /"


def make_rig(task: str, /, **tables: Any) -> Rig:
    """The paper's procedure for a task, with some of its tables' values changed."""
    _check_names(tables, inspect.type_info(Rig), "")
    document = _overlay(get_procedure(task).default_rig(), tables) | {"task": task}
    try:
        return msgspec.convert(document, Rig)
    except msgspec.ValidationError as error:
        raise InputError(str(error).replace("`$.", "`")) from None


def load_rig(path: str | os.PathLike[str]) -> Rig:
    """Read a rig file. Paths in it count from its own folder."""
    file = Path(path)
    try:
        document = _read_toml(file)
        if "version" not in document:
            raise InputError(f"it needs version = {FORMAT_VERSION}, above the first table")
        check_version(document["version"], "rig", FORMAT_VERSION)
        _check_names(document, inspect.type_info(Rig), "")
        if not isinstance(task := document.pop("task", None), str):
            raise InputError('it needs a task, as in task = "plinko", above the first table')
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
    with writing_file(path, overwrite) as draft:
        draft.write_text(text, encoding="utf-8")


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


def _check_names(value: Any, kind: inspect.Type, where: str) -> None:
    """Name the nearest valid key or word, which msgspec's own messages do not."""
    if isinstance(kind, inspect.StructType) and isinstance(value, Mapping):
        fields = {field.name: field.type for field in kind.fields}
        for key, inner in value.items():
            if key not in fields:
                raise InputError(
                    f"unknown key {(where + key)[:80]!r}; {_nearest_key(key, where, fields)}"
                )
            _check_names(inner, fields[key], f"{where}{key}.")
    elif isinstance(kind, inspect.VarTupleType) and isinstance(value, list):
        for item in value:
            _check_names(item, kind.item_type, where)
    elif isinstance(kind, inspect.LiteralType) and value not in kind.values:
        words = [str(word) for word in kind.values]
        hint = "leave the quotes out" if value in words else suggest(str(value), words)
        raise InputError(f"{where[:-1]} cannot be {value!r:.80}; {hint}")


def _nearest_key(key: str, where: str, fields: Mapping[str, Any]) -> str:
    homes = [home for home, name in _all_keys(inspect.type_info(Rig), "") if name == key]
    if homes and not suggest(key, fields).startswith("did"):
        return f"it belongs in [{homes[0][:-1]}]" if homes[0] else "it belongs above the tables"
    return suggest(key, fields).replace("mean '", f"mean '{where}")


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
        tracker=anchored(rig.tracker, "file"),
        hub=anchored(rig.hub, "key"),
        output=msgspec.structs.replace(rig.output, folder=anchor(rig.output.folder or ".")),
        models=tuple(anchored(m, "agent") if is_fit_file(m.agent) else m for m in rig.models),
    )
