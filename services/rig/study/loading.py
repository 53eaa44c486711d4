"""Load a study from a file, a Python object, a paper's procedure or a rig's own procedure."""

import os
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from caromlab.envs.errors import InputError, naming
from caromlab.envs.labels import check_labels
from caromlab.envs.plugins import import_target, suggest
from caromlab.envs.task import Task, get_task, task_names, tasks
from caromlab.services.rig.file import make_rig
from caromlab.services.rig.procedure import get_procedure
from caromlab.services.rig.settings import ProtocolSettings, Rig
from caromlab.services.rig.study.base import Study
from caromlab.services.rig.study.blocks import CONSENT, BlockStudy
from caromlab.services.rig.study.settings import (
    FORMAT_VERSION,
    NO_HOOK,
    BlockSettings,
    GroupSettings,
    StudySettings,
    check_unique,
    inherit,
)
from caromlab.services.rig.study.stimuli import Ranking
from caromlab.services.rig.tables import (
    anchored_paths,
    convert_table,
    parse_toml,
    read_text,
    task_name,
)

StudyLike = Study | type[Study] | str | os.PathLike[str]

_NO_HOOK_TO_SET = "`set` holds a hook's settings, but there is no `hook`"


def load_study(study: StudyLike) -> Study:
    """Load a study from a file, from a Python module, or by the name of a paper's procedure.

    Parameters
    ----------
    study
        The path of a TOML study file, `module:name` for a `Study` in Python, or a name such as
        "plinko-paper". Paths in a study file are relative to that file's folder.

    Returns
    -------
    Study
        The study, which you can pass to `preview_study`, `power` or `run_participant`.

    Raises
    ------
    InputError
        If the study cannot be found or has a mistake. The message names the key and the cause.

    Examples
    --------
    >>> cl.load_study("plinko-paper").task
    'plinko'
    """
    if not isinstance(study, str | os.PathLike):
        return _python_study(study, getattr(study, "__name__", type(study).__name__))
    name, papers = os.fspath(study), {f"{task}-paper": task for task in task_names()}
    if Path(name).is_file():
        with naming(name):
            return _read(Path(name))
    if name in papers:
        return BlockStudy(replace(_paper_settings(papers[name]), name=name), name)
    if ":" in name and name.rpartition(":")[2].isidentifier():
        folder, target = os.path.split(name)
        return _python_study(import_target(target, folder or "."), name)
    raise InputError(
        f"{name}: no such study file; a study is a file, module:name, or one of {', '.join(papers)}"
    )


def rig_study(rig: Rig, ranking: Ranking | None = None) -> Study:
    """The study that a rig's `[stimuli]` and `[protocol]` describe."""
    return BlockStudy(_rig_settings(rig), ranking=ranking)


def _paper_settings(task: str) -> StudySettings:
    """Return the paper's procedure. If the task has several questions, each is a group."""
    groups = tuple(GroupSettings(name=name, condition=name) for name in get_task(task).questions)
    return replace(_rig_settings(make_rig(task)), groups=groups)


def _rig_settings(rig: Rig) -> StudySettings:
    """Describe a rig's own procedure as a study.

    The blocks have no names, because names seed the trial order, and sessions from before studies
    existed must resume in the same order.
    """
    stimuli, protocol = rig.stimuli, rig.protocol
    trials = BlockSettings(
        name="",
        scenes=stimuli.scenes,
        generate=stimuli.trials if stimuli.generate else None,
        repeats=stimuli.repeats,
        trials=stimuli.trials,
        shuffle=stimuli.shuffle,
        adaptive="information" if stimuli.adaptive == "information" else None,
    )
    practice = BlockSettings(name="", scenes=stimuli.practice or (), practice=True, shuffle=False)
    built_in = stimuli.practice is None and get_procedure(rig.task).practice_trials
    return StudySettings(
        task=rig.task,
        seed=stimuli.seed,
        examples=protocol.examples,
        condition=protocol.condition,
        swap_colours=protocol.swap_colours,
        break_every=protocol.break_every,
        blocks=(practice, trials) if stimuli.practice or built_in else (trials,),
    )


def _python_study(found: Any, name: str) -> Study:
    """Check a study that is given in Python. A class or a function is first called to make it."""
    try:
        study = found() if callable(found) and not isinstance(found, Study) else found
    except Exception as error:
        raise InputError(f"{name}: cannot be made: {type(error).__name__}: {error}") from error
    if not isinstance(study, Study):
        raise InputError(f"{name}: is not a caromlab.Study, but {study!r:.60}")
    with naming(name):
        if not hasattr(study, "task"):
            raise InputError(f'it needs a task, as in task = "{task_names()[0]}"')
        get_task(study.task)
        if isinstance(study.groups, str) or not all(g and isinstance(g, str) for g in study.groups):
            raise InputError(f"`groups` is a list of names, not {study.groups!r:.60}")
        check_unique("groups", study.groups)
    return study


