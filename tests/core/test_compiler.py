"""The compile cache and its errors, on a user's own files."""

import enum
import os
import subprocess
import sys
from collections import namedtuple

import numba
import numpy as np
import pytest
from numba.experimental import jitclass
from numba.extending import overload, register_jitable

from pargym.compiling.decorators import CompileError, inline, kernel

CALLEE = "from pargym.compiling.decorators import inline\nN = {}\n@inline\ndef answer():\n    return N + {}\n"
CALLER = """
import callee
from pargym.compiling.decorators import kernel
@kernel(name="caller")
def ask():
    return callee.answer()
"""


@pytest.fixture
def project(tmp_path):
    (tmp_path / "callee.py").write_text(CALLEE.format(1, 0))
    (tmp_path / "caller.py").write_text(CALLER)
    return tmp_path


def ask(project, cache=None):
    argv = [sys.executable, "-B", "-c", "from caller import ask; print(ask())"]
    env = os.environ | {"NUMBA_CACHE_DIR": cache or str(project / "cache")}
    done = subprocess.run(argv, cwd=project, env=env, capture_output=True, text=True, check=True)
    return int(done.stdout), "compiling caller" in done.stderr


def test_a_change_in_another_file_is_never_served_stale(project):
    assert [ask(project), ask(project)] == [(1, True), (1, False)]
    (project / "callee.py").write_text(CALLEE.format(22, 0))
    assert ask(project) == (22, True)
    (project / "callee.py").write_text(CALLEE.format(22, 300))
    assert ask(project) == (322, True)


@pytest.mark.parametrize("kept", [0, 1000])
def test_a_damaged_file_is_compiled_again_and_replaced(project, kept):
    ask(project)
    (stored,) = project.rglob("*.nbc")
    stored.write_bytes(stored.read_bytes()[:kept])
    assert [ask(project), ask(project)] == [(1, True), (1, False)]


def test_no_writable_folder_is_needed(project):
    assert ask(project, cache="/dev/null/cache") == (1, True)


def test_an_error_names_the_innermost_function_in_a_few_lines():
    @inline
    def misspelt(number):
        return number.reel

    @kernel
    def outer(number):
        return misspelt(number)

    with pytest.raises(CompileError, match=r"misspelt\(\) at .*test_compiler.py, line \d+: .*reel") as raised:
        outer(1.0)
    assert len(str(raised.value)) < 400


def test_a_full_disk_costs_only_time_and_leaves_nothing_half_written(project):
    limit = "import resource\nresource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))\n"
    (project / "caller.py").write_text(limit + CALLER)
    assert ask(project) == (1, True)
    assert not list((project / "cache/compiled").iterdir())


@pytest.fixture
def program(monkeypatch, tmp_path):
    """Runs a source as a new program would, with a cache of its own. Gives the names that it made."""
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))

    def run(source, module="mine"):
        tools = [enum, numba, jitclass, register_jitable, overload, inline, kernel]
        names = {tool.__name__: tool for tool in tools} | {"np": np, "__name__": module}
        names["__file__"] = str(tmp_path / f"{module}.py")
        exec(source, names)
        return names

    return run


@pytest.mark.parametrize(
    ("source", "use"),
    [
        ("class Thing(enum.IntEnum):\n    A = {}", "Thing.A.value"),
        ("@numba.vectorize\ndef thing(x): return x * {}", "thing(1)"),
        ("@jitclass([])\nclass Thing:\n    def __init__(s): pass\n    def a(s): return {}", "Thing().a()"),
        ("@register_jitable\ndef thing(): return {}", "thing()"),
        ("TABLE = np.append(np.zeros(5000), [{}, 0, 0, 0, 0])", "TABLE[5000]"),
        (
            "class Set: n = {}\ndef thing(): ...\n@overload(thing)\ndef _():\n n = Set.n\n return lambda: n",
            "thing()",
        ),
        ("@numba.njit('int8()' if {} == 1 else 'int64()')\ndef thing(): return 257", "thing()"),
        ("N = {}\n@numba.njit('int64()')\ndef thing(): return N\nN = 0", "thing()"),
        (
            "@numba.njit(locals=dict(y=numba.int8 if {} == 1 else numba.int64))\ndef f(): y = 257; return y",
            "f()",
        ),
    ],
)
def test_an_edit_to_whatever_compiled_code_can_reach_takes_effect(program, source, use):
    for number in (1, 257):
        assert program(f"{source.format(number)}\n@kernel\ndef use(): return {use}")["use"]() == number


def test_so_does_one_in_a_file_named_like_a_standard_module(program):
    for number in (1, 2):
        assert program(f"@kernel\ndef use(): return {number}", module="turtle")["use"]() == number


def test_so_does_one_in_a_method_that_the_user_gave_to_arrays(project):
    (project / "caller.py").write_text(CALLER.replace("callee.answer()", "callee.np.ones(1).answer()"))
    for number in (1, 22):
        (project / "callee.py").write_text(
            "import numba.extending, numpy as np\n"
            "@numba.extending.overload_method(numba.types.Array, 'answer')\n"
            f"def _(array): return lambda array: {number}"
        )
        assert ask(project) == (number, True)


@pytest.mark.parametrize(("decorator", "at_once"), [("inline", 5), ("kernel", 1), ("numba.njit", 1)])
@pytest.mark.parametrize("first_call", ["use()", "inline(use.py_func)()"])
def test_a_constant_edited_in_a_notebook_leaves_no_old_code(program, decorator, at_once, first_call):
    rules, game = f"@{decorator}\ndef rule(): return N\n", "@kernel\ndef use(): return rule()\n"
    assert program(f"N = 1\n{rules}{game}{first_call}\nN = 5\n{game}")["use"]() == at_once
    assert program(f"N = 5\n{rules}{game}")["use"]() == 5


def test_ordinary_code_is_compiled_once_whatever_else_a_notebook_holds(program):
    source = (
        "size = object()\nTABLE = np.ones(3)\n@numba.njit\ndef count(): return np.int64(TABLE.size)\n"
        "@kernel\ndef use(): return max(count(), 2)\nuse()"
    )
    assert [len(program(source)["use"].stats.cache_hits) for _ in range(2)] == [0, 1]


def test_reordering_a_named_tuples_fields_is_not_served_stale(monkeypatch, tmp_path):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    for fields, expected in [("a b", 1), ("b a", 2)]:
        assert kernel(lambda pair: pair.a)(namedtuple("Pair", fields)(1, 2)) == expected
