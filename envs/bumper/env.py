"""`caromlab/BumperTable-v0`."""

from caromlab.envs.bumper.game import BumperTable
from caromlab.envs.gym.env import SceneEnv
from caromlab.envs.gym.vector import SceneVectorEnv


class BumperTableEnv(SceneEnv):
    """A ball bounces around a table. Will it reach the red target first, or the green one?

    The prediction task of Smith, Dechter, Tenenbaum and Vul (2013).

    ## Actions

    `Discrete(3)`: hold no key (0), red (1) or green (2). A step lasts 0.1 s, and the key is read at
    its end. The ball ignores the keys.

    ## Observation

    18 + 5 x `slots` float32 numbers, so 78 by default. Lengths are shares of the table's longer
    side, from its top left corner. Nearly all values lie from -1 to 1, and none beyond 4.

    | Index | Holds |
    |---|---|
    | 0 | elapsed time / 120 s |
    | 1 | 1 if any of the ball shows, else 0 |
    | 2-5 | the ball's x, y, vx and vy; 0 while it is hidden |
    | 6-9 | width, height, the ball's radius, log10(the longer side in scene units) / 8 |
    | 10-17 | left, top, right and bottom of the red target, then of the green one |
    | 18... | slots of (kind, left, top, right, bottom); 0 if empty |

    A slot's kind is 1 for a wall and -1 for an occluder. It is 0.5 for an edge of a polygon, whose
    numbers are its two ends. Pixels show the same, with a tail on the ball for its velocity.

    ## Reward and end

    The episode is terminated when the ball touches a target, and never truncated. The last step
    pays the paper's score, 20 + 100 x (steps correct - steps wrong) / steps, from -80 to 120. The
    others pay 0, since an earlier reward would give the answer away.

    ## Arguments

    Those of `SceneEnv`, which also describes the start and `info`, and:

    - `swap_colours`: whether a coin exchanges red and green in each episode (the default).
      At the end, `info["swapped"]` says whether it did; `answer` is the colour shown.
    - `slots`: room for walls, edges and occluders. By default 12, or more if the tables need it.

    Difficulty is the number of bounces: easy up to 2, hard from 6. Out of distribution, tables have
    6 to 8 walls, not 1 to 5.
    """

    metadata = {"render_modes": ["human", "rgb_array"], "render_fps": 10}  # noqa: RUF012
    game_type = BumperTable


class BumperTableVectorEnv(SceneVectorEnv):
    env_type = BumperTableEnv
