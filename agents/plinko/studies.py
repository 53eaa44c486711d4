"""The public study of Plinko."""

from importlib.resources import files
from pathlib import Path

import numpy as np

from caromlab.agents.data.analysis import PublishedStudy
from caromlab.agents.data.csv_reader import Column, read_csv
from caromlab.agents.data.response_csv import read_single_responses
from caromlab.envs.errors import InputError

_PEOPLE, _WORLDS = 30, 150
_PLINKO_WORLDS = "tepzhang/plinko_nn/ef5f0bba93ac104cdc2778c667ff44ef35b61016"
_PLINKO_PEOPLE = "cicl-stanford/multimodal_plinko/319f5b52e0f34d21a97976717bf34e0ddfd77cb6"


def _check_shape(responses: Path) -> None:
    """The Plinko responses have no checksum: each person must have one answer to each world."""
    columns = [Column("participant"), Column("trial"), Column("response", numeric=True)]
    sheet = read_csv(responses, [*columns, Column("rt", numeric=True)])
    people, worlds = (len(sheet.labels(name)[0]) for name in ("participant", "trial"))
    shape = people, worlds, len(sheet.frame), sheet.frame.n_unique(["participant", "trial"])
    cells = _PEOPLE * _WORLDS
    sheet.require("response", np.isin(sheet.numbers("response"), (1, 2, 3)), "a hole")
    if shape != (_PEOPLE, _WORLDS, cells, cells):
        raise InputError(f"{responses}: not {_PEOPLE} people on {_WORLDS} worlds")


STUDIES = {
    "plinko2022": PublishedStudy(
        checksums=files(__package__) / "checksums.json",
        credit="Beller, Xu, Linderman and Gerstenberg (2022): 30 people on 150 worlds",
        licence="MIT for the responses (cicl-stanford/multimodal_plinko); "
        "none is stated for the worlds (tepzhang/plinko_nn)",
        origins={
            "worlds/": f"{_PLINKO_WORLDS}/data/human_trials_raw/",
            "": f"{_PLINKO_PEOPLE}/data/human_data/inference/",
        },
        read=lambda folder, empty: read_single_responses(folder / "vision_judgment_rt.csv", empty),
        check_shape=_check_shape,
    ),
}
