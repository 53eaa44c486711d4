"""The README that goes with a data set."""

from typing import Any

_TEXT = """\
# Stimuli of the task {task}

These {stimuli} stimuli were written by caromlab {caromlab}.
They are {width_px} x {height_px} pixels, and those that move have {fps:g} frames a second.
They show what a participant sees, and have no sound.

| File | Holds |
|---|---|
| `stimuli/` | The pictures. Their names and their order say nothing about the scenes. |
| `stimuli.csv` | Each one's file and number of frames, and where the scene lies in it |
| `questions.csv` | A row for each decision. It may use the frames from 0 to `last_frame`. |
| `labels/answers.csv` | Each stimulus's scene, its correct answer and its labels |
| `labels/paths.csv` | Each ball's centre and velocity in each frame, and whether it is `visible` |
| `labels/scenes/` | The scene files, under the names of the stimuli |
| `manifest.json` | These settings, for programs |

Keep `labels/` from whatever is being tested. The late frames of a video may show the answer too,
so do not go past `last_frame`.

## Units

- Times are seconds from the onset. Frame i shows the time i / {fps:g}, and the last the very end.
- `x` and `y` are in the scene's units, with y {y_axis}. `vx` and `vy` are in those units a second.
- `x_px` and `y_px` count from the picture's top left corner: `x_px = x0_px + px_per_x * x`.
- A path's rows without a frame are the motion that a still picture does not show.

## Handing in answers

Copy `questions.csv` to `responses.csv`, and fill in `{response}` with values like the
correct answers. Or give a belief instead, in the columns {beliefs}. {scoring}

## Credit

{credit}
"""
_SCORING = """Then run:

    caromlab bench --predictions responses.csv --suite {suite}"""
_NO_SCORING = """To have `caromlab bench --predictions` score them,
write the data set from a suite."""


def readme(manifest: dict[str, Any], response: list[str], beliefs: list[str]) -> str:
    """`response` and `beliefs` are the columns in which answers are handed in."""
    return _TEXT.format_map(
        manifest
        | {
            "y_axis": "up" if manifest["y_up"] else "down",
            "response": "` and `".join(response),
            "beliefs": ", ".join(f"`{name}`" for name in beliefs),
            "scoring": _SCORING.format_map(manifest) if manifest["suite"] else _NO_SCORING,
            "credit": manifest["credit"]
            or "The pictures are caromlab's. If the scenes are from a study, cite it.",
        }
    )
