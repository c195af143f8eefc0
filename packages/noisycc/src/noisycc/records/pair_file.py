"""Clustering a file of pairs that are already judged."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from combicore.arrays import Int32s
from combicore.errors import InputError
from combicore.files import StrPath
from combicore.graph import Graph
from combicore.tables import Table, parse_number, read_table
from noisycc.constraints import Constraints
from noisycc.evidence import Evidence
from noisycc.judges.answers import WORDS
from noisycc.records.cells import WORKER_COLUMNS, read_answers
from noisycc.solver.known_weights import solve_graph
from noisycc.solver.level import clusters_of
from noisycc.task import Objective, Task

_VALUE_COLUMNS = ("similarity", "vote", "answer", "score", "same", "match", "label", "probability", "weight")
# Small files get more searches, which take no time that anyone would notice.
_PAIRS_SEARCHED, _MAX_EFFORT = 200_000, 20
_EXACT_SECONDS = 60


class Clusters(NamedTuple):
    clusters: list[list[str]]
    cost: float
    """Over the listed pairs, with s their mean answer: Σ (1 − s) inside clusters plus Σ s between them."""
    optimal: bool


def cluster_file(
    path: StrPath,
    columns: Sequence[str] = (),
    objective: Objective = "cost",
    exact: bool = False,
    seed: int = 0,
) -> Clusters:
    """Cluster a CSV file with two ids and a similarity or vote in each row. Repeated rows are votes.

    `columns` names the two ids, the value and perhaps the worker, where the header does not make them plain.
    """
    if exact and objective != "cost":
        raise InputError('exact solving needs the objective "cost"')
    ids, evidence = _read_votes(path, columns)
    answered = evidence.tallies.counts > 0
    similarities = evidence.tallies.totals[answered] / evidence.tallies.counts[answered]
    graph, rng = Graph(len(ids), evidence.pairs[answered], 2 * similarities - 1), np.random.default_rng(seed)
    if objective == "cost":
        effort = int(np.clip(_PAIRS_SEARCHED // (graph.num_edges + 1), 1, _MAX_EFFORT))
        solution = solve_graph(graph, Constraints(len(ids)), rng, effort, _EXACT_SECONDS if exact else None)
        labels, optimal = solution.labels, solution.optimal
    else:
        labels, optimal = _entities(evidence, objective, rng), False
    cost = np.where(np.equal(*labels[graph.pairs.T]), 1 - similarities, similarities).sum()
    return Clusters(
        [[ids[item] for item in items] for items in clusters_of(labels)], round(float(cost), 6), optimal
    )


def _entities(evidence: Evidence, objective: Objective, rng: np.random.Generator) -> Int32s:
    from noisycc.entities.model import EntityModel

    task = Task(evidence.n, {"budget": 0, "objective": objective, "candidates": evidence.pairs})
    model = EntityModel(task, evidence, rng)
    model.update(fits=20)
    return model.labels


def _read_votes(path: StrPath, columns: Sequence[str]) -> tuple[list[str], Evidence]:
    table = read_table(path, min_columns=3, is_header=_is_header)
    first, second, value, *worker = _choose_columns(table, columns)
    names = [""] * (2 * len(table))
    names[::2], names[1::2] = table.names(first), table.names(second)
    numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
    if "" in numbers:
        raise table.error("an id is missing", names.index("") // 2)
    if (
        table.header
        and not columns
        and table.header[first] in numbers
        and table.find(*_VALUE_COLUMNS) is None
    ):
        cause = f"expected a number, found {table.header[value]!r}; this row has an id, so it is no header"
        raise InputError(cause, path, table.lines[0] - 1)
    pairs = np.fromiter(map(numbers.__getitem__, names), np.int32, len(names)).reshape(-1, 2)
    values = read_answers(table, value).astype(np.float32)
    distinct = pairs[:, 0] != pairs[:, 1]  # a row that pairs an id with itself only lists that id
    workers = np.array(table.names(worker[0]), object)[distinct].tolist() if worker else None
    evidence = Evidence(len(numbers))
    evidence.add(evidence.index.add(pairs[distinct]), values[distinct], workers)
    return list(numbers), evidence


def _is_header(cells: list[str]) -> bool:
    """A row of data has a value in its third cell or later."""
    values = [cell.strip().lower() for cell in cells[2:] if cell.strip()]
    is_value = [
        cell not in _VALUE_COLUMNS and (cell in WORDS or parse_number(cell) is not None) for cell in values
    ]
    return bool(values) and not any(is_value)


def _choose_columns(table: Table, names: Sequence[str]) -> list[int]:
    if names:
        if len(names) not in (3, 4):
            raise InputError("name three or four columns: two ids, the value and perhaps the worker")
        return [table.position(name) for name in names]
    used = [c for c, cells in enumerate(table.columns) if any(cells) or (table.header and table.header[c])]
    if not table.header and len(used) in (3, 4):
        return used
    value, worker = table.find(*_VALUE_COLUMNS), table.find(*WORKER_COLUMNS)
    rest = [column for column in used if column not in (value, worker)]
    if table.header and not table.header[0] and 0 in rest and len(rest) > 2 + (value is None):
        rest.remove(0)  # the row numbers that pandas and R write
    chosen = [*rest, *([] if value is None else [value])]
    if len(chosen) != 3:
        cause = "cannot tell which columns hold the two ids and the value; name them with --columns"
        raise InputError(cause, table.path, 1)
    return chosen if worker is None else [*chosen, worker]
