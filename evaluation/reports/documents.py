"""Tables with notes, as text, HTML, Markdown, LaTeX or CSV. A user's names stay text in all of them."""

import csv
import html
import io
import math
import re
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

WIDTH = 80
NOTHING = "-"

_FOLDED_NAME = 12
_RULED_HEAD = box.Box("    \n    \n -  \n    \n    \n    \n    \n    \n", ascii=True)
# What a spreadsheet would take for a formula, a number, a date or a truth value.
_NOT_PLAIN_TEXT = re.compile(r"\s*(?:[=+\-@].*|[\d.][\d.,:/%eE+\- ]*|true|false)", re.IGNORECASE | re.DOTALL)
_FIGURES = re.compile(r"[-+\d.,%\[\] ]*")
_LATEX = {char: "\\" + char for char in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # at the start of a row, a bracket or a star would belong to the line break before it
    "*": "{*}",
    "`": r"\textasciigrave{}",
}


class Section(NamedTuple):
    """A table. Each row maps the headers to its cells, and the first column names the row."""

    title: str
    rows: list[dict[str, str]]


@dataclass(frozen=True)
class Document:
    """A table with no rows is left out, and so is a column with nothing in it."""

    heading: str
    sections: list[Section]
    notes: list[str]
    commands: Sequence[tuple[str, str]] = ()  # what each does, and the line to paste

    def as_text(self) -> str:
        console = Console(file=io.StringIO(), width=10**6, color_system=None, force_jupyter=False)
        console.print(Text(textwrap.fill(printable(self.heading), WIDTH)))
        for title, (headers, *rows) in self._tables():
            table = Table(box=_RULED_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
            # Only the first column folds. Where that is not enough, the table is wider, so nothing is cut.
            others = sum(
                max(map(cell_len, column)) + 2 for column in list(zip(headers, *rows, strict=True))[1:]
            )
            table.add_column(
                Text(headers[0]), overflow="fold", max_width=max(_FOLDED_NAME, WIDTH - 1 - others)
            )
            for header in headers[1:]:
                table.add_column(Text(header), justify="right")
            for row in rows:
                table.add_row(*map(Text, row))
            console.print(Text(f"\n{title}" if title else ""))
            console.print(table)
        lines = [line.rstrip() for line in console.file.getvalue().splitlines()]  # type: ignore[attr-defined]
        notes = [textwrap.fill(printable(note), WIDTH, subsequent_indent="  ") for note in self.notes]
        commands = [printable(line) for pair in self.commands for line in pair]  # whole, to be pasted
        return "\n".join([*lines, "", *notes, *commands]).rstrip()

    def as_html(self) -> str:
        parts = [tag("p", self.heading), *(html_table(*table) for table in self._tables())]
        parts += [tag("p", note) for note in self.notes]
        parts += [tag("p", purpose) + tag("pre", line) for purpose, line in self.commands]
        # The classes keep a notebook from reading a name with dollar signs as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'

    def as_markdown(self) -> str:
        blocks = [_markdown(self.heading)]
        for title, rows in self._tables():
            lines = [f"| {' | '.join(map(_markdown, row))} |" for row in rows]
            lines.insert(1, "|---|" + "--:|" * (len(rows[0]) - 1))
            blocks += [f"**{_markdown(title)}**"] * bool(title) + ["\n".join(lines)]
        return "\n\n".join([*blocks, *map(_markdown, self.notes)])

    def as_latex(self) -> str:
        r"""For `\input`, in a document that uses the package booktabs."""
        blocks = [r"% Needs \usepackage{booktabs}" + "\n" + _latex(self.heading)]
        for title, rows in self._tables():
            head, *body = (" & ".join(map(_latex, row)) + r" \\" for row in rows)
            begin = rf"\begin{{tabular}}{{l{'r' * (len(rows[0]) - 1)}}}"
            lines = [begin, r"\toprule", head, r"\midrule", *body, r"\bottomrule", r"\end{tabular}"]
            blocks += [r"\medskip\noindent\textbf{" + _latex(title) + "}"] * bool(title)
            blocks.append("\n".join([r"\medskip\noindent", *lines]))
        return "\n\n".join([*blocks, *(r"\noindent " + _latex(note) for note in self.notes)])

    def _tables(self) -> list[tuple[str, list[list[str]]]]:
        return [(section.title, cells(section)) for section in self.sections if section.rows]


def cells(section: Section) -> list[list[str]]:
    """The headers and then each row, without the columns that have nothing in them."""
    first, *others = section.rows[0]
    kept = [first, *(key for key in others if any(row[key] != NOTHING for row in section.rows))]
    return [
        list(map(printable, line)) for line in (kept, *([row[key] for key in kept] for row in section.rows))
    ]


def tag(name: str, text: str) -> str:
    return f"<{name}>{html.escape(printable(text))}</{name}>"


def html_table(title: str, rows: list[list[str]]) -> str:
    head = "".join(tag("th", header) for header in rows[0])
    body = "".join(f"<tr>{''.join(tag('td', cell) for cell in row)}</tr>" for row in rows[1:])
    return f"<table>{tag('caption', title)}<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"


def write_csv(
    path: Path, headers: Sequence[str], rows: Iterable[Sequence[Any]], names: Iterable[str]
) -> None:
    """Each row begins with one of `names`. One that a spreadsheet would misread gets an apostrophe."""
    shown = {name: f"'{name}" if _NOT_PLAIN_TEXT.fullmatch(name) else name for name in names}
    encoding = "utf-8" if "".join(shown).isascii() else "utf-8-sig"  # Excel needs the mark
    with path.open("w", encoding=encoding, errors="backslashreplace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(headers)
        writer.writerows((shown[name], *rest) for name, *rest in rows)


def printable(text: str) -> str:
    """With line breaks and a terminal's control codes spelt out."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def number(value: float | None, digits: int) -> str:
    return NOTHING if value is None or math.isnan(value) else f"{value:z.{digits}f}"


def span(interval: tuple[float, float] | None, digits: int) -> str:
    if interval is None or math.isnan(interval[0]):
        return NOTHING
    return f"[{number(interval[0], digits)}, {number(interval[1], digits)}]"


def percent(share: float | None) -> str:
    """Only all is 100%, and only none is 0%."""
    if share is None or math.isnan(share):
        return NOTHING
    if 0.99 < share < 1 or 0 < share < 0.01:
        return f"{min(max(share, 0.001), 0.999):.1%}"
    return f"{share:.0%}"


def _markdown(text: str) -> str:
    if _FIGURES.fullmatch(text):
        return text
    return re.sub(r"[\\`*_\[\]|~$#!]|:(?=\S)|^[-+]", r"\\\g<0>", html.escape(printable(text), quote=False))


def _latex(text: str) -> str:
    escaped = "".join(_LATEX.get(char, char) for char in printable(text))
    if _FIGURES.fullmatch(text):
        return re.sub(r"-(?=\d)", "$-$", escaped)
    return re.sub(r"-(?=-)", "-{}", escaped)  # two hyphens would become a dash
