"""The outcome of `compare`."""

from dataclasses import dataclass

from pargym.evaluation.comparing import formats, table
from pargym.evaluation.comparing.results import Results
from pargym.files import PathLike


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Results):
    """Each policy's result, by name. It prints as a table, and shows as HTML in a notebook."""

    def table(self, *, against: str | None = None) -> str:
        """Write the tables as text, 80 columns wide.

        Args:
            against: The policy that differences are from. By default it is par.

        Returns:
            What `print` shows.
        """
        return table.document(self, against or self.par).as_text()

    def save(self, path: PathLike) -> None:
        """Write the comparison to a file.

        Args:
            path: Its extension chooses what is written. `.json` is everything, for `load`. `.csv` has a row
                for each episode, `.md` and `.tex` are the tables, and `.png`, `.pdf` and `.svg` a figure.

        Raises:
            UsageError: The extension is none of those, or the file cannot be made.
        """
        formats.save(self, path)

    @classmethod
    def load(cls, path: PathLike) -> "Comparison":
        """Read what `save` wrote as JSON, in this release or an earlier one.

        Args:
            path: The file.

        Returns:
            The comparison.

        Raises:
            UsageError: The file is damaged, or from a later release.
        """
        return cls(**formats.read_json(path))

    def __repr__(self) -> str:
        return self.table()

    def _repr_html_(self) -> str:
        return table.document(self, self.par).as_html()
