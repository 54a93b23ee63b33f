"""From a run folder, a `.zip` or the word "pretrained" to an agent."""

import inspect
from pathlib import Path
from typing import Any

from pargym.agents.agent import Agent
from pargym.agents.pretrained import load_pretrained
from pargym.agents.storage import zoo_runs
from pargym.agents.storage.checkpoints import loader_for
from pargym.agents.storage.runs import Run, find_runs, is_run, reading
from pargym.agents.storage.zip_agent import ZipAgent
from pargym.envs.game import Game
from pargym.envs.lookup import make_game
from pargym.errors import UsageError
from pargym.files import PathLike


def load_agent(source: PathLike, *, env: Any = None, **settings: Any) -> Agent:
    """The agent in a run folder (its best checkpoint), in a Stable-Baselines3 `.zip`, or "pretrained".

    An RL Zoo's run folder stands for its last `.zip`. All but a run folder of pargym's need `env`: an
    id, with its options as `env_kwargs={...}`, or an env. An agent that does not fit `env` is refused.
    Loading a `.zip` runs the code in it; load only those that you trust.
    """
    game = None if env is None else make_game(env, settings.pop("env_kwargs", None))
    path = None if source == "pretrained" else _located(Path(source))
    if path is not None and path.is_dir():
        agent = _load_run(path, settings)
        return agent if game is None else agent.for_game(game)
    if game is None:
        raise UsageError(f"{source} does not say which game to play; give env= too")
    _check_settings(settings, [], str(source))
    return load_pretrained(game) if path is None else _load_zip(path, game)


def _located(path: Path) -> Path:
    """The folder to read as a run, or the file to read as a model."""
    if not path.exists():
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
    _check_settings(settings, list(inspect.signature(load).parameters)[2:], f"a {run.algo} agent")
    checkpoint = run.best or run.last
    if checkpoint is None:
        raise UsageError(f"{folder} has no checkpoint yet; wait for one, or go on with --resume")
    try:
        with reading(folder, errors=(OSError,)):
            return load(run.game, checkpoint.verified(folder), **settings)
    except UsageError:
        if Run.read(folder) == run:
            raise
    return _load_run(folder, settings)  # it is still training, and has just replaced that checkpoint


def _load_zip(path: Path, game: Game) -> Agent:
    with reading(path.parent, "has a damaged args.yml or config.yml"):
        trained_on = zoo_runs.trained_on(path.parent)
    own = trained_on or game
    saved = zoo_runs.statistics_path(path.parent, own)
    statistics = saved.read_bytes() if saved.is_file() else None
    fault = "is not a Stable-Baselines3 model" + (f", or {saved} is damaged" if saved.is_file() else "")
    with reading(path, fault):
        agent = ZipAgent(path.read_bytes(), own, statistics, known=trained_on is not None)
    return agent.for_game(game)


def _check_settings(settings: dict[str, Any], known: list[str], owner: str) -> None:
    for name in settings:
        if name not in known:
            raise UsageError(f"{owner} has no setting {name!r}; it takes {', '.join(known) or 'none'}")
