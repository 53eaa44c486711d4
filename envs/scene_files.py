"""Find, read and write scene files, for every task."""

import json
import logging
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from caromlab.envs.checks import as_list
from caromlab.envs.errors import InputError, listing, naming
from caromlab.envs.files.documents import MAX_FILE_BYTES, check_version, read_document
from caromlab.envs.files.outputs import Permission, check_outputs, writing_folder
from caromlab.envs.labels import check_labels
from caromlab.envs.task import Document, S, Task, get_task, task_of, tasks

FORMAT = "caromlab-scene"
FORMAT_VERSION = 1

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

_NAMED_BY_FOLDER = "simulation_data.json"


class _Header(msgspec.Struct):
    format: str
    version: int
    task: str


def load_scenes(paths: Paths, task: Task[Any] | None = None) -> tuple[Task[Any], list[Any]]:
    """Read scenes from files or folders, in caromlab's format or a published one.

    All scenes must belong to one task. JSON files in a folder that are not scenes are skipped with
    a warning.

    Parameters
    ----------
    paths
        A file, a folder, or a list of them. A folder's subfolders are read too.
    task
        The task that the scenes must belong to. The default is the task of the first scene.

    Returns
    -------
    tuple
        The task, and a list of the scenes. Each scene is named after its file.

    Raises
    ------
    InputError
        If a scene file is broken, or two scenes have the same name.

    Examples
    --------
    >>> plinko = cl.get_task("plinko")
    >>> _ = cl.save_scenes(plinko, plinko.generate(2, seed=0), "worlds")
    >>> task, scenes = cl.load_scenes("worlds")
    >>> task.name, [scene.name for scene in scenes]
    ('plinko', ['world-0-1', 'world-0-2'])
    """
    scenes = []
    files: dict[str, Path] = {}
    for file, document in _scene_documents(paths):
        name = file.absolute().parent.name if file.name.lower() == _NAMED_BY_FOLDER else file.stem
        if name in files:
            raise InputError(f"{file}: the scene name {name!r} is also that of {files[name]}")
        files[name] = file
        with naming(file):
            task, scene = decode_scene(document, name, task)
        scenes.append(scene)
    if task is None or not scenes:
        raise InputError("no scene files were given")
    return task, scenes


def resolve_scenes(given: Any) -> tuple[Task[Any], list[Any]]:
    """As `load_scenes`, but scene objects are taken too."""
    scenes = as_list(given)
    if all(isinstance(each, str | os.PathLike) for each in scenes):
        return load_scenes(scenes)
    if len(found := {task_of(scene) for scene in scenes}) > 1:
        raise InputError(f"give scenes of one task, not of {sorted(task.name for task in found)}")
    return found.pop(), scenes


def save_scenes(
    task: Task[S],
    scenes: Iterable[S],
    folder: str | os.PathLike[str],
    overwrite: Permission = False,
) -> list[Path]:
    """Write each scene to a JSON file. If one cannot be written, no file is written.

    Parameters
    ----------
    task
        The task that the scenes belong to.
    scenes
        The scenes. Each file is named after its scene.
    folder
        The folder to write to. It is created if necessary.
    overwrite
        Whether to replace existing files.

    Returns
    -------
    list of Path
        The files that were written.

    Examples
    --------
    >>> bumper = cl.get_task("bumper")
    >>> [file.name for file in cl.save_scenes(bumper, bumper.generate(1, seed=0), "tables")]
    ['table_0_1.json']
    """
    files: dict[Path, S] = {}
    for scene in scenes:
        if not re.fullmatch(r'[^\\/:*?"<>|\x00-\x1f]+', scene.name):
            raise InputError(f"the scene name {scene.name!r} cannot be a file name")
        file = Path(folder, f"{scene.name}.json")
        if file in files:
            raise InputError(f"{file}: two scenes have this name")
        files[file] = scene
    check_outputs(files, overwrite)
    with writing_folder(folder, overwrite) as draft:
        for file, scene in files.items():
            content = msgspec.json.format(msgspec.json.encode(encode_scene(task, scene)))
            (draft / file.name).write_bytes(content)
    return list(files)


