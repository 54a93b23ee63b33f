"""All that some code can reach: its objects, their classes, and its functions' closures and globals."""

import dis
import functools
import sys
import types
from collections import deque
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from pargym.listing.plain.markers.shims import global_names
from pargym.listing.plain.state.values import (
    ATOMS,
    MISSING,
    ByAttribute,
    Record,
    Walk,
    holders_of,
    is_instance_in_python,
)
from pargym.user_code import is_standard

# Gymnasium keeps these for its own use.
UNWATCHED = frozenset(
    {"spec", "metadata", "_cached_spec", "_saved_kwargs", "_metadata", "_np_random_seed"}
    | {"_ezpickle_args", "_ezpickle_kwargs", "_abc_impl"}
)
CELL = "cell_contents"  # the one name in the namespace of a closure's variable
_ENVS_OF_GYMNASIUM = ("gymnasium.envs.", "gymnasium.wrappers.")


@dataclass(eq=False)
class Namespace:
    """Some named values: an object's attributes, a class's, a module's globals, or a closure's variable.

    Attributes:
        prefix: What stands before a name in a message.
        holder: Reads and writes them.
        is_object: Whether they are all the attributes of one object, so that new ones may appear.
        assigned: The names that some code declares `global` or `nonlocal`, and assigns.
        inner: The namespaces of the objects that its values are, by their names.
    """

    prefix: str
    holder: Any
    names: list[str]
    owner: Any = None
    is_object: bool = False
    inner: dict[str, list["Namespace"]] = field(default_factory=dict)
    assigned: set[str] = field(default_factory=set)

    def label(self, name: str) -> str:
        return self.prefix if name == CELL else self.prefix + name

    def is_fixed_code(self, name: str, value: Any) -> bool:
        """Whether it is a function, class or module, or a function's defaults, that no code assigns anew."""
        is_code = callable(value) or type(value) is types.ModuleType or name.endswith("defaults__")
        return is_code and not self.is_object and name not in self.assigned


class Contents(Walk):
    """All that one value holds, with the records that would put it back.

    Attributes:
        references: The functions, classes, modules, generators and spaces in it.
        objects: Those in it that have namespaces of their own, at which the walk stopped.
        is_running: Whether it holds a running generator, whose changes cannot be seen.
    """

    records: list[Record]

    def __init__(self, value: Any, holder: Any, name: str, objects: dict[int, Any]) -> None:
        super().__init__(objects, [])
        self.references: list[Any] = []
        self.objects: list[Any] = []
        self.is_running = False
        self.key(value, holder, name)

    def on_constant(self, value: Any) -> None:
        self.objects.append(value)

    def on_reference(self, value: Any) -> None:
        self.references.append(value)

    def on_running(self, value: Any) -> Hashable:
        self.is_running = True
        return None

    def on_function(self, value: Any) -> Hashable:
        """Its closure has a namespace of its own."""
        return value.__code__


