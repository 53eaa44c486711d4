"""`caromlab power`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from caromlab.services.cli.long_work import Cores, Scheduler, show_progress
from caromlab.services.cli.output import Json, OverwriteFlag, Settings, parse_settings, print_json

_SEVERAL = Parameter(negative="", consume_multiple=True, show_default=False)
_REPEATED = Parameter(name=["--contrast", "--by"], negative="", show_default=False)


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
        A study file, module:name, or a paper's procedure such as TASK-paper.
    contrast
        A label with two levels, or LABEL=FIRST,SECOND. Repeat it for an interaction. By default it
        is the study's groups, or else its blocks.
    models
        Two agents to tell apart, in place of a contrast.
    measure
        What the contrast compares. By default it is the task's score.
    effect
        What the second level adds to the measure, beyond what the model gives. Accuracy is from 0
        to 1. For rt, 0.1 is about 10% slower.
    effect_sd
        The SD of that effect between people.
    agent
        The model around which the people of a contrast are drawn. By default it is the task's best.
    people
        The most people to try.
    trials
        Numbers of trials to try beside the study's own; by default a quarter, half and twice it.
    alpha
        The level of the test.
    target
        The power that is wanted.
    simulations
        How many people to simulate. More give narrower intervals. It is at least 20 times --people.
    rig
        The rig file, if the study leaves settings to it.
    seed
        Equal seeds give equal results, on any number of workers.
    out
        The page to write. By default it is a new file here, and with --json there is none.
    """
    from caromlab.envs.files.outputs import unused_path
    from caromlab.services.cli.tables import print_table
    from caromlab.services.power import planning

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
        print_json(result.summary() | {"page": out and str(out)})
        return
    print(*result.description, "", sep="\n")
    for table in result.tables:
        print_table(table)
        print()
    print(*result.notes, result.conclusion, f"Wrote {out}.", sep="\n")
