"""From a run folder, a `.zip` or the word "pretrained" to an agent."""

import inspect
from pathlib import Path
from typing import Any

import numpy as np

from pargym.agents.agent import Agent
from pargym.agents.networks.table_agent import TableAgent
from pargym.agents.pretrained import load_pretrained
from pargym.agents.storage import zoo_runs
from pargym.agents.storage.checkpoints import LOGITS, loader_for
from pargym.agents.storage.runs import Run, find_runs, is_run, reading
from pargym.agents.storage.zip_agent import ZipAgent, read_zip
from pargym.envs.game import Game
from pargym.envs.sources.source import EnvSource, game_or_source
from pargym.errors import UsageError
from pargym.files import PathLike
from pargym.policies.compatibility import fit
from pargym.policies.settings import Policy


def load_agent(source: PathLike, *, env: Any = None, seed: int | None = None, **settings: Any) -> Agent:
    """Load a trained agent. It has Stable-Baselines3's `predict`, and takes only legal actions.

    Loading a `.zip` runs the code in it, so load only those that you trust.

    Args:
        source: A run folder (for its best checkpoint), a Stable-Baselines3 `.zip`, an RL Zoo's run folder
            (for its last `.zip`), or `"pretrained"`.
        env: What it is to play: an id, or an env. All but a run folder of pargym's need it.
        seed: Seeds the agent's sampling. Without it, the agent draws from NumPy's global generator.
        **settings: `env_kwargs` for an id's options, `depth` for an n-tuple agent, and for a `.zip`,
            `normalize`: the `VecNormalize` that it trained behind, its saved file, or False for none.

    Returns:
        The agent.

    Raises:
        UsageError: The source is missing or damaged, or the agent does not fit `env`.
    """
    where = None if env is None else game_or_source(env, settings.pop("env_kwargs", None))
    game = where if isinstance(where, Game) else None
    path = None if source == "pretrained" else located(Path(source))
    if isinstance(where, EnvSource):
        require_table_run(source, where)
    if path is not None and path.is_dir():
        agent = _load_run(path, settings)
    elif game is None:
        raise UsageError(f"{source} does not say which game to play; give env= too")
    else:
        check_settings(settings, [] if path is None else ["normalize"], str(source))
        agent = (
            load_pretrained(game)
            if path is None
            else ZipAgent(read_zip(path, game.id, game, **settings), game)
        )
    if isinstance(where, EnvSource):
        fit(agent, Policy(agent), where, str(source))  # It refuses other spaces.
    agent = agent if game is None else agent.for_game(game)
    agent.set_random_seed(seed)
    return agent


def require_table_run(source: PathLike, env: EnvSource) -> None:
    """Refuse any other agent for an env that is not one of our games."""
    if source == "pretrained" or located(Path(source)).is_file() or not Run.read(Path(source)).table:
        raise UsageError(f"{source} is an agent for one of pargym's games, and {env.id} is not one")


def located(path: Path) -> Path:
    """The folder to read as a run, or the file to read as a model."""
    if not path.exists():
        if (zipped := Path(f"{path}.zip")).is_file():  # as Stable-Baselines3's own `load` allows
            return zipped
        raise UsageError(f"there is no {path}; give a run folder, a Stable-Baselines3 .zip or 'pretrained'")
    if not path.is_dir() or is_run(path):
        return path
    if model := zoo_runs.last_model(path):
        return model
    others = sorted(path.glob("*.zip")) or sorted(filter(zoo_runs.last_model, path.glob("*/")))
    if others and not find_runs(path):
        raise UsageError(f"{path} is not a run folder; name one of its models, such as {others[0]}")
    return path


def _load_run(folder: Path, settings: dict[str, Any]) -> Agent:
    run = Run.read(folder)
    load = loader_for(run.algo)
    known = [] if run.table else list(inspect.signature(load).parameters)[2:]
    check_settings(settings, known, f"a {run.algo} agent")
    checkpoint = run.best or run.last
    if checkpoint is None:
        raise UsageError(f"{folder} has no checkpoint yet; wait for one, or go on with --resume")
    try:
        with reading(folder, errors=(OSError,)):
            if run.table:
                logits = np.load(checkpoint.verified(folder) / LOGITS)
                return TableAgent(run.read_table(folder), logits)
            return load(run.game, checkpoint.verified(folder), **settings)
    except UsageError:
        if Run.read(folder) == run:
            raise
    return _load_run(folder, settings)  # it is still training, and has just replaced that checkpoint


def check_settings(settings: dict[str, Any], known: list[str], owner: str) -> None:
    for name in settings:
        if name not in known:
            raise UsageError(f"{owner} has no setting {name!r}; it takes {', '.join(known) or 'none'}")
