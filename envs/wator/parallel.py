"""Wa-Tor as a PettingZoo ParallelEnv, in which every shark is an agent."""

import math
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from pettingzoo import ParallelEnv

from pargym.envs.batch import checked_action
from pargym.envs.rendering import METADATA, Renderer, checked_render_mode
from pargym.envs.wator.game import WaTor
from pargym.envs.wator.parallel_sea import ParallelSea, SharkOutcomes
from pargym.envs.wator.sea import SHARK
from pargym.errors import ArgumentError, UsageError, integer, invalid
from pargym.randomness.streams import check_seed
from pargym.types import Array

MAX_AGENTS = 2_000_000

Observations = dict[str, Array]
Infos = dict[str, dict[str, Any]]


class ParallelWaTor(ParallelEnv):
    """What `parallel_env` gives. All agents share one observation space and one action space."""

    def __init__(
        self, *, render_mode: str | None = None, max_agents: int | None = None, **options: Any
    ) -> None:
        if "player_max_energy" in options:
            raise ArgumentError("parallel_env has no player and no player_max_energy; set shark_max_energy")
        self.game = game = WaTor.from_options(options)
        self._renderer = Renderer("pargym.envs.wator.parallel_view:ParallelWaTorView")
        self.render_mode = checked_render_mode(render_mode)
        self.metadata = {**METADATA, "name": "wator_v0"}
        self._dealt_sharks = int(game.config["sharks"][0])
        if max_agents is None:
            max_agents = min(_ids_enough(game), MAX_AGENTS)
        max_agents = integer("max_agents", max_agents, 2, MAX_AGENTS)
        self.possible_agents = [f"shark_{number}" for number in range(max_agents)]
        self._require_ids_for(self._dealt_sharks)
        self.agents: list[str] = []
        self.state_space = spaces.Box(0, SHARK, (game.height, game.width), np.int64)
        self._observation_space = game.observation_space()
        self._action_space: spaces.Space[Any] = spaces.Discrete(game.n_actions)
        self._sea = ParallelSea(game)

    @property
    def max_steps(self) -> int | None:
        return self.game.max_steps

    def observation_space(self, agent: str) -> spaces.Space[Array]:
        return self._observation_space

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self._action_space

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, Infos]:
        seed = None if seed is None else check_seed(seed)
        outcomes = self._sea.reset(seed, self._given_sea(options))
        self.agents = self._names(outcomes.numbers)
        return self._show(self.agents, outcomes)

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[Observations, dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        sea = self._sea
        outcomes = sea.step(self._checked(actions))
        cut = sea.steps == self.max_steps or self._ran_short_of_ids()
        if cut:  # those born now would never act
            outcomes = SharkOutcomes(*(column[: len(self.agents)] for column in outcomes))
        self.agents = [] if cut else self._names(sea.numbers)

        names, alive = self._names(outcomes.numbers), outcomes.energies > 0
        observations, infos = self._show(names, outcomes)
        rewards, terminations, truncations = (
            dict(zip(names, column.tolist(), strict=True))
            for column in (outcomes.ate.astype(float), ~alive, alive & cut)
        )
        return observations, rewards, terminations, truncations, infos

    def state(self) -> Array:
        """The whole sea, for a central critic: 0 for water, 1 for a fish, 2 for a shark."""
        self._require_started()
        return self.game.kinds(self._sea.cells).astype(np.int64)

    def render(self) -> Any:
        self._require_started()
        return self._renderer.render(self._sea, self)[0]

    def close(self) -> None:
        self._renderer.close()

    def _ran_short_of_ids(self) -> bool:
        """Any living shark may breed in the next step, and its young would need an id."""
        short = self._sea.numbers_used + len(self._sea.numbers) > self.max_num_agents
        if short:
            warnings.warn(
                f"an episode was cut short, since max_agents={self.max_num_agents} left too few ids for the "
                "young; raise it, or lower max_steps",
                stacklevel=3,
            )
        return short

    def _names(self, numbers: Array) -> list[str]:
        return [self.possible_agents[number] for number in numbers.tolist()]

    def _show(self, names: list[str], outcomes: SharkOutcomes) -> tuple[Observations, Infos]:
        if self.render_mode == "human":
            self.render()
        game, census = self.game, self._sea.census()
        observations = game.encode(outcomes.compact, game.observation)
        columns = {
            "action_mask": game.masks(outcomes.compact).astype(np.int8),
            "illegal": outcomes.illegal.tolist(),
            "blocked": outcomes.blocked.tolist(),
            "is_success": ((outcomes.energies > 0) & (self._sea.steps == self.max_steps)).tolist(),
            "energy": outcomes.energies.tolist(),
        }
        infos = (dict(zip(columns, row, strict=True)) | census for row in zip(*columns.values(), strict=True))
        return dict(zip(names, observations, strict=True)), dict(zip(names, infos, strict=True))

    def _checked(self, actions: Mapping[str, Any]) -> Array:
        self._require_started()
        if not self.agents:
            raise ResetNeeded("the episode has ended; call reset() before the next step()")
        if not isinstance(actions, Mapping):
            raise invalid("actions", actions, "a dict with an action for each of env.agents")
        if idle := next((agent for agent in self.agents if agent not in actions), None):
            raise UsageError(f"{idle} has no action; give one for each of env.agents, the newborn too")
        return np.array([checked_action(actions[agent], self.game) for agent in self.agents], np.int64)

    def _given_sea(self, options: Mapping[str, Any] | None) -> Array | None:
        if options is not None and not isinstance(options, Mapping):
            raise invalid("options", options, "a dict")
        if not options or self.game.position_key not in options:
            if not self._dealt_sharks:
                raise UsageError(
                    f"shark_density={self.game.shark_density} leaves this sea no shark; raise it"
                )
            return None
        kinds = np.minimum(self.game.parse_kinds(options[self.game.position_key]), SHARK)
        sharks = int(np.count_nonzero(kinds == SHARK))
        if not sharks:
            raise UsageError("world must have at least one S, for an agent")
        self._require_ids_for(sharks)
        return self.game.newborns(kinds)

    def _require_ids_for(self, sharks: int) -> None:
        if 2 * sharks > self.max_num_agents:
            allowed = f"at least twice the {sharks:,} sharks at the start (and at most {MAX_AGENTS:,})"
            raise invalid("max_agents", self.max_num_agents, allowed)

    def _require_started(self) -> None:
        if not self._sea.numbers_used:
            raise ResetNeeded("call reset() first")


def _ids_enough(game: WaTor) -> int:
    """So many that they cannot run short: a full sea at first, one more each breed time, and one spare."""
    assert game.max_steps is not None
    return game.width * game.height * (2 + math.ceil(game.max_steps / game.shark_breed_time))
