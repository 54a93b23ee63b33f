"""A Sphinx extension that lets the manual be plain Markdown, which reads on a git host too.

- The lists of links in `index.md` become the sidebar.
- A comment such as `<!-- api: pargym -->` or `<!-- commands -->` becomes a generated reference.
- A link to a Python file outside `docs/` opens a page that shows the file.
"""

import re
from collections.abc import Iterator
from importlib import import_module
from inspect import isclass, isroutine
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.addnodes import download_reference
from sphinx.application import Sphinx

from pargym.scripts.main import COMMANDS, parser_of

ROOT = Path(__file__).parents[1].resolve()

# Classes whose public methods are partly in a base class of ours, and the bases to leave out.
INHERITED = {
    "Comparison": ["   :inherited-members: Mapping"],
    "GameEnv": ["   :inherited-members: Env"],
    "GameVectorEnv": ["   :inherited-members: VectorEnv"],
    "Report": ["   :inherited-members:"],
}


def fenced(kind: str, *lines: str) -> str:
    return "\n".join(["", f"```{kind}", *lines, "```", ""])


def sidebar(index: str) -> Iterator[str]:
    for section in index.split("\n## ")[1:]:
        caption = section.partition("\n")[0]
        pages = re.findall(r"^- \[(.+?)\]\(([\w-]+)\.md\)", section, re.MULTILINE)
        entries = [f"{title} <{page}>" for title, page in pages]
        yield fenced("{toctree}", ":hidden:", f":caption: {caption}", "", *entries)


def reference(module_name: str, names: list[str]) -> Iterator[str]:
    """These names of a module, or else all its public ones."""
    module = import_module(module_name)
    for name in names or [name for name in module.__all__ if not name.startswith("_")]:
        found, path = getattr(module, name), f"{module_name}.{name}"
        if isclass(found):
            yield fenced("{eval-rst}", f".. autoclass:: {path}", "   :members:", *INHERITED.get(name, []))
        elif isroutine(getattr(found, "py_func", found)):
            yield fenced("{eval-rst}", f".. autofunction:: {path}")


def commands() -> Iterator[str]:
    for command in COMMANDS:
        yield f"## pargym {command}\n" + fenced("text", parser_of(command).format_help().rstrip())


def expand(_app: Sphinx, page: str, source: list[str]) -> None:
    text = source[0].replace("<!-- commands -->", "\n".join(commands())) if page == "commands" else source[0]
    text = re.sub(r"<!-- api: (\S+)(.*?) -->", lambda m: "".join(reference(m[1], m[2].split())), text)
    source[0] = text + "".join(sidebar(text)) if page == "index" else text


def link_to_listings(app: Sphinx, tree: nodes.document, _page: str) -> None:
    for link in list(tree.findall(download_reference)):
        if link["reftarget"].endswith(".py"):
            path = (app.srcdir / link["reftarget"]).resolve().relative_to(ROOT)
            link.replace_self(nodes.reference("", "", *link.children, refuri=f"files/{path}.html"))


def listings(app: Sphinx) -> Iterator[tuple[str, dict[str, Any], str]]:
    for target in app.env.dlfiles:
        path = (app.srcdir / target).resolve()
        if path.suffix == ".py":
            title = path.relative_to(ROOT).as_posix()
            code = app.builder.highlighter.highlight_block(path.read_text(encoding="utf-8"), "python")  # type: ignore[attr-defined]
            yield f"files/{title}", {"title": title, "body": f"<h1>{title}</h1>{code}"}, "page.html"


def setup(app: Sphinx) -> None:
    app.connect("source-read", expand)
    app.connect("doctree-resolved", link_to_listings)
    app.connect("html-collect-pages", listings)
