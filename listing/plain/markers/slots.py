"""What has been learnt about each attribute that changes."""

from collections.abc import Iterable
from enum import Enum, auto
from typing import Any, NoReturn

from pargym.listing.plain.signals import Restart, send


class Role(Enum):
    """A slot only ever moves down this list, and the listing then begins again."""

    CONSTANT = auto()  # It is checked after each replay.
    COUNTER = auto()  # Every episode begins with the same integer, and every step adds the same.
    IGNORED = auto()  # Its value is never read.
    STATE = auto()


class Origin:
    """Where a marker's value comes from."""

    is_entropy = False  # whether it differs from episode to episode, as a seed should
    is_true = False
    is_mutable = False  # whether it has been seen to hold a container

    def on_read(self) -> None:
        """Learn from it, so that the same marker is not made again. Or refuse."""
        raise NotImplementedError

    def on_change(self, is_inside: bool) -> None:
        """Its value, or a part of that, is changed in place."""

    def on_sharing(self, *, inside: bool) -> None:
        """Its value, or a part of that, may also be held by something else."""

    def on_holding_objects(self) -> None:
        """It may hold something that code can test with `is`."""

    def on_entry_taken(self) -> None:
        """Code has taken out one of its entries."""


class Slot(Origin):
    """One attribute: of one object, or of each object of one class that the state holds.

    Attributes:
        is_carried: Whether `reset` reads it, or leaves it as it was, though it is part of the state.
        was_compared: Whether it is a counter whose comparison with a number turns at some step.
        was_ignored: Whether a marker has stood for it.
        usual: What it holds after a step that has done nothing unusual to it.
        first: A counter's value after `reset`.
        stride: What each step adds to a counter.
        made: The markers that stand for a counter.
    """

    def __init__(self, label: str, role: Role, holder: Any = None, name: str = "") -> None:
        self.label, self.role, self.origins = label, role, (self,)
        self._holder, self._name = holder, name
        self.is_carried = self.is_in_wrapper = self.was_compared = self.was_ignored = False
        self.usual: Any = self
        self.first: Any = None
        self.stride: int | None = None
        self.made: dict[Any, Any] = {}
        # Each may hold False for the value itself, and True for a part of it. A change to what is also
        # shared could be seen through another attribute, so the slot is then part of the state.
        self._changed: set[bool] = set()
        self._shared: set[bool] = set()
        self.holds_objects = self._gives_entries = False

    def put(self, value: Any) -> None:
        self._holder[self._name] = value

    def on_read(self) -> None:
        # Only `reset` is given markers for parts of the state.
        self.is_carried = self.role is Role.STATE
        self.role = Role.STATE

    def on_change(self, is_inside: bool) -> None:
        """A marker swallows the change, which is wrong if the state would have shown it."""
        self._changed.add(is_inside)
        if is_inside in self._shared or self.role is Role.STATE:
            promote(self.origins)

    def on_sharing(self, *, inside: bool) -> None:
        self._shared |= {True, inside}
        if self._changed & self._shared:
            promote(self.origins)

    def on_holding_objects(self) -> None:
        """No marker can notice `entry is None`."""
        self.holds_objects = True
        if self._gives_entries:
            promote(self.origins)

    def on_entry_taken(self) -> None:
        self._gives_entries = True
        if self.holds_objects or self.role is Role.STATE:
            promote(self.origins)

    def stop_counting(self) -> NoReturn:
        self.role = Role.IGNORED
        send(Restart())


def promote(origins: Iterable[Origin]) -> NoReturn:
    """These have been read. A clock among them is to blame only if no attribute is."""
    origins = list(dict.fromkeys(origins))
    for origin in [each for each in origins if not each.is_entropy] or origins:
        origin.on_read()
    send(Restart())
