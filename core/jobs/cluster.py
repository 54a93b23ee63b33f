"""Jobs as plain tasks on a running Ray cluster. No file system is shared with it."""

import logging
import socket
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar
from urllib.parse import urlsplit

import cloudpickle

from pargym.errors import UsageError, invalid, require
from pargym.pickling import dumps
from pargym.registry import with_games
from pargym.user_code import user_modules
from pargym.version import VERSION

require("ray", "ray")

import ray  # noqa: E402

__all__ = ["connected", "run_tasks"]

T = TypeVar("T")

RETRIES = 5  # of a job whose worker or node died
ANSWER_SECONDS = 5
JOIN_SECONDS = 20

_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")


def run_tasks(
    function: Callable[..., T], arguments: Sequence[tuple[Any, ...]], address: str, cores: int
) -> Iterator[tuple[int, T]]:
    """`run_jobs` on the cluster. Whatever ends this early cancels the jobs that are left."""
    with connected(address):
        _check_cores(cores)
        limits = {"env_vars": dict.fromkeys(_THREAD_LIMITS, str(cores))}
        task = ray.remote(num_cpus=cores, max_retries=RETRIES, runtime_env=limits)(_task(VERSION))
        function = with_games(function)
        calls = _stored([(function, *each) for each in arguments])
        pending: dict[Any, int] = {}
        try:
            for index, call in enumerate(calls):
                pending[task.remote(*call)] = index
            while pending:
                # All that are ready at once, since each call costs time for every pending job.
                ready, _ = ray.wait(list(pending), num_returns=len(pending), timeout=0.2)
                for finished in ready:
                    yield pending.pop(finished), _result(finished)
        finally:
            if pending:
                _cancel(list(pending))


def _cancel(jobs: list[Any]) -> None:
    """Ask first, so that the jobs can delete their temporary folders."""
    for job in jobs:
        ray.cancel(job)
    _, running = ray.wait(jobs, num_returns=len(jobs), timeout=1, fetch_local=False)
    for job in running:  # the request does not reach one that waits, or is in compiled code
        ray.cancel(job, force=True)


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Join the cluster for the block. A connection that the program has already is used, and kept."""
    if ray.is_initialized():
        yield
        return
    if address != "auto":
        _check_answers(address)
    _check_joins(address)
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
        yield
    finally:
        ray.shutdown()


def _check_answers(address: str) -> None:
    try:
        parts = urlsplit(f"//{address}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if not host or not port:  # also Ray's "local", which would start a cluster
        raise invalid("ray", address, "the HOST:PORT of a running cluster's head, or auto")
    try:
        socket.create_connection((host, port), ANSWER_SECONDS).close()
    except OSError as error:
        raise ConnectionError(
            f"no Ray cluster answers at {address} ({error.strerror or error}); "
            "check the address, or start one with 'ray start --head'"
        ) from None


def _check_joins(address: str) -> None:
    """Try in a process that can be stopped: `ray.init` has no time limit, and retries for minutes."""
    trial = [sys.executable, "-P", "-c", "import ray, sys; ray.init(sys.argv[1])", address]
    try:
        subprocess.run(trial, capture_output=True, text=True, timeout=JOIN_SECONDS, check=True)
    except subprocess.TimeoutExpired:
        raise ConnectionError(
            f"could not join a Ray cluster at {address} within {JOIN_SECONDS} s; give its head's address, "
            "and run this on one of its nodes ('ray start --address' makes this machine one)"
        ) from None
    except subprocess.CalledProcessError as error:
        last_error = error.stderr.rpartition("Error: ")[2]
        raise ConnectionError(f"could not join a Ray cluster at {address}: {_one_line(last_error)}") from None


def _check_cores(cores: int) -> None:
    """Ray would wait for a larger node for ever. A cluster with no cores at all is about to scale up."""
    most = max(node["Resources"].get("CPU", 0) for node in ray.nodes() if node["Alive"])
    if 0 < most < cores:
        raise invalid("threads", cores, f"at most {most:g}, the cores of the cluster's largest node")


def _task(version: str) -> Callable[..., Any]:
    # Nested, so that it travels by value. It and its arguments, mere bytes, load without pargym.
    def pargym_job(*pickles: bytes) -> Any:
        import importlib
        import pickle

        try:
            found = importlib.import_module("pargym").__version__

            if found != version:
                raise ImportError(f"it has pargym {found}")
            function, *arguments = map(pickle.loads, pickles)
            return function(*arguments)
        except ImportError as error:
            raise OSError(
                f"the Ray worker on {socket.gethostname()} cannot run the job ({error}); "
                f"install pargym {version}, and all that the job imports, on every node"
            ) from None

    return pargym_job


def _result(finished: Any) -> Any:
    try:
        return ray.get(finished)
    except ray.exceptions.RayTaskError as error:
        raise error.cause from error  # as the job would have raised here
    except ray.exceptions.RayError as error:
        raise ConnectionError(f"the Ray cluster gave up on a job: {_one_line(str(error))}") from error


def _stored(calls: list[tuple[Any, ...]]) -> list[list[Any]]:
    """Put each value in the cluster's store once, however many jobs share it: an agent can be large."""
    values = {id(value): value for call in calls for value in call}
    with ExitStack() as stack:
        for module in user_modules():
            if module.__name__ not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        stored = {key: ray.put(_pickled(value)) for key, value in values.items()}
    return [[stored[id(value)] for value in call] for call in calls]


def _pickled(value: Any) -> bytes:
    try:
        return dumps(value)
    except Exception as error:
        name = getattr(value, "name", type(value).__name__)
        raise UsageError(f"{name} cannot be sent to the cluster, as it does not pickle: {error}") from error


def _one_line(text: str) -> str:
    return " ".join(text.split())[:300]
