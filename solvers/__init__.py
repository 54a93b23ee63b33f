"""Reference solvers: the policies that an agent is measured against."""

from pargym.solvers.catalog import exact_name as exact_name
from pargym.solvers.catalog import is_quick as is_quick
from pargym.solvers.catalog import list_solvers, make_solver
from pargym.solvers.catalog import par_name as par_name

__all__ = ["list_solvers", "make_solver"]