def encode_scene(task: Task[S], scene: S) -> Document:
    """A scene in our format, as files and messages hold it."""
    header = {"format": FORMAT, "version": FORMAT_VERSION, "task": task.name}
    labels = {"labels": check_labels(scene.labels)} if scene.labels else {}
    return header | labels | task.to_document(scene)


def decode_scene(
    document: Document, name: str, expected: Task[Any] | None = None
) -> tuple[Task[Any], Any]:
    """Validate a document in our format or a published one."""
    try:
        if document.get("format") == FORMAT:
            header = msgspec.convert(document, _Header, strict=False)
            check_version(header.version, "scene", FORMAT_VERSION)
            task = get_task(header.task.strip().lower())
            body = {key: document[key] for key in document if key not in _Header.__struct_fields__}
            body.pop("labels", None)
            scene = task.from_document(body, name)
        else:
            task = _publisher(document)
            scene = task.import_scene(document, name)
    except (msgspec.ValidationError, UnicodeEncodeError) as error:  # JSON allows "\ud800".
        raise InputError(" ".join(str(error).splitlines())) from None
    if expected is not None and task is not expected:
        raise InputError(f"this is a {task.name} scene, where {expected.name} scenes are needed")
    return task, scene.with_labels(document["labels"]) if "labels" in document else scene


def _publisher(document: Document) -> Task[Any]:
    for task in tasks():
        if task.recognises(document):
            return task
    raise InputError(f"not a scene: it has neither 'format': '{FORMAT}' nor a published format")


def _scene_documents(paths: Paths) -> Iterator[tuple[Path, Document]]:
    for path in map(Path, as_list(paths)):
        if not path.exists():
            raise InputError(f"{path}: no such file or folder")
        if path.is_dir():
            yield from _folder_documents(path)
        else:
            with naming(path):
                document = read_document(path, "scene")
            yield path, document


def _folder_documents(folder: Path) -> Iterator[tuple[Path, Document]]:
    # Hidden files include the "._name.json" companions that macOS leaves on shared drives.
    files = [
        file
        for file in folder.rglob("*.[jJ][sS][oO][nN]")
        if file.is_file() and not any(part[0] == "." for part in file.relative_to(folder).parts)
    ]
    others = []
    for file in sorted(files, key=_natural_order):
        with naming(file):
            document = _read_if_scene(file)
        if document is None:
            others.append(str(file.relative_to(folder)))
        else:
            yield file, document
    named = listing(others, 3)
    if len(others) == len(files):
        raise InputError(
            f"{folder}: the folder holds no .json scene files" + (named and f", only {named}")
        )
    if others:
        log = logging.getLogger("caromlab")
        log.warning("caromlab: %s: skipped what is not a scene: %s", folder, named)


def _read_if_scene(file: Path) -> Document | None:
    """None if the file is sound JSON of another kind. What may be a broken scene is not skipped."""
    if file.name.lower() == _NAMED_BY_FOLDER:
        return read_document(file, "scene")
    try:
        document = read_document(file, "scene")
    except InputError:
        if _holds_no_object(file):
            return None
        raise
    is_scene = document.get("format") == FORMAT or any(
        task.recognises(document) or len(task.scene_keys.intersection(document)) > 1
        for task in tasks()
    )
    return document if is_scene else None


def _holds_no_object(file: Path) -> bool:
    try:
        with file.open("rb") as stream:
            return not isinstance(json.loads(stream.read(MAX_FILE_BYTES)), dict)
    except (ValueError, RecursionError):
        return False


def _natural_order(file: Path) -> list[int | str]:
    parts = re.split(r"([0-9]+)", file.as_posix())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]
