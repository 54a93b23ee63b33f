"""Notes that both a comparison and an exact evaluation give."""

import math

from pargym.evaluation.reports.documents import percent


def overruled_note(name: str, share: float) -> str:
    """`share` is NaN where play that never ends leaves it undefined."""
    shown = "some" if math.isnan(share) else percent(share)
    return (
        f"The action masks overruled the first choice of {name} in {shown} of its moves. "
        "Policy(..., masks=False) plays it without them, as does ,masks=false after a path."
    )
