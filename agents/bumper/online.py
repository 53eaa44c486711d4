"""The paper's model: fresh noisy simulations at every poll (Smith et al., 2013)."""

from typing import Annotated

from msgspec import Meta

from caromlab.agents.bumper.bundle import MAX_PATHS, Bundle, imagine
from caromlab.agents.bumper.params import LUCE_POLICY, NOISE, PaperParams
from caromlab.agents.bumper.policy import delay, lag_weights, luce_decisions
from caromlab.agents.bumper.simulator import Evidence, FreshSimulator
from caromlab.agents.bumper.tally import Sightings, tally_polls
from caromlab.envs.arrays import Floats
from caromlab.envs.bumper.flight import spread_of
from caromlab.envs.bumper.observation import TableState
from caromlab.envs.bumper.table import GREEN, NONE, RED
from caromlab.envs.draws import Key


class OnlineParams(PaperParams, frozen=True):
    paths: Annotated[int, Meta(ge=1, le=MAX_PATHS)] = 500


class Online(FreshSimulator[OnlineParams]):
    """Count where noisy paths end, apply equations 2 and 3, and act after a lag.

    While the ball is hidden, the paths set off from where and when it was last seen.
    """

    Params = OnlineParams

    def imagine(self, view: TableState, key: Key) -> Bundle | None:
        params, seen = self.params, self.last_seen
        if seen is None or seen.ball is None:
            return None
        self.simulations = params.paths
        horizon_s = params.horizon_s + view.time_s - seen.time_s
        spread = spread_of(params.noise)
        return imagine(view.layout, seen.ball, seen.time_s, params.paths, horizon_s, spread, key)

    def weigh(self, view: TableState, bundle: Bundle) -> Floats:
        return bundle.shares

    def weigh_all(self, seen: Sightings) -> Floats:
        params, spreads = self.params, [spread_of(self.params.noise)] * len(seen.balls)
        tallies = tally_polls(seen, params.paths, params.horizon_s, spreads)
        shares: Floats = tallies.sum(axis=2)[:, [RED, GREEN, NONE]] / params.paths
        return shares

    @staticmethod
    def evidence_size(params: OnlineParams) -> int:
        return 3

    @staticmethod
    def policy(params: OnlineParams, evidence: Evidence) -> Floats:
        decisions = luce_decisions(evidence.rows, params.alpha, params.beta, params.gamma)
        return delay(decisions, evidence.starts, lag_weights(params.lag_s))


Online.fitting = Online.plan(policy=LUCE_POLICY, held=NOISE, draft={"paths": 100})
