"""How figures for papers look."""

from typing import Any

PAPER_STYLE: Any = {
    "font.size": 9,
    "text.parse_math": False,  # a name with dollar signs is still a name
    "text.usetex": False,
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "axes.spines.top": False,
    "axes.spines.right": False,
}
