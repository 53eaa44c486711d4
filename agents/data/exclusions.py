"""Flag people who may not have done the task. The researcher decides whether to exclude them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc, stdtr

from caromlab.agents.data.analysis import get_analysis
from caromlab.agents.data.dataset import UNSEEN, Dataset

SAME_RESPONSE_SHARE = 0.9
MIN_TRIALS = 10
"""With fewer, even a careful person cannot be told from chance."""
SIGNIFICANCE = 0.05


class Flag(NamedTuple):
    person: str
    reason: str


def flag_people(data: Dataset) -> list[Flag]:
    """Return each person's warning signs. Data that hold only counts give none."""
    trials, everyone = Counter(data.counted["participant"]), replace(data, pooled=True)
    return [
        Flag(person, reason)
        for person in data.people
        if trials[person] >= MIN_TRIALS
        for own in [everyone.select_people([person])]
        for reason in (*get_analysis(data.task.name).flags(own), *_general_flags(own))
    ]


def _general_flags(data: Dataset) -> Iterator[str]:
    """The reasons that hold for any task, for the one person in `data`."""
    response, size = data.task.response, len(data.task.response.outcomes)
    series = [[o for o in each if o != UNSEEN] for each in data.counted["outcomes"].to_list()]
    trials, answers = len(series), data.answers[data.counted["scene_index"].to_numpy()]
    for outcome, count in Counter(s[0] for s in series if len(set(s)) == 1).most_common(1):
        if count >= SAME_RESPONSE_SHARE * trials:
            options = response.describe().get("options")
            name = options[outcome]["label"] if options else response.outcomes[outcome]
            yield f"answered {name} in {count} of {trials} trials"
    actions = [list(map(response.action_of, each)) for each in series]
    scores = np.array([*map(response.score, actions, answers)])
    # Keys are guessed evenly. Clicks near the middle beat even ones, so chance is there the
    # person's own responses, given without regard to the scene.
    chance = np.full(size, 1 / size) if response.keys else data.shares.mean(axis=0)
    guesses = np.array([response.expected_score(chance[None], answer) for answer in answers])
    if np.isin(scores, (0, 1)).all():
        what = f"{scores.sum():.0f} correct in {trials} trials"
        p = bdtrc(int(scores.sum()) - 1, trials, guesses.mean())
    elif (lead := scores - guesses).std() > 1e-9:
        what = f"a mean score of {scores.mean():.{2 if response.score_range[1] <= 1 else 0}f}"
        p = stdtr(trials - 1, -lead.mean() / lead.std(ddof=1) * np.sqrt(trials))
    else:
        return
    if p > SIGNIFICANCE:
        yield f"{what} is not clearly above chance (p = {p:.2f})"
