"""What is refused before Ray starts anything."""

import socket
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from pargym.scripts.main import main

needs_ray = pytest.mark.skipif(find_spec("ray") is None, reason="needs the ray extra")


@needs_ray
@pytest.mark.parametrize("command", ["compare", "train"])
def test_a_closed_port_is_one_line_and_leaves_nothing(command, capsys):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        assert main([command, "hanoi", "--ray", address]) == 2
    assert (
        capsys.readouterr()
        .err.splitlines()[-1]
        .startswith(f"pargym: error: no Ray cluster answers at {address}")
    )
    assert not any(Path().iterdir())


@needs_ray
@pytest.mark.parametrize("address", ["local", "", "127.0.0.1", "127.0.0.1:port", "ray://127.0.0.1:9"])
def test_only_a_running_cluster_is_an_address(address, capsys):
    assert main(["compare", "hanoi", "--ray", address]) == 2
    assert "HOST:PORT" in capsys.readouterr().err


def test_the_missing_extra_gives_its_install_command():
    script = "import sys; sys.modules['ray'] = None; from pargym.scripts.main import main; sys.exit(main())"
    command = [sys.executable, "-c", script, "compare", "hanoi", "random", "--ray", "127.0.0.1:9"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2
    assert 'pip install ".[ray]"' in done.stderr
