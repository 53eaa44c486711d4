"""Outline a study before it is simulated, and choose the numbers of people and trials to try."""

import math
import statistics
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from caromlab.envs.checks import as_list, check_whole
from caromlab.envs.errors import InputError
from caromlab.services.live.experiment.trial_list import make_plan
from caromlab.services.live.preview.people import full_round
from caromlab.services.power.people import Stimulus
from caromlab.services.power.sessions import counts, participant
from caromlab.services.rig.settings import MAX_TRIALS, Rig
from caromlab.services.rig.study.base import Study
from caromlab.services.rig.study.placing import TrialPlacer
from caromlab.services.rig.study.steps import PlacedTrial

_LONGEST_ROUND, _FEWEST_PEOPLE, _MOST_PEOPLE = 24, 4, 2000
_SHARES, _MOST_LENGTHS = (0.25, 0.5, 2), 7
_SIZE_STEP = 1.04


class StudyOutline(NamedTuple):
    """What is known of a study from rehearsing it, without running any model."""

    trials: list[PlacedTrial]
    """The test trials that the study is known to give."""
    length: int
    """How many trials count for one person, on average."""
    groups: int
    places: int
    """The number of people in one full cycle of the groups, and of the orders if those are few."""
    step: int
    """The numbers of people that are tried are multiples of this."""

    @property
    def stimuli(self) -> list[Stimulus]:
        return list(dict.fromkeys(map(Stimulus.of, self.trials)))

    def sizes(self, most: int) -> list[int]:
        """List the numbers of people to try: balanced ones, sparser as they grow, and `most`."""
        fewest = max(_FEWEST_PEOPLE, 2 * self.groups)
        most = check_whole("the number of people", most, fewest, _MOST_PEOPLE)
        aims = fewest * _SIZE_STEP ** np.arange(math.log(most / fewest, _SIZE_STEP))
        return sorted({min(math.ceil(aim / self.step) * self.step, most) for aim in aims} | {most})

    def lengths(self, given: int | Sequence[int] | None) -> list[int]:
        """The numbers of trials to try. The study's own is always among them."""
        wanted = [] if given is None else as_list(given)
        if len(wanted) >= _MOST_LENGTHS:
            raise InputError(f"give up to {_MOST_LENGTHS - 1} numbers of trials")
        chosen = [check_whole("the number of trials", n, 1, MAX_TRIALS) for n in wanted]
        usual = [n for share in _SHARES if (n := round(share * self.length)) > 1]
        return sorted({self.length, *(chosen or usual)})


def outline(study: Study, rig: Rig) -> StudyOutline:
    groups = study.groups or [""]
    rounds = full_round(rig, study), len(groups) * math.lcm(*map(study.orders, groups))
    step, places = (
        next((n for n in each if n <= _LONGEST_ROUND), len(groups)) for each in (rounds, rounds[1:])
    )
    people = [participant(study, number) for number in range(places)]
    plans = [list(filter(counts, make_plan(rig, person, study).trials)) for person in people]
    if not any(plans):
        raise InputError("it gives no trial that counts")
    possible = map(TrialPlacer(study, rig, people[0]).place, study.possible_trials())
    trials = [*filter(counts, possible), *(trial for plan in plans for trial in plan)]
    length = max(1, round(statistics.fmean(map(len, plans))))
    return StudyOutline(trials, length, len(groups), places, step)
