"""A two-down, one-up staircase. It finds the ball speed at which a person is 71% correct.

To run it, write a rig with `caromlab rig bumper --out rig.toml`, and then give this command:

caromlab run rig.toml --study examples/staircase.py:Staircase --participant 001
"""

import caromlab as cl


class Staircase(cl.Study):
    """The ball gets faster after two correct answers in a row, and slower after an error."""

    task = "bumper"

    def next(self, history):
        if not history.steps:
            return cl.Instructions()
        if len(history.trials) == 40:
            return None
        # Work out the current speed from all the results so far.
        speed, streak = 1.0, 0
        for result in history.trials:
            streak = streak + 1 if result.correct else 0
            if not result.correct:
                speed = max(speed / 1.2, 0.5)
            elif streak % 2 == 0:
                speed = min(speed * 1.2, 4.0)
        # Each trial gets a new table, which is shown at that speed.
        bumper = cl.get_task("bumper")
        table = bumper.generate(1, seed=1, first=len(history.trials))[0]
        return cl.PlannedTrial(bumper.vary(table, speed=round(speed, 3)), block="staircase")
