"""The agent `bumper-best`, which averages evidence from simulation and from visual cues."""

import math

import numpy as np

from caromlab.agents.bumper import best_policy as columns
from caromlab.agents.bumper.best_params import MECHANISMS, POLICY, BumperBestParams, relative_speed
from caromlab.agents.bumper.best_policy import EVIDENCE_SIZE, best_policy
from caromlab.agents.bumper.bundle import Bundle, imagine, launch
from caromlab.agents.bumper.cues import glance
from caromlab.agents.bumper.simulator import FreshSimulator, gather
from caromlab.agents.bumper.tally import Sightings, tally, tally_polls
from caromlab.agents.bumper.trace import TRACED_PATHS
from caromlab.agents.bumper.tracking import choose_parents, whereabouts
from caromlab.envs.arrays import Floats, Ints
from caromlab.envs.bumper.flight import TIME, Spread, spread_of
from caromlab.envs.bumper.geometry import Quad
from caromlab.envs.bumper.layout import KIND, OCCLUDER, Layout
from caromlab.envs.bumper.observation import TableState
from caromlab.envs.bumper.reach import reachable_targets
from caromlab.envs.bumper.table import RED
from caromlab.envs.draws import Key

_GLANCES = 32  # How many of a hidden ball's imagined places the cues are averaged over.


class BumperBest(FreshSimulator[BumperBestParams]):
    """Weighs noisy paths together with what needs no simulation, and averages over time.

    A hidden ball is tracked by a particle filter. It changes the agent's mind only when it fails
    to appear where it was expected.
    """

    Params = BumperBestParams
    policy = staticmethod(best_policy)

    def reset(self, seed: int) -> None:
        super().reset(seed)
        self._cues = np.zeros(columns.RED_SHARES)
        self._paces: Floats | None = None

    def imagine(self, view: TableState, key: Key) -> Bundle | None:
        if view.ball is not None:
            return self._look(view, view.ball, key)
        self._cues[columns.IN_VIEW] = 0.0
        if self.bundle is None or not self.is_new_poll:
            return self.bundle
        return self._track(view, self.bundle, key)

    def weigh(self, view: TableState, bundle: Bundle) -> Floats:
        return self._rows(self._cues[None], tally(bundle.ends[None])).ravel()

    def weigh_all(self, seen: Sightings) -> Floats:
        params, cues = self.params, self._cues_in_view(seen.layout, seen.balls)
        return self._rows(
            cues, tally_polls(seen, params.paths, params.horizon_s, self._spreads(cues))
        )

    @staticmethod
    def evidence_size(params: BumperBestParams) -> int:
        return EVIDENCE_SIZE

    def _rows(self, cues: Floats, tallies: Ints) -> Floats:
        shares = tallies[:, RED:].reshape(len(cues), -1) / self.params.paths
        return np.concatenate([cues, shares], axis=1)

    def _spreads(self, cues: Floats) -> list[Spread]:
        """One for each row. The heading of a slower ball is seen and kept more exactly."""
        position, heading, drift, bounce = spread_of(self.params.noise)
        shares = relative_speed(cues[:, columns.SPEED]).tolist()
        return [Spread(position, heading * share, drift * share, bounce) for share in shares]

    def _cues_in_view(self, layout: Layout, balls: Floats) -> Floats:
        cues = np.zeros((len(balls), columns.RED_SHARES))
        cues[:, columns.ONLY_REACHABLE] = self._cues[columns.ONLY_REACHABLE]
        cues[:, columns.GLANCE] = glance(layout, balls)
        cues[:, columns.SPEED] = speeds = np.hypot(balls[:, 2], balls[:, 3]) / layout.radius
        cues[:, columns.LOG_RELATIVE_SPEED] = np.log(relative_speed(speeds))
        return cues

    def _look(self, view: TableState, ball: Quad, key: Key) -> Bundle:
        params, layout = self.params, view.layout
        self._cues = self._cues_in_view(layout, np.array([ball]))[0]
        self._paces, self.simulations = None, params.paths
        trailed = params.paths if layout.shapes[-1, KIND] == OCCLUDER else TRACED_PATHS
        course = (params.paths, params.horizon_s, self._spreads(self._cues[None])[0])
        if self.bundle is None:
            self._compile_ahead(layout)
        bundle = imagine(layout, ball, view.time_s, *course, key, trailed)
        if self.bundle is None:
            red, green, _ = (bundle.shares > 0).tolist()
            red, green = reachable_targets(layout, ball[0], ball[1], red, green)
            self._cues[columns.ONLY_REACHABLE] = red - green
        return bundle

    def _compile_ahead(self, layout: Layout) -> None:
        """Call the later kernels now, while another process may be compiling the flights."""
        reachable_targets(layout, 0.0, 0.0, True, True)
        best_policy(self.params, gather([np.ones((1, EVIDENCE_SIZE))]))

    def _track(self, view: TableState, bundle: Bundle, key: Key) -> Bundle:
        params, cues = self.params, self._cues
        if len(bundle.trails) < params.paths:  # No occluder hides the ball, so it is just lost.
            return bundle
        if self._paces is None:
            self._paces = np.random.default_rng(key).lognormal(0, params.pace_sd, params.paths)
        ages_s = (view.time_s - bundle.starts_s) * self._paces
        places, _, covered = whereabouts(view.layout, bundle, ages_s)
        if not covered.any():  # The ball is lost: nothing more is learnt until it shows.
            cues[columns.EXPOSED] = 0.0
            return bundle
        parents = choose_parents(covered.astype(np.float64), params.paths, key)
        self._paces, places, self.simulations = self._paces[parents], places[parents], params.paths
        sample = places[:: math.ceil(params.paths / _GLANCES), :TIME]
        cues[columns.GLANCE] = glance(view.layout, sample).mean(axis=0)
        cues[columns.IN_VIEW], cues[columns.EXPOSED] = 0.0, 1 - covered.mean()
        course = (bundle.speed, view.time_s, params.horizon_s, self._spreads(cues[None])[0])
        return launch(view.layout, places, *course, key, params.paths)


BumperBest.fitting = BumperBest.plan(
    policy=POLICY, held=("position_radii", "tempo"), draft={"paths": 200}, mechanisms=MECHANISMS
)
