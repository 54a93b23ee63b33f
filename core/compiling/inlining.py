"""Inline functions, compiled only as far as the kernel that calls them needs.

For every function, numba builds a wrapper for Python, optimises it together with all that it calls, and
makes machine code. For a helper that is only ever inlined, that work is thrown away, and it is most of the
wait on first use. So compiled callers get the helper's bare LLVM code, and the kernel is optimised once.
"""

from collections.abc import Callable
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher


class InlineFunction(CPUDispatcher):
    """An ordinary compiled function when Python calls it, and bare code when compiled code does."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        options = options | {"nopython": True, "forceinline": True}
        super().__init__(function, targetoptions=dict(options))
        self._bare = self._new_bare()

    def forget_code(self) -> None:
        """Have later callers compile it anew, as after a constant that it reads has changed."""
        if self._bare.overloads:
            self._bare = self._new_bare()

    def _new_bare(self) -> "_BareFunction":
        return _BareFunction(
            self.py_func, targetoptions=dict(self.targetoptions), pipeline_class=_BareCompiler
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return InlineFunction, (self.py_func, self.targetoptions)

    @property
    def _numba_type_(self) -> Any:
        return self._bare._numba_type_


class _BareFunction(CPUDispatcher):
    def add_overload(self, cres: Any) -> None:
        self.overloads[tuple(cres.signature.args)] = cres  # and no entry for Python to call


class _BareCompiler(Compiler):
    def compile_extra(self, func: Callable[..., Any]) -> Any:
        state = self.state
        state.flags.no_compile = state.flags.no_cpython_wrapper = True
        state.library = library = _BareLibrary(state.targetctx.codegen(), func.__qualname__)
        result = super().compile_extra(func)
        if library.calls_python:
            library.codegen.set_env(result.fndesc.env_name, result.environment)
        # Callers find the code by its entry point, and any unique object will do for that.
        state.targetctx.insert_user_function(library, result.fndesc, [library])
        return result._replace(entry_point=library)


class _BareLibrary(JITCodeLibrary):
    calls_python = False  # as `print` does. Such code needs an address for its Python objects.

    def add_ir_module(self, ir_module: Any) -> None:
        self.calls_python |= "PyGILState_Ensure" in ir_module.globals
        super().add_ir_module(ir_module)

    def _optimize_functions(self, _module: Any) -> None:
        pass

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        if self.calls_python:
            super()._finalize_final_module()
        self._finalized = True
