"""Optimal clusterings of small inputs, by integer programming.

A variable per pair says whether it is together (Grötschel and Wakabayashi). Of the cubically many triangle
inequalities, only those that a solution breaks are added, and the linear relaxation goes first because
its optimum is usually integral.
"""

import time

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from combicore.arrays import Floats, Int32s, Int64s
from combicore.errors import LimitError
from noisycc.background import in_background
from noisycc.solver.level import Level, components, members_by_group, renumber

MAX_EXACT_ITEMS = 200
_TOLERANCE = 1e-6


def optimise(level: Level, labels: Int32s, time_limit: float) -> tuple[Int32s, bool]:
    """Improve `labels` to an optimum. Also returns whether that succeeded in time.

    No cluster gains by spanning two components of the positive edges, so each is solved alone.
    """
    deadline = time.monotonic() + time_limit
    count = len(labels)
    weights = sparse.csr_array((level.weights, level.neighbours, level.offsets), (count, count), copy=True)
    weights.sum_duplicates()
    pieces = components(count, np.column_stack((weights > 0).nonzero()).astype(np.int32))
    starts, members = members_by_group(pieces, int(pieces.max(initial=-1)) + 1)
    if (largest := np.diff(starts).max(initial=0)) > MAX_EXACT_ITEMS:
        raise LimitError(f"positive weights connect {largest:,} items; exact solving takes {MAX_EXACT_ITEMS}")
    improved, optimal = np.empty_like(labels), True
    for nodes in np.split(members, starts[1:-1]):
        found = labels[nodes]
        if len(nodes) > 1:
            piece = weights[nodes][:, nodes].toarray()
            for word in level.sources[nodes].T:
                piece[(word[:, None] & word) != 0] = -np.inf
            best = _optimise_piece(piece, deadline)
            found, optimal = (found, False) if best is None else (best, optimal)
        _, first, inverse = np.unique(found, return_index=True, return_inverse=True)
        improved[nodes] = nodes[first][inverse]
    renumber(improved)
    return improved, optimal


def _optimise_piece(weights: Floats, deadline: float) -> Int32s | None:
    count = len(weights)
    upper = np.triu_indices(count, 1)
    variables = np.zeros((count, count), np.int64)
    variables[upper] = np.arange(len(upper[0]))
    variables += variables.T
    allowed = np.isfinite(weights[upper])
    gains = np.where(allowed, weights[upper], 0)
    gains /= np.abs(gains[gains != 0]).mean() if gains.any() else 1  # the solver's tolerances are absolute
    together: Floats | None = (gains > 0).astype(float)
    triangles, integral = np.empty((0, 3), np.int64), False
    while together is not None:
        broken = _broken_triangles(together, variables)
        if not len(broken):
            if np.abs(together - together.round()).max() < 10 * _TOLERANCE:
                return components(count, np.column_stack(upper)[together > 0.5].astype(np.int32))
            integral = True
        triangles = np.concatenate((triangles, broken))
        together = _solve_program(gains, allowed.astype(float), triangles, integral, deadline)
    return None


def _broken_triangles(together: Floats, variables: Int64s) -> Int64s:
    """Rows of variables (ab, ac, bc) where `a` is with `b` and `c` more than those are with each other."""
    values = together[variables]
    np.fill_diagonal(values, 0)
    rows = []
    for apex, row in enumerate(values):
        first, second = np.nonzero(np.triu(row[:, None] + row - values > 1 + 10 * _TOLERANCE, 1))
        rows.append(
            np.column_stack((variables[apex, first], variables[apex, second], variables[first, second]))
        )
    return np.concatenate(rows)


def _solve_program(
    gains: Floats, most: Floats, triangles: Int64s, integral: bool, deadline: float
) -> Floats | None:
    if (seconds := deadline - time.monotonic()) <= 0:
        return None
    rows = len(triangles)
    matrix = sparse.csr_array(
        (np.tile([1.0, 1.0, -1.0], rows), triangles.ravel(), 3 * np.arange(rows + 1)), (rows, len(gains))
    )
    # In a thread, so that Ctrl-C need not wait for the solver.
    outcome = in_background(
        lambda: milp(
            -gains,
            constraints=LinearConstraint(matrix, ub=1),
            integrality=int(integral),
            bounds=Bounds(0, most),
            options={"time_limit": seconds, "mip_rel_gap": 0},
        )
    ).result()
    return outcome.x if outcome.success else None
