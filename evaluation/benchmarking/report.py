"""The outcome of `benchmark`."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from pargym.evaluation.benchmarking import formats, summary
from pargym.evaluation.benchmarking.results import SuiteResults
from pargym.files import PathLike


@dataclass(frozen=True, eq=False, repr=False)
class Report(SuiteResults):
    """The results of some methods on a suite. It prints as tables, and shows as HTML in a notebook.

    Attributes:
        suite: The suite's name.
        specs: The definition of each task.
        methods: For each method's name, its `runs`, with their returns, curves and versions.
        missing: The method, seed and task of each run that a call planned, and that its folder lacks.
    """

    def save(self, path: PathLike) -> None:
        """Write the report to a file.

        Args:
            path: Its extension chooses what is written. `.json` is everything, for `load`. `.html` is one
                page with all the tables and plots, which needs no network. `.md` and `.tex` are the
                tables, `.csv` has a row for each run, and `.png`, `.pdf` and `.svg` are a figure.

        Raises:
            UsageError: The extension is none of those, or the file cannot be made.
        """
        formats.save(self, path)

    @classmethod
    def load(cls, paths: PathLike | Iterable[PathLike], *more: PathLike) -> Self:
        """Read the folder `out` of a benchmark, or a report that `save` wrote as JSON, or join several.

        Runs under one name become one method. If two files differ in a run that both have, they hold
        different methods, and the later one gets its file's name added.

        Args:
            paths: A folder or a file, or a list of them. A folder gives the runs that have finished.
            *more: More of them.

        Returns:
            A report with the methods and the tasks of all the files.

        Raises:
            UsageError: A path holds no results, two are of different versions of the suites, or two tasks
                share a name and differ.
        """
        joined = formats.read_joined(paths, *more)
        return cls(joined.suite, joined.specs, joined.methods, joined.missing)

    def __repr__(self) -> str:
        return summary.document(self).as_text()

    def _repr_html_(self) -> str:
        return summary.document(self).as_html()
