"""Run a command where Ray can reach nothing but loopback: `python tools/ray_sandbox.py COMMAND...`.

By default Ray listens on every interface, and asks cloud-metadata and usage-report servers. Here it has
a network of its own, and its processes end with the command. This needs Linux, `unshare` and `ip`.
The command can import this module, and start a `cluster`.
"""

import os
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

NAMESPACES = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
SETTINGS = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # or it swaps 127.0.0.1 for the outward address
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9",  # it still reports that reports are off
}


def main(command: list[str]) -> int:
    with TemporaryDirectory(prefix="ray-") as home:
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")  # or it asks which cloud this is
        own = {"HOME": home, "TMPDIR": home, "PYTHONPATH": str(Path(__file__).resolve().parent)}
        inherited = {name: value for name, value in os.environ.items() if not _leads_elsewhere(name)}
        inside = ["sh", "-c", 'ip link set lo up && "$@"', "sh", *command]
        return subprocess.run([*NAMESPACES, *inside], env=inherited | SETTINGS | own).returncode


def _leads_elsewhere(variable: str) -> bool:
    return variable.startswith("RAY_") or variable.lower().endswith("_proxy")


@contextmanager
def cluster(**env: str) -> Iterator[Any]:
    """Ray's own `Cluster` for one machine, with its head running. `ray start` joins no node on loopback."""
    interfaces = [name for _, name in socket.if_nameindex()]
    if interfaces != ["lo"] or not SETTINGS.items() <= os.environ.items():
        raise RuntimeError("Ray starts only under tools/ray_sandbox.py")
    from ray.cluster_utils import Cluster

    nodes = Cluster()
    try:
        add_node(nodes, **env)
        yield nodes
    finally:
        nodes.shutdown()


def add_node(nodes: Any, **env: str) -> Any:
    """A node of one core, whose processes have these environment variables too."""
    with patch.dict(os.environ, env):
        # Where Ray finds a TPU, it asks a metadata server about it.
        return nodes.add_node(num_cpus=1, resources={"TPU": 0}, include_dashboard=False)


if __name__ == "__main__":
    raise SystemExit(main(sys.argv[1:]))
