"""What the RL Baselines3 Zoo leaves in a run's folder: models, and in `ENV_ID/` how they were trained."""

from pathlib import Path
from typing import Any

from pargym.envs.game import Game
from pargym.envs.lookup import make_game
from pargym.errors import require
from pargym.registry import GAMES


def last_model(folder: Path) -> Path | None:
    env_ids = [*GAMES, *sorted(records.parent.name for records in folder.glob("*/args.yml"))]
    models = (folder / f"{env_id}.zip" for env_id in env_ids)
    return next(filter(Path.is_file, models), None)


def statistics_path(folder: Path, env_id: str) -> Path:
    return folder / env_id / "vecnormalize.pkl"


def trained_on(folder: Path) -> Game | None:
    """The game of the models in `folder`, if the Zoo's records are there."""
    env_id = next((env_id for env_id in GAMES if (folder / env_id / "args.yml").is_file()), None)
    if env_id is None:
        return None
    arguments, config = (_read(folder / env_id / name) for name in ("args.yml", "config.yml"))
    # The command line's options replace the file's whole. Some, as render_mode, are not the game's.
    given, known = arguments.get("env_kwargs") or config.get("env_kwargs") or {}, make_game(env_id).options()
    return make_game(env_id, {name: value for name, value in given.items() if name in known})


def had_wrappers(folder: Path, env_id: str) -> bool:
    config = _read(path) if (path := folder / env_id / "config.yml").is_file() else {}
    return bool(config.get("env_wrapper") or config.get("vec_env_wrapper"))


def _read(path: Path) -> Any:
    """Reading one of the Zoo's records runs its code."""
    require("train", "yaml")
    import yaml

    return yaml.unsafe_load(path.read_bytes())
