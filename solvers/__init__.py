"""Reference solvers: the policies that an agent is measured against."""

from pargym.solvers.catalog import (
    exact_name as exact_name,
    is_quick as is_quick,
    list_solvers,
    make_solver,
    par_name as par_name,
)

__all__ = ["list_solvers", "make_solver"]
