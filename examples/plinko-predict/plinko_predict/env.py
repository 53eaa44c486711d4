"""`caromlab/PlinkoPredict-v0`."""

import caromlab as cl
from plinko_predict.task import TASK


class PlinkoPredictEnv(cl.TaskEnv):
    """A ball waits in a hole above three obstacles. Where will it land?

    ## Actions
    The x and y of a place on the floor, in scene units: x from 75 to 625, and y always 125.

    ## Observation
    21 float32 numbers from -1 to 1. Of the first three, the one of the ball's hole is 1. The rest
    describe the obstacles, as in `caromlab/Plinko-v0`.

    ## Reward and end
    One step. It pays 1 on the true landing place, and 0.5 at one ball's width from it.
    """

    task = TASK
