"""Preview a study on a rig."""

import os
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from caromlab.envs.checks import as_list, check_whole
from caromlab.envs.errors import count_of
from caromlab.envs.files.outputs import Permission, check_outputs, protecting, writing_file
from caromlab.services.live.experiment.checks import check_study
from caromlab.services.live.experiment.trial_list import make_plan
from caromlab.services.live.preview.page import overview, page_blocks
from caromlab.services.live.preview.people import PersonPreview, balance, full_round, preview_people
from caromlab.services.live.preview.screens import ScreenPicture, picture_screens
from caromlab.services.live.text_check import check_texts
from caromlab.services.pages.html import blocks_html, write_page
from caromlab.services.pages.page import Block, ResultTable
from caromlab.services.rig.file import load_rig
from caromlab.services.rig.settings import Rig
from caromlab.services.rig.study.base import Participant
from caromlab.services.rig.study.loading import StudyLike, load_study

_FEWEST_PEOPLE, _USUAL_MOST, _MOST_PEOPLE = 4, 48, 1000


class StudyPreview(NamedTuple):
    name: str
    people: list[PersonPreview]
    balance: dict[str, Any]
    full_round: int
    """Each multiple of this many people balances the groups, the orders and the keys."""
    screens: list[ScreenPicture]

    @property
    def tables(self) -> list[ResultTable]:
        return overview(self.people, self.balance)

    @property
    def when_balanced(self) -> str:
        if self.full_round == 1:
            return "There are no groups, keys or Latin square to balance."
        return f"Groups, orders and keys are balanced after every {self.full_round} people."

    def page_blocks(self) -> Iterator[Block]:
        """All that the page shows."""
        return page_blocks(self.people, self.balance, self.screens)

    def summary(self) -> dict[str, Any]:
        """All but the pictures, as plain values."""
        return {
            "study": self.name,
            "full_round": self.full_round,
            "people": [person.summary() for person in self.people],
            "balance": self.balance,
            "screens": [{"phase": s.phase, "about": s.about, "text": s.text} for s in self.screens],
        }

    def __repr__(self) -> str:
        people = count_of(len(self.people), "person", "people")
        return f"<StudyPreview: {people}, {count_of(len(self.screens), 'screen')}>"

    def _repr_html_(self) -> str:
        return blocks_html(self.tables)


def preview_study(
    rig: Rig | str | os.PathLike[str],
    study: StudyLike | None = None,
    people: int | Sequence[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    overwrite: Permission = False,
) -> StudyPreview:
    """Check a study, and work out what each participant would get. No session is run.

    Parameters
    ----------
    rig
        A rig, or the path of a rig file.
    study
        A `Study`, or anything that `load_study` takes. The default is the rig's own procedure.
    people
        A list of ids, or a number of people, who get the ids 001, 002 and so on. The default is
        enough people to balance the study.
    out
        The HTML page to write, with a picture of every screen. By default none is written.
    overwrite
        Whether the page may replace an existing file.

    Returns
    -------
    StudyPreview
        Its `summary()` gives each person's trials and session length. `balance` counts how often
        each condition occurs. Each item of `screens` has a picture in its attribute `png`.

    Examples
    --------
    >>> from caromlab.services.rig.file import make_rig
    >>> screen = {"width_px": 480, "height_px": 270}
    >>> stimuli = {"generate": True, "trials": 3}
    >>> rig = make_rig("bumper", screen=screen, stimuli=stimuli)
    >>> cl.preview_study(rig, people=2).balance["keys"]
    {'m = green, z = red': 1, 'm = red, z = green': 1}
    """
    inputs = [each for each in (rig, study) if isinstance(each, str | os.PathLike)]
    permission = protecting(overwrite, *inputs)
    check_outputs([out] if out else [], permission)
    rig = rig if isinstance(rig, Rig) else load_rig(rig)
    if study is None:
        check_texts(rig)
    design = (make_plan(rig, "") if study is None else check_study(rig, load_study(study))).study
    rig, size = design.on(rig), full_round(rig, design)
    found = preview_people(rig, design, _ids(people, size))
    # Every group's screens are shown, whichever people were asked for.
    plans = [found[0].plan, *(make_plan(rig, Participant("", g), design) for g in design.groups)]
    screens = picture_screens(rig, found[0].setup, plans)
    preview = StudyPreview(design.name, found, balance(found), size, screens)
    if out:
        with writing_file(out, permission) as draft:
            title = f"Preview of {design.name or 'the rig'}"
            write_page(draft, title, preview.page_blocks(), preview.when_balanced)
    return preview


def _ids(people: int | Sequence[str] | None, full_round: int) -> list[str]:
    if people is None:
        people = min(max(full_round, _FEWEST_PEOPLE), _USUAL_MOST)
    count = people if isinstance(people, int) else len(as_list(people))
    check_whole("the number of people", count, 1, _MOST_PEOPLE)
    ids = [f"{n + 1:03}" for n in range(count)] if isinstance(people, int) else as_list(people)
    return list(dict.fromkeys(ids))
