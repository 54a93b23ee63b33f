"""A uniform or normal draw, of which only an interval is known. Comparing it picks a narrower one."""

import itertools
import math
import operator
from collections.abc import Callable
from statistics import NormalDist
from typing import Any, NoReturn

import numpy as np

from pargym.listing.plain.chance.core import TAIL, Chance, Options
from pargym.listing.plain.markers.shims import try_shims
from pargym.listing.plain.signals import Restart, refuse, send, users_line
from pargym.tabular.graph import NoisyReward

_SLIVER = 1e-14  # Probabilities that are meant to sum to 1 may fall short by this.
_KEPT = "kept, or used as a number"
_STANDARD = NormalDist()
_FARTHEST = -_STANDARD.inv_cdf(TAIL / 2)
_NUMBERS = (int, float, np.integer, np.floating, np.bool_)
_RELATIONS: dict[Any, Any] = {
    np.less: operator.lt,
    np.less_equal: operator.lt,
    np.greater: operator.gt,
    np.greater_equal: operator.gt,
}
_MIRRORED = {operator.lt: operator.gt, operator.gt: operator.lt}


def uniform(chance: Chance, low: float, high: float) -> Any:
    if chance.sampler and chance.sampler.is_concrete:
        return low + (high - low) * chance.sampler.fraction()
    return ContinuousDraw(((Variable(chance, False, 0.0, 1.0), high - low),), low) if high != low else low


def normal(chance: Chance, mean: float, deviation: float) -> Any:
    if chance.sampler and chance.sampler.is_concrete:
        return mean + deviation * _STANDARD.inv_cdf(max(chance.sampler.fraction(), TAIL))
    return (
        ContinuousDraw(((Variable(chance, True, -math.inf, math.inf), deviation),), mean)
        if deviation
        else mean
    )


def refuse_continuous(chance: Chance, line: str, how: str = _KEPT) -> NoReturn:
    """The first time, it begins the work again, to find the line."""
    if not line:
        chance.notes_lines = True
        send(Restart())
    refuse(
        f"the continuous draw {line} is {how}, so it has endless outcomes; only shift, scale, compare or "
        "round such a draw, or add it to the reward"
    )


class Variable:
    """A standard uniform or normal variable that is known to lie between `low` and `high`."""

    __slots__ = ("chance", "high", "is_normal", "line", "low")

    def __init__(self, chance: Chance, is_normal: bool, low: float, high: float) -> None:
        self.chance, self.is_normal, self.low, self.high = chance, is_normal, low, high
        self.line = chance.line = users_line() if chance.notes_lines else ""

    def narrow(self, cuts: Callable[..., list[float]], *args: Any) -> None:
        """To one of the intervals between some increasing cuts."""
        self.low, self.high = self.chance.pick(self._intervals, cuts, args)

    def is_below(self, cut: float) -> bool:
        if self.low + _SLIVER < cut < self.high - _SLIVER:
            self.low, self.high = self.chance.pick(self._halves, cut)
        return cut > self.low + _SLIVER

    def inside(self) -> float:
        """Any point well within the interval."""
        return (max(self.low, min(self.high, 0) - 1) + min(self.high, max(self.low, 0) + 1)) / 2

    def mean(self) -> float:
        if not self.is_normal:
            return (self.low + self.high) / 2
        return (_STANDARD.pdf(self.low) - _STANDARD.pdf(self.high)) / self._mass(self.low, self.high)

    def _halves(self, cut: float) -> Options:
        low, high = self.low, self.high
        if self.is_normal:
            return self._intervals(list, ([cut],))
        share = (cut - low) / (high - low)
        return ((low, cut), share), ((cut, high), 1 - share)

    def _intervals(self, cuts: Callable[..., list[float]], args: Any) -> Options:
        inner = [cut for cut in cuts(*args) if self.low + _SLIVER < cut < self.high - _SLIVER]
        whole = self._mass(self.low, self.high)
        parts = [
            (ends, self._mass(*ends) / whole) for ends in itertools.pairwise([self.low, *inner, self.high])
        ]
        return [part for part in parts if part[1] > 0]

    def _mass(self, low: float, high: float) -> float:
        if not self.is_normal:
            return high - low
        if low < 0:  # By symmetry, so that a far tail keeps its digits.
            low, high = -high, -low
        return (math.erfc(low / math.sqrt(2)) - math.erfc(high / math.sqrt(2))) / 2


