"""The outcome of `compare`."""

from dataclasses import dataclass

from pargym.evaluation.comparing import formats, table
from pargym.evaluation.comparing.results import Results
from pargym.files import PathLike


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Results):
    """Each policy's result, by name. It prints as a table, and shows as HTML in a notebook."""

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
