"""A table as a Gymnasium Env and as a VectorEnv. Stable-Baselines3's VecEnv is in `agents`."""

from functools import partial
from typing import Any

from gymnasium.vector import AutoresetMode

from pargym.envs.single import BatchEnv
from pargym.envs.table.batch import TableBatch
from pargym.envs.vector import BatchVectorEnv
from pargym.tabular.model import Model


class TableEnv(BatchEnv):
    """What `Table.make` gives."""

    _batch: TableBatch

    def __init__(self, model: Model) -> None:
        super().__init__(TableBatch(model, 1))
        self.metadata = {"render_modes": []}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        batch = self._batch
        self._command[0] = batch.column(action)
        batch.require_playable(self._command)
        batch.ended = self._advance()
        terminated, truncated = self._flags.tolist()
        return self._observe(), self._reward.item(), terminated, truncated, {"action_mask": self._mask.copy()}


class TableVectorEnv(BatchVectorEnv):
    """What `Table.make_vec` gives."""

    def __init__(self, model: Model, num_envs: int, autoreset_mode: AutoresetMode | str) -> None:
        super().__init__(partial(TableBatch, model, num_envs), autoreset_mode)
