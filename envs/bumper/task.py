"""The bumper table as a task."""

from typing import Any

import msgspec
import numpy as np

from caromlab.envs.bumper.episodes import table_episodes
from caromlab.envs.bumper.generator import generate
from caromlab.envs.bumper.importers import import_table, recognises
from caromlab.envs.bumper.stimuli import default_tables
from caromlab.envs.bumper.table import ACTIONS, Table
from caromlab.envs.bumper.trajectory import true_trajectory
from caromlab.envs.scene_files import Paths, load_scenes
from caromlab.envs.task import Document, Episode, Task


def load_tables(path: Paths) -> list[Table]:
    """Read a file or a folder of tables: in our format, Smith's or JTAP's."""
    return load_scenes(path, TASK)[1]


def _playable(table: Table) -> Table:
    """Refuse at once a table whose ball never arrives, not in the middle of a session."""
    true_trajectory(table)
    return table


def _import_scene(document: Document, name: str) -> Table:
    return _playable(import_table(document, name))


def _from_document(body: Document, name: str) -> Table:
    return _playable(msgspec.convert(body | {"name": name}, Table, strict=False))


def _to_document(table: Table) -> Document:
    document: Document = msgspec.to_builtins(table, enc_hook=float)
    del document["name"]
    return document


def _true_path(table: Table, engine: str) -> dict[str, Any]:
    trajectory = true_trajectory(table, engine)
    if table.recording is None:
        times_s = np.r_[0.0, trajectory.poll_times_s]
    else:
        times_s = np.arange(len(table.recording.points)) / table.recording.fps
    ball = trajectory.at(times_s)
    outcome = [ACTIONS[trajectory.outcome]] * len(times_s)
    return {"time_s": times_s, "x": ball.x, "y": ball.y, "outcome": outcome}


def _episode(table: Table) -> Episode:
    trajectory = true_trajectory(table)
    observations = table_episodes([table]).observations(0)
    return Episode(observations, trajectory.poll_times_s, trajectory.outcome)


TASK = Task(
    name="bumper",
    env_id="caromlab/BumperTable-v0",
    actions=ACTIONS,
    recognises=recognises,
    import_scene=_import_scene,
    from_document=_from_document,
    to_document=_to_document,
    generate=generate,
    default_scenes=default_tables,
    true_path=_true_path,
    episode=_episode,
    scene_keys=frozenset({"ball", "red", "green", "walls"}),
)
