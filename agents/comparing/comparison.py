"""The outcome of `compare`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from pargym.agents.comparing import formats, statistics, table
from pargym.agents.comparing.results import Difference, PolicyResult
from pargym.files import PathLike


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Mapping[str, PolicyResult]):
    """Each policy's result, by name. It prints as a table, and shows as HTML in a notebook."""

    env: str
    env_kwargs: dict[str, Any]
    seeds: list[int]
    policies: list[PolicyResult]
    par: str | None  # the name under which par took part
    notes: list[str]
    version: str

    def __getitem__(self, name: str) -> PolicyResult:
        for result in self.policies:
            if result.name == name:
                return result
        raise KeyError(f"no policy {name!r} in this comparison; it has {', '.join(self)}")

    def __iter__(self) -> Iterator[str]:
        return (result.name for result in self.policies)

    def __len__(self) -> int:
        return len(self.policies)

    def difference(self, a: str, b: str) -> Difference:
        """The mean of a's return minus b's on the same seed, and its 95% interval."""
        first, second = self[a], self[b]
        if first.deterministic and second.deterministic:
            return Difference(first.mean - second.mean, None)
        return Difference(
            first.mean - second.mean, statistics.difference_interval(first.returns, second.returns)
        )

    def table(self, *, against: str | None = None) -> str:
        """The table as text, 80 columns wide. Differences are from par, or from `against`."""
        return table.as_text(self, against or self.par)

    def save(self, path: PathLike) -> None:
        """Write .json, .csv, or a plot as .png, .pdf or .svg."""
        formats.save(self, path)

    @classmethod
    def load(cls, path: PathLike) -> "Comparison":
        """Read what `save` wrote as JSON."""
        return cls(**formats.read_json(path))

    def __repr__(self) -> str:
        return self.table()

    def _repr_html_(self) -> str:
        return table.as_html(self, self.par)
