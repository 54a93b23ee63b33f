"""Sphinx's settings. `make docs` builds the site, and needs no network."""

import sys
from pathlib import Path

from pargym.version import VERSION

sys.path.insert(0, str(Path(__file__).parents[1] / "tools"))

project = "pargym"
author = copyright = "the pargym contributors"
release = VERSION

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx.ext.viewcode", "manual"]
source_suffix = {".md": "markdown"}
default_role = "literal"  # `name` in a docstring is code, as it is in Markdown
myst_heading_anchors = 3  # the same anchors that a git host makes

autodoc_member_order = "bysource"
autodoc_typehints = "none"  # the docstrings say in words what each argument may be
autodoc_preserve_defaults = True
napoleon_numpy_docstring = False
napoleon_use_ivar = True
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = "pargym"
html_copy_source = False
