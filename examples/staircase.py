"""Find the ball speed at which a person is right in about 71% of trials.

caromlab run rig.toml --study examples/staircase.py:Staircase --participant 001
"""

import caromlab as cl


class Staircase(cl.Study):
    """Faster after two right answers in a row, and slower after a wrong one."""

    task = "bumper"

    def next(self, history):
        if not history.steps:
            return cl.Instructions()
        if len(history.trials) == 40:
            return None
        speed, streak = 1.0, 0
        for result in history.trials:
            streak = streak + 1 if result.correct else 0
            if not result.correct:
                speed = max(speed / 1.2, 0.5)
            elif streak % 2 == 0:
                speed = min(speed * 1.2, 4.0)
        bumper = cl.get_task("bumper")
        table = bumper.generate(1, seed=1, first=len(history.trials))[0]
        return cl.PlannedTrial(bumper.vary(table, speed=round(speed, 3)), block="staircase")