class Reach:
    """The code of installed libraries is left out, except in the packages of the `roots` themselves.

    Attributes:
        roots: The namespaces of the roots' objects.
        shared: Those of the code, which other objects can reach too.
        objects: Each object that has a namespace, by its id.
        compares_to_booleans: Whether the code has `is True` or `is False`.
        beside_type: The global names in those of its functions that ask for `type(...)`.
    """

    def __init__(self, roots: Iterable[tuple[str, Any]], *, with_code: bool = True) -> None:
        """Each root comes with the prefix for its attributes."""
        roots = list(roots)
        self._packages = {_module_of(root).partition(".")[0] for _, root in roots} - {"gymnasium", "pargym"}
        self._with_code, self._visited, self._spaces = (
            with_code,
            dict[Any, Any](),
            dict[int, list[Namespace]](),
        )
        self._modules: dict[int, Namespace] = {}
        self._waiting: deque[tuple[Namespace, str]] = deque()
        self._contents: dict[tuple[Namespace, str], Contents] = {}
        self.objects: dict[int, Any] = {}
        self.shared: list[Namespace] = []
        self.compares_to_booleans, self.beside_type = False, set[str]()

        self.roots = [
            space for prefix, root in roots if (found := self._object(prefix, root)) for space in found
        ]
        for _, root in roots:
            self._code(root)
        others: deque[tuple[Namespace, str]] = deque()
        while self._waiting or others:
            if not self._waiting:  # Objects come first, so that a container that holds one too stops at it.
                for reference in self.contents(*others.popleft()).references:
                    self._code(reference)
                continue
            namespace, name = self._waiting.popleft()
            if inner := self._object(f"{namespace.prefix}{name}.", namespace.holder.get(name, MISSING)):
                namespace.inner[name] = inner
            else:
                others.append((namespace, name))

    @property
    def namespaces(self) -> list[Namespace]:
        return list(
            dict.fromkeys([*(each for found in self._spaces.values() for each in found), *self.shared])
        )

    def contents(self, namespace: Namespace, name: str, *, anew: bool = False) -> Contents:
        if anew or (namespace, name) not in self._contents:
            value = namespace.holder.get(name, MISSING)
            self._contents[namespace, name] = Contents(value, namespace.holder, name, self.objects)
        return self._contents[namespace, name]

    def within(self, namespace: Namespace, name: str) -> list[Namespace]:
        """The namespaces of the objects that a value is, or holds."""
        if name in namespace.inner:
            return namespace.inner[name]
        return [each for held in self.contents(namespace, name).objects for each in self._spaces[id(held)]]

    def _object(self, prefix: str, value: Any) -> list[Namespace] | None:
        if id(value) not in self._spaces:
            if not is_instance_in_python(value):
                return None
            self.objects[id(value)] = value
            self._spaces[id(value)] = [
                self._namespace(
                    Namespace(prefix, holder, [], value, is_object=True), getattr(holder, "names", holder)
                )
                for holder in holders_of(value)
            ]
            self._code(type(value))
        return self._spaces[id(value)]

    def _namespace(self, namespace: Namespace, names: Iterable[str]) -> Namespace:
        for name in list(names):
            if name not in UNWATCHED and name not in namespace.names:
                namespace.names.append(name)
                self._waiting.append((namespace, name))
        return namespace

    def _code(self, value: Any) -> None:
        if id(value) in self._visited or not self._with_code:
            return
        self._visited[id(value)] = value
        if isinstance(value, type):
            self._class(value)
            for base in value.__bases__:
                self._code(base)
        elif isinstance(value, types.FunctionType):
            self._function(value)
        elif isinstance(value, types.MethodType | functools.partial):
            parts = {
                name: getattr(value, name, None)
                for name in ("__self__", "__func__", "func", "args", "keywords")
            }
            self._shared("", parts, parts)
        elif isinstance(value, staticmethod | classmethod | property | functools.cached_property):
            for name in ("__func__", "fget", "fset", "func"):
                self._code(getattr(value, name, None))
        elif hasattr(type(value), "cache_info"):
            self._code(value.__wrapped__)

    def _class(self, kind: type) -> None:
        if self._is_own(vars(sys.modules[kind.__module__]) if kind.__module__ in sys.modules else {}):
            members = {
                name: each for name, each in vars(kind).items() if not name.startswith("__") or callable(each)
            }
            data = [name for name, each in members.items() if not hasattr(type(each), "__get__")]
            if not hasattr(kind, "__members__"):  # An enumeration never changes.
                self._shared(f"{kind.__name__}.", ByAttribute(kind, data), data)
            for member in members.values():
                self._code(member)

    def _function(self, function: Any) -> None:
        # Even a library's closure may hold the user's function, as a decorator's does.
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            if id(cell) not in self._visited:
                holder = ByAttribute(cell, [CELL])
                self._visited[id(cell)] = self._shared(name, holder, holder.names), cell
            if name in _assigned(function.__code__):
                self._visited[id(cell)][0].assigned.add(CELL)
        if not self._is_own(function.__globals__):
            return
        given = {
            "__defaults__": function.__defaults__ or (),
            "__kwdefaults__": (function.__kwdefaults__ or {}).values(),
        }
        defaults = [name for name, values in given.items() if not ATOMS.issuperset(map(type, values))]
        self._shared(f"{function.__name__}.", ByAttribute(function, defaults), defaults)
        for code in _nested(function.__code__):
            self._globals(function.__globals__, global_names(code), code.co_names)
            self._modules[id(function.__globals__)].assigned |= _assigned(code)
            self.compares_to_booleans |= _compares_to_booleans(code)
            if "type" in global_names(code):
                self.beside_type |= global_names(code)
            for imported in _imports(code):
                self._module(sys.modules.get(imported), code.co_names)

    def _module(self, module: Any, names: tuple[str, ...]) -> None:
        """Those of its globals that the code may name as attributes."""
        if (
            type(module) is types.ModuleType
            and (id(module), names) not in self._visited
            and self._is_own(vars(module))
        ):
            self._visited[id(module), names] = module
            self._globals(vars(module), vars(module).keys() & names, names)

    def _globals(self, module: dict[str, Any], names: Iterable[str], attributes: tuple[str, ...]) -> None:
        if id(module) not in self._modules:
            self._modules[id(module)] = self._shared("the global ", module, [])
        # NumPy itself is left out, since a shim may take its place.
        names = sorted(name for name in names if module.get(name, np) is not np and not name.startswith("__"))
        self._namespace(self._modules[id(module)], names)
        for name in names:
            self._module(module[name], attributes)

    def _shared(self, prefix: str, holder: Any, names: Iterable[str]) -> Namespace:
        self.shared.append(namespace := self._namespace(Namespace(prefix, holder, []), names))
        return namespace

    def _is_own(self, module: dict[str, Any]) -> bool:
        name, file = module.get("__name__") or "", Path(module.get("__file__") or "")
        if name.startswith("pargym.") or is_standard(module):
            return False
        is_installed = not {"site-packages", "dist-packages"}.isdisjoint(file.parts)
        return (
            not is_installed
            or name.partition(".")[0] in self._packages
            or name.startswith(_ENVS_OF_GYMNASIUM)
        )


def _module_of(root: Any) -> str:
    return (
        getattr(root if isinstance(root, type | types.FunctionType) else type(root), "__module__", None) or ""
    )


def _nested(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _nested(constant)


@functools.lru_cache(maxsize=4096)
def _assigned(code: types.CodeType) -> set[str]:
    stores = (each for inner in _nested(code) for each in dis.get_instructions(inner))
    return {each.argval for each in stores if each.opname in ("STORE_GLOBAL", "STORE_DEREF")}


@functools.lru_cache(maxsize=4096)
def _imports(code: types.CodeType) -> list[str]:
    return [each.argval for each in dis.get_instructions(code) if each.opname == "IMPORT_NAME"]


@functools.lru_cache(maxsize=4096)
def _compares_to_booleans(code: types.CodeType) -> bool:
    return any(
        first.argrepr in ("True", "False") and second.opname == "IS_OP"
        for first, second in pairwise(dis.get_instructions(code))
    )
