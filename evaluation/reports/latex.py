"""Tables that fit the page of a plain `article`, and need no package but booktabs."""

import re
import textwrap
import unicodedata
from typing import NamedTuple

from pargym.evaluation.reports.cell import Cell

# Without booktabs, the rules are plain ones.
PREAMBLE = (
    "% Looks best with \\usepackage{booktabs}\n"
    r"\providecommand{\toprule}{\hline}\providecommand{\midrule}{\hline}\providecommand{\bottomrule}{\hline}"
)

_PAGE_WIDTH, _PAGE_HEIGHT = 340, 480  # in points; an article has 345 by 550, and a caption takes some
_NARROW_NAME = 20  # in digits; a line of a name may be this wide, however few its letters
_FIGURES = re.compile(r"[-+\d.,%\[\] ]*")
_ESCAPES = {char: "\\" + char for char in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # at the start of a row, a bracket or a star would belong to the line break before it
    "*": "{*}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
}
_GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon "
    "varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
)
_SYMBOLS = dict(zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ", _GREEK.split(), strict=True)) | {
    "\N{MULTIPLICATION SIGN}": "times",
    "\N{PLUS-MINUS SIGN}": "pm",
    "\N{LESS-THAN OR EQUAL TO}": "leq",
    "\N{GREATER-THAN OR EQUAL TO}": "geq",
    "\N{ALMOST EQUAL TO}": "approx",
    "\N{RIGHTWARDS ARROW}": "to",
    "\N{INFINITY}": "infty",
}
# What pdfLaTeX can set as it stands: most letters with accents, dashes and quotation marks.
_SETTABLE = re.compile("[ -~°²³µÀ-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿĂăĆ-ďĒ-ėĚ-ģİıŁ-ňŌ-ťŨ-űŴ-ž–—‘’“”]")  # noqa: RUF001


class _Font(NamedTuple):
    """A size of Computer Modern, with the width of a digit and the height of a line, in points."""

    command: str
    digit: float
    line: float


class _Layout(NamedTuple):
    font: _Font
    padding: float  # on each side of a column, in points
    letters: int  # in a line of a name
    hyphens: bool = False  # a header may be broken at its hyphens
    stacked: bool = False  # a spread goes under its figure
    numbered: bool = False  # the columns are headed by numbers, and a key follows


_NORMAL, _SMALL = _Font(r"\normalsize", 5, 12), _Font(r"\small", 4.63, 11)
_FOOTNOTE, _SCRIPT = _Font(r"\footnotesize", 4.25, 9.5), _Font(r"\scriptsize", 3.99, 8)
_TINY = _Font(r"\tiny", 3.41, 6)

# From the most legible to the most compact.
_LAYOUTS = (
    _Layout(_NORMAL, 6, 30),
    _Layout(_SMALL, 4, 30),
    _Layout(_FOOTNOTE, 3, 24),
    _Layout(_SCRIPT, 2, 20),
    _Layout(_SCRIPT, 2, 20, hyphens=True),
    _Layout(_FOOTNOTE, 3, 20, hyphens=True, stacked=True),
    _Layout(_SCRIPT, 2, 14, hyphens=True, stacked=True),
    _Layout(_SCRIPT, 2, 16, numbered=True),
    _Layout(_SCRIPT, 1.5, 16, stacked=True, numbered=True),
    _Layout(_TINY, 1, 24, numbered=True),
    _Layout(_TINY, 1, 16, stacked=True, numbered=True),
)


class _Line(NamedTuple):
    source: str
    width: float  # in points


def tabular(rows: list[list[Cell]]) -> str:
    """The first row has the headers, and the first column names the others."""
    for layout in _LAYOUTS:
        head, body = _laid_out(rows, layout)
        columns = list(zip(head, *body, strict=True))
        width = sum(max(line.width for cell in column for line in cell) for column in columns)
        height = layout.font.line * sum(max(map(len, row)) for row in (head, *body))
        fits = width + 2 * layout.padding * (len(head) - 1) <= _PAGE_WIDTH
        # A table that is too long at any size is left as legible as its width allows.
        if fits and (height <= _PAGE_HEIGHT or _TINY.line * len(rows) > _PAGE_HEIGHT):
            break
    lines = [
        rf"\begin{{tabular}}{{@{{}}l{'r' * (len(head) - 1)}@{{}}}}",
        r"\toprule",
        _row(head, "b"),
        r"\midrule",
        *(_row(row, "t") for row in body),
        r"\bottomrule",
        r"\end{tabular}",
    ]
    if not fits:
        shrink = r"\providecommand{\resizebox}[3]{#3}\resizebox{\linewidth}{!}{% with \usepackage{graphicx}"
        lines = [shrink, *lines, "}"]
    lines = [rf"{{{layout.font.command}\setlength{{\tabcolsep}}{{{layout.padding}pt}}%", *lines, r"\par}"]
    if layout.numbered:
        key = (f"{number}:~{escaped(cell.text)}" for number, cell in enumerate(rows[0][1:], 1))
        lines.append(rf"{{\smallskip\scriptsize\raggedright {'; '.join(key)}\par}}")
    return "\n".join(lines)


