"""Tables with notes, as text, HTML, Markdown, LaTeX or CSV. A user's names stay text in all of them."""

import csv
import html
import io
import math
import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice, product
from pathlib import Path
from typing import Any, NamedTuple

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from pargym.evaluation.reports import latex
from pargym.evaluation.reports.cell import Cell

WIDTH = 80
NOTHING = "-"

_FOLDED_NAME, _LONGEST_WORD = 12, 20  # a longer word, such as a path, may be broken
# What is folded beside the first column, and the gap between columns. Each is narrower than the last.
_TEXT_LAYOUTS = (("nothing", 2), ("headers", 2), ("headers", 1), ("all", 1))
_RULED_HEAD = box.Box("    \n    \n -  \n    \n    \n    \n    \n    \n", ascii=True)
# What a spreadsheet would take for a formula, a number, a date, an error or a truth value.
_MONTH = (
    "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?"
)
_NOT_PLAIN_TEXT = re.compile(
    rf"\s*(?:[=+\-@#'].*|[($]?[\d.][\d.,:/%eE+\- )]*(?:[ap]m|{_MONTH})?|{_MONTH}[ -]?\d+|true|false)\s*",
    re.IGNORECASE | re.DOTALL,
)
_FIGURES = re.compile(r"[-+\d.,%\[\] ]*")


class Section(NamedTuple):
    """A table. Each row maps the headers to its cells, and the first column names the row.

    Attributes:
        label: With one, the table is a float in LaTeX, to which a paper can refer.
        caption: What that float says after the title.
    """

    title: str
    rows: Sequence[Mapping[str, str | Cell]]
    label: str = ""
    caption: str = ""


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
        for section in self._shown():
            console.print(Text(f"\n{printable(section.title)}" if section.title else ""))
            console.print(_text_table([[cell.text for cell in row] for row in _cells(section)]))
        lines = [line.rstrip() for line in console.file.getvalue().splitlines()]  # type: ignore[attr-defined]
        notes = [textwrap.fill(printable(note), WIDTH, subsequent_indent="  ") for note in self.notes]
        commands = [printable(line) for pair in self.commands for line in pair]  # whole, to be pasted
        return "\n".join([*lines, "", *notes, *commands]).rstrip()

    def as_html(self) -> str:
        parts = [tag("p", self.heading), *map(html_table, self._shown())]
        parts += [tag("p", note) for note in self.notes]
        parts += [tag("p", purpose) + tag("pre", line) for purpose, line in self.commands]
        # The classes keep a notebook from reading a name with dollar signs as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'

    def as_markdown(self) -> str:
        blocks = [_markdown(self.heading)]
        for section in self._shown():
            rows = _cells(section)
            lines = [f"| {' | '.join(map(_markdown_cell, row))} |" for row in rows]
            lines.insert(1, "|---|" + "--:|" * (len(rows[0]) - 1))
            if section.title:
                blocks.append(f"**{_markdown(section.title)}**")
            blocks.append("\n".join(lines))
        return "\n\n".join([*blocks, *map(_markdown, self.notes)])

    def as_latex(self, *, only_tables: bool = False) -> str:
        r"""For `\input`. With `only_tables`, the heading and the notes are comments."""

        def paragraph(text: str) -> str:
            return f"% {printable(text)}" if only_tables else rf"{{\raggedright {_latex(text)}\par}}"

        tables = map(_latex_table, self._shown())
        return "\n\n".join([latex.PREAMBLE, paragraph(self.heading), *tables, *map(paragraph, self.notes)])

    def _shown(self) -> list[Section]:
        return [section for section in self.sections if section.rows]


def tag(name: str, text: str) -> str:
    return f"<{name}>{html.escape(printable(text))}</{name}>"


