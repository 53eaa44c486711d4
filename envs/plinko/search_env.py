"""`caromlab/PlinkoSearch-v0`."""

from caromlab.envs.gym.env import SceneEnv
from caromlab.envs.gym.vector import SceneVectorEnv
from caromlab.envs.plinko.search_game import PlinkoSearch


class PlinkoSearchEnv(SceneEnv):
    """`caromlab/PlinkoSearch-v0`: choose which drops to imagine, and then name the ball's hole.

    This is Plinko as a bandit problem, as in the model of Beller and others (2022). That model
    predicts the log of the response time from the log of the number of simulated collisions.

    ## Actions

    `Discrete(6)`. Actions 0 to 2 answer with the left, middle or right hole. Actions 3 to 5
    simulate one noisy drop from the left, middle or right hole.

    ## Observation

    The state is 32 float32 numbers from -1 to 1. Indices 21 to 31 are 0 at the start.

    | Index | Meaning |
    |---|---|
    | 0-20 | The observation of `Plinko-v0` |
    | 21-23 | 1 for the hole that was simulated last, and 0 for the others |
    | 24 | The x at which that drop landed, scaled like index 0 |
    | 25 | That drop's number of collisions / 10 |
    | 26-28 | For each hole, log(1 + its number of simulations) / log(101) |
    | 29-31 | For each hole, the mean match of its simulations |

    A drop's match is exp(-d² / 2). Here d is the drop's distance from the ball, divided by the
    paper's bandwidth of 30 pixels. If the ball is hidden, d is 0. The match is 0 if the drop's
    number of collisions differs from the number heard.

    A pixel observation shows the last landing as a dot. Bars above each hole show its number of
    simulations and its match. There is no vision observation.

    ## Start

    Each `reset` draws a scene at random. To choose one, pass `options={"scene": number}`.

    ## Reward and end

    A simulation costs `collision_cost` for each collision, including the ground. An answer ends the
    episode, with a reward of 1 for the true hole and otherwise 0. Asking for a 101st simulation
    ends it with a reward of 0. `info` then holds `answer`, `scene`, and the totals `simulations`
    and `collisions`.

    ## Arguments

    This environment takes the arguments of `Plinko-v0`, and two more.

    - `collision_cost`: the cost of one simulated collision, by default 0.01.
    - `noise`: a `DropNoise`, or a dictionary of its fields. The default is the paper's noise.
    """

    metadata = {"render_modes": ["human", "rgb_array"], "render_fps": 2}  # noqa: RUF012
    game_type = PlinkoSearch


class PlinkoSearchVectorEnv(SceneVectorEnv):
    env_type = PlinkoSearchEnv
