"""What the RL Baselines3 Zoo leaves in a run's folder: models, and in `ENV_ID/` how they were trained."""

from pathlib import Path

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


def trained_on(folder: Path) -> tuple[Game | None, bool]:
    """The game of the models in `folder`, and whether it had wrappers. Reading the records runs code."""
    env_id = next((env_id for env_id in GAMES if (folder / env_id / "args.yml").is_file()), None)
    if env_id is None:
        return None, False
    require("train", "yaml")
    import yaml

    arguments, config = (
        yaml.unsafe_load((folder / env_id / name).read_bytes()) for name in ("args.yml", "config.yml")
    )
    wrapped = bool(config.get("env_wrapper") or config.get("vec_env_wrapper"))
    # The command line's options replace the file's whole. Some, as render_mode, are not the game's.
    given, known = arguments.get("env_kwargs") or config.get("env_kwargs") or {}, make_game(env_id).options()
    return make_game(env_id, {name: value for name, value in given.items() if name in known}), wrapped