def html_table(section: Section) -> str:
    headers, *rows = _cells(section)
    head = "".join(tag("th", header.text) for header in headers)
    body = "".join(f"<tr>{''.join(map(_html_cell, row))}</tr>" for row in rows)
    return (
        f"<table>{tag('caption', section.title)}<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    )


def write_csv(path: Path, headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Text that a spreadsheet would misread gets an apostrophe. So give numbers as numbers."""

    @cache
    def guarded(text: str) -> str:
        return f"'{text}" if _NOT_PLAIN_TEXT.fullmatch(text) else text

    csv.writer(table := io.StringIO()).writerows(
        [guarded(cell) if isinstance(cell, str) else cell for cell in row] for row in chain([headers], rows)
    )
    encoding = "utf-8" if table.getvalue().isascii() else "utf-8-sig"  # Excel needs the mark
    path.write_text(table.getvalue(), encoding, errors="backslashreplace", newline="")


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


def _cells(section: Section) -> list[list[Cell]]:
    """The headers and then each row, without the columns that have nothing in them."""
    rows = [{key: _as_cell(cell) for key, cell in row.items()} for row in section.rows]
    first, *others = rows[0]
    kept = [first, *(key for key in others if any(row[key].text != NOTHING for row in rows))]
    return [list(map(_as_cell, kept)), *([row[key] for key in kept] for row in rows)]


def _as_cell(cell: str | Cell) -> Cell:
    return cell if isinstance(cell, Cell) else Cell(printable(cell))


def _text_table(rows: list[list[str]]) -> Table:
    """It takes the first layout that leaves room for the names. Failing all, it is wider than the screen."""
    names, *others = zip(*rows, strict=True)
    longest = max(map(cell_len, names))
    words = [cell_len(word) for name in names for word in name.split()]
    folded = max([_FOLDED_NAME, *(length for length in words if length <= _LONGEST_WORD)])
    for needed, (fold, gap) in product((longest, min(folded, longest)), _TEXT_LAYOUTS):
        columns = [_folded(column, fold) for column in others]
        widths = [max(map(cell_len, "\n".join(column).split("\n"))) for column in columns]
        room = WIDTH - 1 - sum(widths) - gap * len(widths)
        if room >= needed and (fold != "all" or needed <= folded):
            break
    table = Table(box=_RULED_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, gap - 1))
    table.add_column(Text(names[0]), overflow="fold", max_width=max(needed, room))
    for header, *_ in columns:
        table.add_column(Text(header), justify="right")
    for row in islice(zip(names, *columns, strict=True), 1, None):
        table.add_row(*map(Text, row))
    return table


def _folded(column: Sequence[str], fold: str) -> Sequence[str]:
    """A header is folded to its column's width, as far as whole words allow."""
    header, *cells = column
    if fold == "all":
        cells = [cell if _FIGURES.fullmatch(cell) else textwrap.fill(cell, _LONGEST_WORD) for cell in cells]
        header = textwrap.fill(header, _LONGEST_WORD)
    width = max(1, *map(cell_len, "\n".join(cells).split("\n")))
    if fold != "nothing":
        header = textwrap.fill(header, width, break_long_words=False, break_on_hyphens=fold == "all")
    return [header, *cells]


def _html_cell(cell: Cell) -> str:
    text = tag("strong", cell.text) if cell.is_best else html.escape(cell.text)
    return f"<td>{text} {tag('small', f'±{cell.spread}')}</td>" if cell.spread else f"<td>{text}</td>"


def _markdown_cell(cell: Cell) -> str:
    text = f"**{_markdown(cell.text)}**" if cell.is_best else _markdown(cell.text)
    return f"{text} ± {cell.spread}" if cell.spread else text


def _markdown(text: str) -> str:
    if _FIGURES.fullmatch(text):
        return text
    text = html.escape(printable(text).strip(), quote=False)
    text = re.sub(r"[\\`*_\[\]|~$#!]|:(?=\S)|^[-+]", r"\\\g<0>", text)
    return re.sub(r"^(\d+)([.)] )", r"\1\\\2", text)  # or a note would become an item of a list


def _latex(text: str) -> str:
    return latex.escaped(printable(text))


def _latex_table(section: Section) -> str:
    table = latex.tabular(_cells(section))
    if section.label:
        caption = rf"\caption{{{_latex(f'{section.title}. {section.caption}')}}}\label{{tab:{section.label}}}"
        return "\n".join(
            [r"\begin{table}[htbp]", r"\centering", caption, r"\smallskip", table, r"\end{table}"]
        )
    title = rf"\textbf{{{_latex(section.title)}}}\par\nopagebreak\smallskip\noindent" if section.title else ""
    return rf"\medskip\noindent{title}" + f"\n{table}" + r"\medskip"
