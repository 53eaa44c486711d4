"""Compare the samples that were recorded live with those in the tracker's own file."""

import os
from pathlib import Path

import msgspec
import numpy as np

from caromlab.streaming.gaze.channels import GazeInlet
from caromlab.streaming.gaze.files import read_gaze
from caromlab.streaming.gaze.gaze_file import fit_screen
from caromlab.streaming.gaze.samples import mean_position
from caromlab.streaming.gaze.xdf import session_inlet
from caromlab.streaming.messages.gaze import Samples

_TICKS_PER_S = 4000  # Twice the highest rate, so that rounding never joins two samples.
_SAME_PLACE_PX = 5.0  # An EyeLink filters its file more than its link, so they differ a little.


class GazeComparison(msgspec.Struct):
    ok: bool
    """Whether both are of one session, and neither lacks a sample while both ran."""
    file_samples: int
    matched: int
    only_in_file: int
    """Samples of the file that the recording lacks, between its first and last."""
    only_live: int
    """Samples of the recording that the file lacks, between its first and last."""
    file_outside: int
    live_outside: int
    """Samples from before or after the other, such as those in a session's second file."""
    median_difference_px: float
    summary: str


def compare_with_file(
    samples: Samples,
    path: str | os.PathLike[str],
    screen_px: tuple[int, int],
    inlet: GazeInlet | None = None,
) -> GazeComparison:
    """Match samples by the tracker's own time stamps, and check that the positions agree.

    `inlet` is that of the session's rig, which explains another program's stream in an XDF file.
    """
    if (file := Path(path)).suffix.lower() == ".xdf" and file.is_file():
        inlet = session_inlet(file, inlet or GazeInlet())
    gaze = read_gaze(path, inlet, screen_px)
    filed, live = (
        np.rint(array["tracker_time_s"] * _TICKS_PER_S).astype(np.int64)
        for array in (gaze.samples, samples)
    )
    shared, in_file, in_live = np.intersect1d(filed, live, return_indices=True)
    if not len(shared):
        summary = f"{path} shares no sample with the recording: is it from another session?"
        return GazeComparison(False, len(filed), 0, 0, 0, len(filed), len(live), np.nan, summary)
    unmatched_filed, unmatched_live = np.setdiff1d(filed, shared), np.setdiff1d(live, shared)
    only_in_file = int(((unmatched_filed > live.min()) & (unmatched_filed < live.max())).sum())
    only_live = int(((unmatched_live > filed.min()) & (unmatched_live < filed.max())).sum())

    scale, right_px, down_px = fit_screen(gaze.screen_px, screen_px)
    (x, y), (live_x, live_y) = mean_position(gaze.samples[in_file]), mean_position(samples[in_live])
    apart_px = np.hypot(scale * x + right_px - live_x, scale * y + down_px - live_y)
    apart_px = apart_px[~np.isnan(apart_px)]
    median_px = float(np.median(apart_px)) if len(apart_px) else np.nan
    outside = len(unmatched_filed) - only_in_file, len(unmatched_live) - only_live
    summary = (
        f"{len(shared)} of the {len(filed)} samples in {path} are in the recording, a median of"
        f" {median_px:.2f} px away. While both ran, the recording missed {only_in_file} and the"
        f" file {only_live}. Outside that time the file has {outside[0]} more and the recording"
        f" {outside[1]}"
    )
    ok = not (only_in_file or only_live or median_px > _SAME_PLACE_PX)
    return GazeComparison(
        ok, len(filed), len(shared), only_in_file, only_live, *outside, median_px, summary
    )
