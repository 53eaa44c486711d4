"""`caromlab power`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from caromlab.services.cli.long_work import Cores, Scheduler, show_progress
from caromlab.services.cli.output import Json, OverwriteFlag, Settings, parse_settings, print_json

_SEVERAL = Parameter(negative="", consume_multiple=True)
_REPEATED = Parameter(name=["--contrast", "--by"], negative="")


def power(
    study: str,
    /,
    *,
    contrast: Annotated[Sequence[str], _REPEATED] = (),
    models: Annotated[Sequence[str], _SEVERAL] = (),
    measure: Literal["accuracy", "score", "rt"] | None = None,
    effect: float = 0.0,
    effect_sd: float = 0.0,
    agent: str | None = None,
    settings: Settings = (),
    people: int = 100,
    trials: Annotated[Sequence[int], _SEVERAL] = (),
    alpha: float = 0.05,
    target: float = 0.8,
    simulations: int = 2000,
    rig: Path | None = None,
    seed: int = 0,
    out: Path | None = None,
    overwrite: OverwriteFlag = False,
    jobs: Cores = None,
    scheduler: Scheduler = None,
    json: Json = False,
) -> None:
    """Work out how many people and trials a study needs, by simulating it many times.

    Parameters
    ----------
    study
        A study file, module:name for a study in Python, or TASK-paper for a paper's procedure.
    contrast
        What to compare: a label with two levels, or LABEL=FIRST,SECOND. Repeat it to test an
        interaction. The default is the study's groups, or its blocks if it has no groups.
    models
        Two agents to tell apart. Give these in place of a contrast.
    measure
        The dependent variable of the contrast. The default is the task's score.
    effect
        An effect to add to the second level, on top of what the model predicts. Accuracy runs from
        0 to 1. For rt, 0.1 means about 10% slower.
    effect_sd
        The standard deviation of --effect between people.
    agent
        The model that the simulated people follow in a contrast. The default is the task's best.
    people
        The largest number of people to try.
    trials
        Numbers of trials to try, besides the study's own. The default is a quarter, half and twice
        the study's number.
    alpha
        The significance level of the test.
    target
        The power that you want to reach.
    simulations
        How many people to simulate. Four times as many halve the Monte Carlo intervals. At least
        20 times --people are simulated.
    rig
        The rig file. Give it if the study leaves settings, such as the condition, to the rig.
    seed
        The random seed. The same seed gives the same results on any number of cores.
    out
        The HTML page to write. The default is a new file in this folder, or no page with --json.
    """
    from caromlab.envs.files.outputs import unused_path
    from caromlab.services.cli.tables import print_tables
    from caromlab.services.pages.json_tables import json_tables
    from caromlab.services.power import planning
    from caromlab.services.power.page import page_blocks

    if not (out or json):
        out = Path("power.html") if overwrite else unused_path("power", ".html")
    with show_progress() as progress:
        result = planning.power(
            study,
            contrast,
            models=models or None,
            measure=measure,
            effect=effect,
            effect_sd=effect_sd,
            agent=agent,
            settings=parse_settings(settings),
            people=people,
            trials=trials,
            alpha=alpha,
            target=target,
            simulations=simulations,
            rig=rig,
            seed=seed,
            out=out,
            overwrite=overwrite,
            jobs=jobs,
            scheduler=scheduler,
            progress=progress,
        )
    if json:
        page = {"page": out and str(out), "tables": json_tables(page_blocks(result))}
        print_json(result.summary() | page)
        return
    print(*result.description, "", sep="\n")
    print_tables(result.tables)
    print(*result.notes, result.conclusion, f"Wrote {out}.", sep="\n")
