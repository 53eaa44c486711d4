"""How many trials the adaptive rule "information" saves, on people drawn from the population.

Each person does the same number of trials twice: in a shuffled order, and as the rule chooses.
"""

import argparse
from collections.abc import Sequence

import numpy as np

import caromlab as cl
from caromlab.agents.personal.population import Population, find_population
from caromlab.agents.personal.posterior import Posterior
from caromlab.envs.arrays import Floats

MEASURES = ("the posterior's entropy", "the traits' squared error", "the log loss on new scenes")
NEW_SCENES = 20


def session(
    population: Population, pool: Sequence[Floats], trials: int, seed: int, adaptive: bool
) -> tuple[Floats, list[Posterior]]:
    """Return a person's traits and the posterior after each trial. The seed fixes the responses."""
    random, prior = np.random.default_rng(seed), population.prior
    person, left, states = population.draw(random), random.permutation(len(pool)).tolist(), [prior]
    for _ in range(trials):
        now = states[-1]
        index = left.pop(
            now.expected_information([pool[i] for i in left]).argmax() if adaptive else 0
        )
        made, rt_s = population.respond(person, pool[index], np.random.default_rng([seed, index]))
        states.append(now.updated(pool[index], made[0], rt_s[0]).drifted(prior))
    return person, states


def measure(person: Floats, states: Sequence[Posterior], new: Floats) -> Floats:
    """`MEASURES` of each posterior, and then the share of true traits in its 95% intervals."""
    truth = states[0].model.probabilities(person, new)[0]
    rows = [
        (
            np.linalg.slogdet(state.covariance)[1],
            np.square((state.mean - person) / states[0].sd).mean(),
            -(truth * np.log(state.predict(new))).sum(axis=1).mean(),
            (np.abs(state.mean - person) < 1.96 * state.sd).mean(),
        )
        for state in states
    ]
    return np.array(rows).T


def report(task: str, people: int, trials: int, scenes: int) -> None:
    population = find_population(task)
    assert population
    generated = cl.get_task(task).generate(scenes + NEW_SCENES, seed=1)
    cues = [population.cues(cl.get_task(task).episode(scene)) for scene in generated]
    new = np.concatenate([each[len(each) // 10 :: 5] for each in cues[scenes:]])
    shuffled, chosen = (
        np.array(
            [
                measure(*session(population, cues[:scenes], trials, seed, rule), new)
                for seed in range(people)
            ]
        )
        for rule in (False, True)
    )
    picks = [np.arange(people), *np.random.default_rng(0).integers(people, size=(1000, people))]
    for row, name in enumerate(MEASURES):
        reached = [chosen[p, row].mean(axis=0) <= shuffled[p, row, -1].mean() for p in picks]
        needed = [np.argmax([*each, True]) for each in reached]  # `trials` + 1 stands for more.
        low, high = np.percentile(needed[1:], [2.5, 97.5])
        print(f"{task}, {name}: {needed[0]} [{low:.0f}, {high:.0f}] chosen trials match {trials}")
    print(f"{task}: 95% intervals hold {chosen[:, -1, -1].mean():.1%} of the true traits")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task")
    parser.add_argument("--people", type=int, default=100)
    parser.add_argument("--trials", type=int, default=30)
    parser.add_argument("--scenes", type=int, default=100, help="how many the rule chooses among")
    report(**vars(parser.parse_args()))


if __name__ == "__main__":
    main()