def _read(file: Path) -> Study:
    text = read_text(file, "study")
    document = parse_toml(text, "study", FORMAT_VERSION)
    task = get_task(task_name(document))
    if "screen" in document and "blocks" not in document:
        raise InputError("this is a rig file, where a study file is needed")
    if not document.get("blocks"):
        raise InputError("it needs at least one [[blocks]] table")
    for key, kind in ("groups", GroupSettings), ("blocks", BlockSettings):
        if isinstance(tables := document.get(key, []), list):
            document[key] = [_table(t, kind, key, n, task) for n, t in enumerate(tables, 1)]
    settings = convert_table(_with_vary(document, StudySettings, task), StudySettings, "", _tables)
    folder = file.absolute().parent
    blocks = [
        replace(b, scenes=anchored_paths(b.scenes, folder), catch=anchored_paths(b.catch, folder))
        for b in settings.blocks
    ]
    settings = replace(settings, name=settings.name or file.stem, blocks=tuple(blocks))
    _check(settings, task)
    study = BlockStudy(settings, str(file), text)
    study.folder = str(folder)
    return study


def _table(table: Any, kind: type[Any], key: str, number: int, task: Task[Any]) -> Any:
    """Convert one block or group, and name it in any error. A group may be just its name."""
    table = {"name": table} if isinstance(table, str) and kind is GroupSettings else table
    name = table.get("name") if isinstance(table, dict) else None
    if not (isinstance(name, str) and name.strip() and name.isprintable()):
        raise InputError(f"[[{key}]] number {number} needs a `name`, in quotes")
    where = f"{key}.{name[:64]}"
    with naming(where):
        table = _with_vary(table, kind, task)
    return convert_table(table, kind, f"{where}.", _tables)


def _with_vary(table: Mapping[str, Any], kind: type[Any], task: Task[Any]) -> dict[str, Any]:
    """Move the keys that vary a scene, such as `speed`, into the table `vary`.

    Each task defines its own such keys, so the settings classes cannot list them.
    """
    if isinstance(labels := table.get("labels"), dict):
        check_labels(labels)  # Its message names the label, and msgspec's does not.
    others = [key for key in table if key not in kind.__struct_fields__]
    known = {key for each in tasks() for key in each.variations} if others else set()
    for key in set(others) - known:
        if get_close_matches(key, task.variations, cutoff=0.75):
            raise InputError(f"unknown key {key[:80]!r}; {suggest(key, task.variations)}")
    if vary := task.check_variations({key: table[key] for key in others if key in known}):
        return {key: value for key, value in table.items() if key not in vary} | {"vary": vary}
    return dict(table)


def _tables() -> list[tuple[type, str]]:
    return [
        (StudySettings, ""),
        (BlockSettings, "[blocks]."),
        (ProtocolSettings, "the rig's :protocol."),
    ]


def _check(study: StudySettings, task: Task[Any]) -> None:
    """Check the rules that involve more than one table of the file."""
    groups = [group.name for group in study.groups]
    check_unique("groups", groups)
    check_unique("blocks", (block.name for block in study.blocks))
    asked = [question.name for question in study.questions + study.checks + study.closing]
    check_unique("questions", asked + [CONSENT] * bool(study.consent))
    for block in study.blocks:
        with naming(f"blocks.{block.name}"):
            _check_block(block, study, task)
    parts = study, *study.groups, *study.blocks
    if any(part.set for part in parts) and not any(part.hook for part in parts):
        raise InputError(_NO_HOOK_TO_SET)
    for group in groups:
        if all(block.groups and group not in block.groups for block in study.blocks):
            raise InputError(f"the group {group!r} has no block")


def _check_block(block: BlockSettings, study: StudySettings, task: Task[Any]) -> None:
    names = [group.name for group in study.groups]
    for name in block.groups:
        if name not in names:
            raise InputError(f"there is no group {name!r}; {suggest(name, names)}")
    groups = [g for g in study.groups if not block.groups or g.name in block.groups]
    for group in groups or [GroupSettings(name="")]:
        if both := [k for k, v in group.labels.items() if block.labels.get(k, v) != v]:
            raise InputError(f"the label {both[0]!r} has another value in groups.{group.name}")
        if block.set and inherit(block, inherit(group, study)).hook in (None, "", NO_HOOK):
            raise InputError(_NO_HOOK_TO_SET)
    best = task.response.score_range[1]
    if block.criterion and not (block.criterion.score or 0) <= best:
        raise InputError(f"no one can reach criterion.score, as the best score is {best:g}")
