"""Stable-Baselines3's PPO as the learner in a table's compiled batch."""

import io
from pathlib import Path
from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import VecNormalize

from pargym.agents.networks.table_agent import TableAgent
from pargym.agents.networks.table_network import TableNetwork, features_of
from pargym.agents.storage.checkpoints import LOGITS
from pargym.agents.training.learners import DivergedError
from pargym.agents.training.sb3 import PPOLearner
from pargym.agents.vec_env import TableVecEnv
from pargym.envs.base_batch import BaseBatch
from pargym.envs.table.batch import TableBatch


class TableLearner(PPOLearner):
    """Its `setup` is a `TableSetup`."""

    def agent(self) -> TableAgent:
        logits = self.model.policy.features_extractor.logits()
        if not np.isfinite(logits).all():
            raise DivergedError
        return TableAgent(self.setup.table, logits)

    def _scaled_envs(self) -> VecNormalize:
        envs = self._scaled(TableVecEnv(self.setup.played, self.params["n_envs"]))
        envs.clip_reward = np.inf  # To clip a rare prize would change which policy is best.
        return envs

    def _network_settings(self) -> tuple[type, dict[str, Any]]:
        table = self.setup.table
        return TableNetwork, {"features": features_of(table), "n_actions": table.actions.count}

    def _batches(self) -> list[BaseBatch]:
        return [TableBatch(self.setup.played, self.params["n_envs"])]

    def _annealed(self, name: str, progress: float) -> float:
        """The entropy bonus falls as a cube. Much of it gets past a detour that works, and then little lets
        nearly equal actions be told apart."""
        return super()._annealed(name, 1 - (1 - progress) ** 3 if name == "ent_coef" else progress)

    def _compile(self) -> None:
        pass

    def _save_agent(self, checkpoint: Path) -> None:
        np.save(file := io.BytesIO(), self.agent().logits)
        (checkpoint / LOGITS).write_bytes(file.getvalue())