class ContinuousDraw:
    """`shift` plus a multiple of each of some variables. An error that it causes names this class."""

    __slots__ = ("shift", "terms")

    def __init__(self, terms: tuple[tuple[Variable, float], ...], shift: float) -> None:
        self.terms, self.shift = terms, shift

    __class__ = float  # type: ignore[assignment]  # for `isinstance`

    def as_reward(self) -> NoisyReward:
        mean = self.shift + sum(scale * variable.mean() for variable, scale in self.terms)
        normals = [(variable, scale) for variable, scale in self.terms if variable.is_normal]
        widths = [abs(scale) * (each.high - each.low) for each, scale in self.terms if not each.is_normal]
        if len(widths) > 1 or any(math.isfinite(each.low) or math.isfinite(each.high) for each, _ in normals):
            return NoisyReward.around(mean, (math.nan, math.nan))
        return NoisyReward.around(mean, (math.hypot(*(scale for _, scale in normals)), float(sum(widths))))

    def refuse_keeping(self, how: str = _KEPT) -> NoReturn:
        variable = self.terms[0][0]
        refuse_continuous(variable.chance, variable.line, how)

    def _only_term(self) -> tuple[Variable, float]:
        if len(self.terms) > 1:
            self.refuse_keeping("combined with another, and then compared or rounded")
        return self.terms[0]

    def _compare(self, relation: Callable[[Any, Any], Any], other: Any) -> Any:
        if issubclass(type(other), _NUMBERS):
            variable, scale = self._only_term()
            is_less = variable.is_below((float(other) - self.shift) / scale) == (scale > 0)
            return other == other and is_less == (relation is operator.lt)  # NaN is neither
        if type(other) is ContinuousDraw:
            return relation(self - other, 0)
        if not issubclass(type(other), np.ndarray | list | tuple):
            return NotImplemented
        if (numbers := np.asarray(other)).dtype.hasobject:
            return np.vectorize(relation, [np.bool_])(np.array(self, object), numbers)
        variable, scale = self._only_term()
        variable.narrow(
            lambda: sorted({(number - self.shift) / scale for number in numbers.ravel().tolist()})
        )
        return relation(np.float64(self.shift + scale * variable.inside()), numbers)

    def __lt__(self, other: Any) -> Any:
        if type(other) is float and len(self.terms) == 1 and (term := self.terms[0])[1] > 0:  # the usual case
            return term[0].is_below((other - self.shift) / term[1])
        return self._compare(operator.lt, other)

    def __gt__(self, other: Any) -> Any:
        if type(other) is float and len(self.terms) == 1 and (term := self.terms[0])[1] > 0:
            return not term[0].is_below((other - self.shift) / term[1]) and other == other
        return self._compare(operator.gt, other)

    # It is never equal to a given number.
    __le__, __ge__ = __lt__, __gt__

    def __eq__(self, other: object) -> Any:
        return (
            False
            if issubclass(type(other), _NUMBERS) or (type(other) is ContinuousDraw and self - other)
            else self is other
        )

    def __floor__(self) -> int:
        variable, scale = self._only_term()

        def whole_numbers() -> list[float]:
            reach = np.clip([variable.low, variable.high], -_FARTHEST, _FARTHEST) * scale + self.shift
            variable.chance.require_few(np.ptp(reach))
            numbers = np.arange(math.floor(reach.min()), math.ceil(reach.max()) + 1)
            return np.sort((numbers - self.shift) / scale).tolist()

        variable.narrow(whole_numbers)
        if math.isinf(variable.low) or math.isinf(variable.high):  # The far tail counts as its first number.
            edge = (
                variable.high - 0.5 / abs(scale)
                if math.isinf(variable.low)
                else variable.low + 0.5 / abs(scale)
            )
            return math.floor(self.shift + scale * edge)
        return math.floor(self.shift + scale * (variable.low + variable.high) / 2)

    def __ceil__(self) -> int:
        return math.floor(self) + 1

    def __int__(self) -> int:
        below = math.floor(self)
        return below + 1 if below < 0 else below

    __trunc__ = __int__

    def __round__(self, digits: int | None = None) -> Any:
        steps = math.floor(self * 10.0 ** (digits or 0) + 0.5)
        return steps if digits is None else round(steps / 10.0**digits, digits)

    def __add__(self, other: Any) -> Any:
        if issubclass(type(other), _NUMBERS):
            return ContinuousDraw(self.terms, self.shift + float(other))
        if type(other) is not ContinuousDraw:
            return NotImplemented
        scales = dict(self.terms)
        for variable, scale in other.terms:
            scales[variable] = scales.get(variable, 0) + scale
        terms = tuple((variable, scale) for variable, scale in scales.items() if scale)
        return ContinuousDraw(terms, self.shift + other.shift) if terms else self.shift + other.shift

    def __mul__(self, other: Any) -> Any:
        if not issubclass(type(other), _NUMBERS):
            return NotImplemented
        terms = tuple((variable, scale * float(other)) for variable, scale in self.terms)
        return ContinuousDraw(terms, self.shift * float(other)) if other else 0.0

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Any:
        return self * -1

    def __pos__(self) -> Any:
        return self

    def __abs__(self) -> Any:
        return -self if self < 0 else self

    def __sub__(self, other: Any) -> Any:
        return self + -1 * other

    def __rsub__(self, other: Any) -> Any:
        return -self + other

    def __truediv__(self, other: Any) -> Any:
        return self * (1 / other)

    def __floordiv__(self, other: Any) -> Any:
        return float(math.floor(self / other)) if issubclass(type(other), _NUMBERS) else NotImplemented

    def __mod__(self, other: Any) -> Any:
        return self - other * (self // other)

    def __bool__(self) -> bool:
        return True

    def __float__(self) -> float:
        try_shims(None)
        self.refuse_keeping()

    def __hash__(self) -> int:
        self.refuse_keeping()

    def __format__(self, specification: str) -> str:
        return "<a continuous draw>"

    def __deepcopy__(self, memo: Any) -> "ContinuousDraw":
        return self

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        """NumPy applies Python's operators to an array of objects, one entry at a time."""
        if ufunc in (np.isfinite, np.isnan, np.isinf):
            return ufunc(0.0)
        if method == "__call__" and ufunc in _RELATIONS and not options:
            relation = _RELATIONS[ufunc]
            return (
                self._compare(relation, inputs[1])
                if inputs[0] is self
                else self._compare(_MIRRORED[relation], inputs[0])
            )
        return getattr(ufunc, method)(*(np.asarray(each).astype(object) for each in inputs), **options)

    def rint(self) -> float:
        """What `np.round` calls on an object."""
        return float(round(self))

    def item(self) -> "ContinuousDraw":
        return self
