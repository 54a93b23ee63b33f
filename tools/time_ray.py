"""Time one comparison with `--jobs 2` and on two Ray nodes of a core each. Run it under ray_sandbox.py."""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from ray_sandbox import add_node, cluster

COMPARISON = ["compare", "Slide2048", "expectimax"]


def timed(*arguments: str) -> tuple[float, str]:
    """The seconds that the whole command takes, and its results."""
    with TemporaryDirectory() as folder:
        results, start = Path(folder, "results.json"), time.monotonic()
        command = [sys.executable, "-m", "pargym", *COMPARISON, *arguments, "--json", str(results)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return time.monotonic() - start, results.read_text()


def main(episodes: str) -> None:
    timed("--episodes", "1")  # compiles
    local, expected = timed("--episodes", episodes, "--jobs", "2")
    with cluster() as nodes:
        add_node(nodes)
        remote, results = timed("--episodes", episodes, "--ray", nodes.address)
    if results != expected:
        raise SystemExit("the cluster's results differ from the local ones")
    print(f"pargym {' '.join(COMPARISON)} --episodes {episodes}, with equal results:")
    print(f"--jobs 2: {local:.0f} s; --ray: {remote:.0f} s; overhead {remote / local - 1:.0%}")


if __name__ == "__main__":
    main(sys.argv[1])