def escaped(text: str) -> str:
    """The text, to be set as it is written."""
    source = "".join(map(_character, unicodedata.normalize("NFC", text)))
    return re.sub(r"([-'])(?=\1)", r"\1{}", source)  # two hyphens would become a dash


def _character(char: str) -> str:
    if char in _SYMBOLS:
        return f"$\\{_SYMBOLS[char]}$"
    if _SETTABLE.fullmatch(char):
        return _ESCAPES.get(char, char)
    # XeLaTeX and LuaLaTeX take any character. pdfLaTeX would stop, so it gets the character's number.
    return rf"{{\ifdefined\Umathcode {char}\else [U+{ord(char):04X}]\fi}}"


def _laid_out(rows: list[list[Cell]], layout: _Layout) -> tuple[list[list[_Line]], list[list[list[_Line]]]]:
    """The headers and the other rows, with the lines of each cell."""
    body = [
        [_name(first.text, layout.letters, layout.font), *(_cell(cell, layout) for cell in others)]
        for first, *others in rows[1:]
    ]
    head = []
    for number, header in enumerate(rows[0]):
        text = str(number) if layout.numbered and number else header.text
        room = max(line.width for row in body for line in row[number]) / layout.font.digit
        pieces = textwrap.wrap(text, 1, break_long_words=False, break_on_hyphens=layout.hyphens)
        longest = max(map(len, pieces), default=1)
        head.append(_name(text, min(max(longest, int(room)), layout.letters), layout.font))
    return head, body


def _cell(cell: Cell, layout: _Layout) -> list[_Line]:
    if not _FIGURES.fullmatch(cell.text):
        return _name(cell.text, layout.letters, layout.font)
    source = re.sub(r"(?<![\d.])-(?=\d)", "$-$", escaped(cell.text))
    figure = _Line(source, _width(re.sub(r"-(?=\d)", "+", cell.text), layout.font))
    if cell.is_best:
        figure = _Line(rf"\textbf{{{source}}}", figure.width * 1.15)
    if not cell.spread:
        return [figure]
    font = _SCRIPT if layout.font.digit > _FOOTNOTE.digit else _TINY
    text = cell.spread.removeprefix("0") if layout.font == _TINY else cell.spread
    spread = _Line(rf"{{{font.command}$\pm${text}}}", _width(f"+{text}", font))
    if layout.stacked:
        return [figure, spread]
    return [_Line(figure.source + spread.source, figure.width + spread.width)]


def _name(text: str, letters: int, font: _Font) -> list[_Line]:
    lines = [_Line(escaped(line), _width(line, font)) for line in textwrap.wrap(text, letters) or [""]]
    is_too_wide = max(line.width for line in lines) > max(1.3 * letters, _NARROW_NAME) * font.digit
    return _name(text, letters - 1, font) if is_too_wide else lines


def _width(text: str, font: _Font) -> float:
    """A close estimate, on the high side."""
    return font.digit * sum(map(_digits_wide, text))


def _digits_wide(char: str) -> float:
    if char in "il.,:;![]'":
        return 0.57
    if char in " -()fjrstI":
        return 0.8
    if char in "0123456789acegoz/*$?":
        return 1
    if char.isascii():
        return 2.1 if char in "MW" else 1.12 if char.islower() and char not in "mw" else 1.67
    return 1.67 if char in _SYMBOLS or _SETTABLE.fullmatch(char) else 10


def _row(cells: list[list[_Line]], anchor: str) -> str:
    """A cell of several lines is a table of its own, anchored by its top or its bottom line."""
    sources = []
    for column, lines in enumerate(cells):
        source = r"\\".join(line.source for line in lines)
        if len(lines) > 1:
            side = "r" if column else "l"
            source = rf"\begin{{tabular}}[{anchor}]{{@{{}}{side}@{{}}}}{source}\end{{tabular}}"
        sources.append(source)
    return " & ".join(sources) + r" \\"
