"""The command that replays an episode from a report."""

from collections.abc import Mapping
from typing import Any

from pargym.literals import as_typed
from pargym.shell import command_line


def watch_command(env: str, policy: str, options: Mapping[str, Any], *flags: object) -> str:
    settings = [word for key, value in options.items() for word in ("--set", f"{key}={as_typed(value)}")]
    policy = f"./{policy}" if policy.startswith("-") else policy
    return command_line(["pargym", "watch", env, policy, *settings, *flags, "--explain"])
