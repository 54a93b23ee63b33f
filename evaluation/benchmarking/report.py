"""The outcome of `benchmark`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

from pargym.evaluation.benchmarking import formats, saving, summary
from pargym.evaluation.benchmarking.results import SuiteResults
from pargym.evaluation.benchmarking.selection import selected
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

    def select(
        self, methods: Iterable[str] | Mapping[str, str] | None = None, tasks: Iterable[str] | None = None
    ) -> Self:
        """Make a report of only some methods and tasks, in the order given.

        Args:
            methods: Their names. A dict from their names to new ones also renames them. By default, all
                that have a run on those tasks.
            tasks: Their names. By default, all.

        Returns:
            A new report.

        Raises:
            UsageError: A name is unknown or is given twice, or a method has no run on those tasks.

        Example:
            >>> paper = report.select({"mine": "Ours", "maskable-ppo": "PPO"}, ["explore-4", "memory-4"])
        """
        part = selected(self, methods, tasks)
        return type(self)(part.suite, part.specs, part.methods, part.missing)

    def save(self, path: PathLike, part: str | None = None) -> None:
        """Write the report, or one part of it, to a file.

        Args:
            path: Its extension chooses what is written. `.json` is everything, for `load`. `.html` is one
                page with all the tables and plots, which needs no network. `.md` and `.tex` are the
                tables, `.csv` has a row for each run, and `.png`, `.pdf` and `.svg` are a figure.
            part: `"profile"`, `"tasks"`, `"aggregates"` or `"curves"`, for that one table or figure. Its
                `.html` has both, and its `.csv` has the numbers. The curves have no table.

        Raises:
            UsageError: The extension is none of those or does not suit the part, or the file cannot be made.
        """
        saving.save(self, path, part)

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
