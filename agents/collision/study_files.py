"""Read the files of Gerstenberg, Peterson, Goodman, Lagnado and Tenenbaum (2017).

At the origin, each person's file holds their name, age and gender. Only the numbers that are named
here are ever taken from a file, and no error repeats anything of its content.
"""

import io
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from caromlab.envs.arrays import Bools, Floats, Ints
from caromlab.envs.collision.clip import FPS, FRAMES, VIEWINGS, BallStart, Clip, StoredPaths
from caromlab.envs.errors import InputError, naming
from caromlab.envs.files.text import decode_text

CLIPS = 20
PRACTICE_CLIPS = (19, 20)
PERSONAL_FILES = "mat/*.mat"
EXCLUDED = frozenset(map(str, (3, 6, 10, 12, 15, 18, 27, 32, 43, 46)))
"""The authors kept the ten people of each question whose gaze was lost the least."""
ON_LARGER_SCREEN = "43"
"""This person's slider and central cross lie 128 pixels further right and down, as they would on a
screen of 1280 x 1024."""

_QUESTIONS = {"observations": "outcome", "counterfactuals": "counterfactual", "causality": "causal"}
_KEPT_FIELDS = ("movie", "rating", "outcome")
_SCREEN_PX, _SCENE_CORNER_PX, _LARGER_MARGIN_PX = (1024, 768), (12, 9), 128
_SLIDER_PX = (212, 812)
_WORLDS, _STORED_FRAMES = 3, 350


class StudyPerson(NamedTuple):
    """One participant. Arrays start with an axis for clips 1 to 20, in that order."""

    name: str
    """The participant's number."""
    question: str
    order: Ints
    """When each clip was shown, from 1."""
    rating: Floats
    """From 0 to 1."""
    gaze: Floats
    """As (clip, viewing, frame, xy), in scene units. Gaze that is lost or off the screen is NaN."""
    in_fixation: Bools
    saccade_starts: Bools
    saccade_ends: Bools
    """The EyeLink's own events, each as (clip, viewing, frame)."""

    @property
    def excluded(self) -> bool:
        """Whether the authors left this person out."""
        return self.name in EXCLUDED


def read_clips(folder: Path) -> list[Clip]:
    """The 20 clips, each with the paths that Box2D gave."""
    with naming(file := folder / "ballPositions.txt"):
        text = decode_text(file.read_bytes())
        try:
            records = np.array(text.split(","), float).reshape(_WORLDS, CLIPS, _STORED_FRAMES, 7)
        except ValueError:
            raise InputError("not the published positions of the balls") from None
        both, only_b, only_a = records[:, :, :FRAMES, 3:]
        tracks = np.stack([both[..., :2], both[..., 2:], only_a[..., :2], only_b[..., 2:]], axis=1)
        return [_clip(f"clip_{number}", paths) for number, paths in enumerate(tracks, start=1)]


def read_people(folder: Path) -> list[StudyPerson]:
    """Everyone who has a file in the study's folder, in the order of their numbers."""
    files = [file for prefix in _QUESTIONS for file in folder.glob(f"mat/{prefix}_*.mat")]
    people = [read_person(file) for file in files if file.stem.partition("_")[2].isdecimal()]
    return sorted(people, key=lambda person: int(person.name))


def read_person(file: Path) -> StudyPerson:
    """Read a file as it is at the origin, or as `anonymise` leaves it."""
    prefix, _, name = file.stem.partition("_")
    with naming(file):
        frames, fields = _numbers(file.read_bytes())
    margin_px = _LARGER_MARGIN_PX * (name == ON_LARGER_SCREEN)
    screen_px, saccade = frames[..., :2] - margin_px, frames[..., 4]
    on_screen = ((screen_px >= 0) & (screen_px <= _SCREEN_PX)).all(axis=-1, keepdims=True)
    shown = np.argsort(fields["movie"])
    return StudyPerson(
        name,
        _QUESTIONS[prefix],
        order=shown + 1,
        rating=np.interp(fields["rating"][shown] - margin_px, _SLIDER_PX, (0, 1)),
        gaze=np.where(on_screen, screen_px - _SCENE_CORNER_PX, np.nan),
        in_fixation=frames[..., 3] == 1,
        saccade_starts=np.isin(saccade, (1, 2)),
        saccade_ends=np.isin(saccade, (-1, 2)),
    )


def anonymise(content: bytes) -> bytes:
    """A person's file, made anew from only the gaze, the clips, the ratings and the outcomes."""
    from scipy.io import savemat

    frames, fields = _numbers(content)
    cells, file = np.empty((CLIPS, VIEWINGS), object), io.BytesIO()
    for place in np.ndindex(cells.shape):
        cells[place] = frames[place]
    savemat(file, {"a": cells, "data": fields}, do_compression=True)  # type: ignore[arg-type]
    return file.getvalue()


def _numbers(content: bytes) -> tuple[Floats, dict[str, Floats]]:
    """The gaze as (clip, viewing, frame, column), and the kept fields in the order shown."""
    from scipy.io import loadmat

    try:
        found: Any = loadmat(io.BytesIO(content), variable_names=["a", "data"])  # type: ignore[arg-type]
        frames = np.array([[cell[:FRAMES, :5] for cell in clip] for clip in found["a"]], float)
        fields = {key: np.array(found["data"][key].item(), float).ravel() for key in _KEPT_FIELDS}
        if (
            frames.shape == (CLIPS, VIEWINGS, FRAMES, 5)
            and sorted(fields["movie"]) == [*range(1, CLIPS + 1)]
            and np.isfinite(np.stack([*fields.values()])).all()
        ):
            return frames, fields
    except Exception:  # SciPy raises many kinds, and its message could quote the file.
        pass
    raise InputError("not a participant's file of this study; run `caromlab data get` again")


def _clip(name: str, tracks: Floats) -> Clip:
    """Positions are stored to two decimals, so velocities are taken over the first second."""
    a, b = (BallStart(*path[0].tolist(), *(path[FPS] - path[0]).tolist()) for path in tracks[2:])
    return Clip(name, a, b, StoredPaths(*(tuple(map(tuple, path)) for path in tracks.tolist())))
