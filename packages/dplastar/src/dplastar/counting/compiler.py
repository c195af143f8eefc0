"""Turning literals into a circuit. No one method suits all formulas, so several race in equal turns."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count

import numpy as np
from numpy.typing import NDArray

from combicore.arrays import Int64s
from combicore.errors import LimitError
from dplastar.counting.annealing import Annealer, adopt_order, anneal, start_annealing
from dplastar.counting.bottom_up import BottomUp, plan_bottom_up, run_bottom_up
from dplastar.counting.circuit import Circuit
from dplastar.counting.graph import Graph, extract
from dplastar.counting.ordering import Planner, Strategy, arrange
from dplastar.counting.sweep import Sweep, plan_sweep, run_sweep
from dplastar.counting.top_down import TopDown, run_top_down
from dplastar.counting.wiring import Wiring
from dplastar.engine.machine import Machine
from dplastar.native.compiling import SLICE
from dplastar.native.structs import WORD_BYTES

_TURN = SLICE // 16
_STEPS_PER_INPUT = 40
"""About what a formula takes if its circuit is no larger than itself."""
_ANNEAL_AFTER, _ANNEAL_AGAIN_AFTER, _ANNEALING_STEPS = 1 << 20, 1 << 27, 1 << 23
_FEW_VERTICES, _TOP_DOWN_VERTICES = 220, 600
_TEMPERATURES, _STAGES = (30.0, 1.0), 32


@dataclass(eq=False)
class _Runner:
    state: Sweep | BottomUp | TopDown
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


def _top_down(graph: Graph) -> _Runner:
    """Its work grows with the atoms of a cycle, however sparse, so it is the favourite only for few."""
    share = 16 if graph.vertices.size <= _FEW_VERTICES else 2
    return _Runner(state := TopDown(), partial(run_top_down, graph, state), share)


def _runners(graph: Graph) -> list[_Runner]:
    """One for each method that suits the graph, in its current order."""
    if graph.has_cycles:
        return [_bottom_up(graph, effects_first=True, share=3), _bottom_up(graph, effects_first=False)]
    return [
        _sweep(graph, share=4),
        _bottom_up(graph, effects_first=True),
        _bottom_up(graph, effects_first=False),
    ]


def _fields(graph: Graph) -> Iterator[tuple[int, list[_Runner]]]:
    """Runners with ever better orders, and the count of steps at which the next ones are due."""
    planner = Planner()
    linear = _TURN + _STEPS_PER_INPUT * graph.inputs.size
    # Most small formulas are done before a better order could be found.
    arrange(graph, planner, int(Strategy.DEEPEST_FIRST))
    yield min(linear, SLICE), [_bottom_up(graph, effects_first=True)]
    arrange(graph, planner, min(map(int, Strategy), key=partial(arrange, graph, planner)))
    # It takes no order, so the one runner stays on from field to field.
    spreading = [_top_down(graph)] if graph.has_cycles and graph.vertices.size <= _TOP_DOWN_VERTICES else []
    yield linear + _ANNEAL_AFTER, _runners(graph) + spreading
    for round_number in count():
        _anneal(graph, planner, _ANNEALING_STEPS << min(2 * round_number, 2), seed=round_number)
        yield linear + (_ANNEAL_AGAIN_AFTER << 2 * round_number), _runners(graph) + spreading


def _anneal(graph: Graph, planner: Planner, steps: int, seed: int) -> None:
    annealer = Annealer(draws=seed << 32)
    start_annealing(graph, planner, annealer)
    start = annealer.work
    for stage, temperature in enumerate(np.geomspace(*_TEMPERATURES, _STAGES).tolist(), 1):
        anneal(annealer, temperature, start + steps * stage // _STAGES)
    adopt_order(graph, planner, annealer)


def _matrix(rows: NDArray[np.void]) -> Int64s:
    return rows.view(np.int64).reshape(-1, rows.itemsize // WORD_BYTES).copy()


class Race:
    """The compilation of one graph, which can be given more steps later."""

    def __init__(self, graph: Graph, memory_mb: int) -> None:
        self.graph, self._memory_mb = graph, memory_mb
        self._fields = _fields(graph)
        self._runners: list[_Runner] = []
        self._spent = self._next_field = 0

    def _winner(self, steps: int, deadline: float) -> _Runner | None:
        while self._spent < steps and (not self._spent or time.monotonic() < deadline):
            if self._spent >= self._next_field:
                # The favourite so far stays on, in case the new order only looks better.
                self._next_field, newcomers = next(self._fields)
                self._runners = newcomers + [replace(runner, share=1) for runner in self._runners[:1]]
            for runner in self._runners:
                if runner.take_turn(runner.share * _TURN):
                    return runner
                self._spent += runner.share * _TURN
            while sum(runner.state.bytes_used() for runner in self._runners) > self._memory_mb << 20:
                self._runners.remove(min(self._runners, key=lambda r: r.share / r.state.bytes_used()))
            if not self._runners:
                break
        return None

    def wiring(self, steps: int, deadline: float = math.inf) -> Wiring:
        """Go on until `steps` have been taken in all."""
        winner = self._winner(steps, deadline)
        if winner is None:
            raise LimitError(
                f"exact inference over {self.graph.variables.size:,} random choices does not fit the limits "
                f"(compile steps: {steps:,}; memory: {self._memory_mb:,} MB)"
            )
        return winner.state.wiring

    def run(self, steps: int, deadline: float = math.inf) -> Circuit:
        wiring, queries = self.wiring(steps, deadline), self.graph.roots.size - self.graph.evidence_count
        return Circuit(_matrix(wiring.edges.view()), _matrix(wiring.probes.view()), wiring.nodes, queries)


def compile_graph(graph: Graph, steps: int, memory_mb: int, deadline: float = math.inf) -> Circuit:
    return Race(graph, memory_mb).run(steps, deadline)
