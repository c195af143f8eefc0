"""Turning literals into a circuit. No one method suits all formulas, so several race in equal turns."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from combicore.arrays import Int64s
from combicore.errors import LimitError
from dplastar.counting.bottom_up import BottomUp, plan_bottom_up, run_bottom_up
from dplastar.counting.circuit import Circuit
from dplastar.counting.graph import Graph, extract
from dplastar.counting.ordering import Planner, Strategy, arrange
from dplastar.counting.sweep import Sweep, plan_sweep, run_sweep
from dplastar.engine.machine import Machine
from dplastar.native.compiling import SLICE
from dplastar.native.structs import WORD_BYTES

_TURN = SLICE // 16
_FIRST_TRY_PER_INPUT = 40


@dataclass
class _Runner:
    state: Sweep | BottomUp
    run: Callable[[int], bool]
    share: int = 1
    """How many turns it gets in each round."""
    steps: int = 0

    def take_turn(self, steps: int) -> bool:
        self.steps += steps
        return self.run(self.steps)


def graph_of(machine: Machine, evidence: Sequence[int], queries: Sequence[int]) -> Graph:
    graph = Graph(evidence_count=len(evidence))
    graph.roots.assign([*evidence, *queries])
    extract(machine, graph)
    return graph


def _bottom_up(graph: Graph, effects_first: bool, share: int = 1) -> _Runner:
    state = BottomUp()
    plan_bottom_up(graph, state, effects_first)
    return _Runner(state, partial(run_bottom_up, graph, state), share)


def _sweep(graph: Graph, share: int) -> _Runner:
    state = Sweep()
    plan_sweep(graph, state)
    return _Runner(state, partial(run_sweep, state), share)


def _field(graph: Graph, planner: Planner) -> Iterator[_Runner]:
    ranked = sorted(Strategy, key=lambda strategy: arrange(graph, planner, int(strategy)))
    if graph.has_cycles:
        for strategy in (Strategy.BY_DISTANCE, Strategy.DEEPEST_FIRST):
            arrange(graph, planner, int(strategy))
            yield _bottom_up(graph, effects_first=True)
        return
    arrange(graph, planner, int(ranked[0]))
    yield _sweep(graph, share=4)
    yield _bottom_up(graph, effects_first=True)
    yield _bottom_up(graph, effects_first=False)


def _race(graph: Graph, steps: int, memory_bytes: int, deadline: float) -> _Runner | None:
    planner = Planner()
    # Most small formulas are done before a better order could be found.
    arrange(graph, planner, int(Strategy.DEEPEST_FIRST))
    first = _bottom_up(graph, effects_first=True)
    if first.take_turn(min(steps, SLICE, _TURN + _FIRST_TRY_PER_INPUT * graph.inputs.size)):
        return first
    runners = list(_field(graph, planner))
    while runners and steps > 0 and time.monotonic() < deadline:
        for runner in runners:
            if runner.take_turn(runner.share * _TURN):
                return runner
            steps -= runner.share * _TURN
        while sum(runner.state.bytes_used() for runner in runners) > memory_bytes:
            runners.remove(min(runners, key=lambda runner: runner.share / runner.state.bytes_used()))
    return None


def _matrix(rows: NDArray[np.void]) -> Int64s:
    return rows.view(np.int64).reshape(-1, rows.itemsize // WORD_BYTES).copy()


def compile_graph(graph: Graph, steps: int, memory_mb: int, deadline: float = math.inf) -> Circuit:
    winner = _race(graph, steps, memory_mb << 20, deadline)
    if winner is None:
        raise LimitError(
            f"exact inference over {graph.variables.size:,} random choices does not fit the limits "
            f"(compile steps: {steps:,}; memory: {memory_mb:,} MB)"
        )
    wiring = winner.state.wiring
    queries = graph.roots.size - graph.evidence_count
    return Circuit(_matrix(wiring.edges.view()), _matrix(wiring.probes.view()), wiring.nodes, queries)
