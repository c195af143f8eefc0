"""Single worlds: the most probable one, and samples. Only the evidence has to be compiled."""

import math
from collections.abc import Iterator

import numpy as np

from combicore.arrays import Floats, Int64s
from dplastar.counting.compiler import compile_graph, graph_of
from dplastar.counting.simulation import truth_of_roots
from dplastar.engine.formula import Gate
from dplastar.inference.exact import Signed, evidence_literals, ground_all, impossible_evidence
from dplastar.loading.rewriting import as_written
from dplastar.results import Explanation
from dplastar.runtime.session import Session
from dplastar.runtime.weights import chance_behind, label_weights, logarithm
from dplastar.syntax.terms import substitute


class Worlds:
    """The worlds over the choices that some queries and evidence depend on."""

    def __init__(self, session: Session, queries: list[Signed], evidence: list[Signed]) -> None:
        self._session = session
        observed, grounded = evidence_literals(session, evidence), ground_all(session, queries)
        self._names = sorted(grounded)
        self._graph = graph_of(session.machine, observed, [grounded[name][1] for name in self._names])
        self._weights = label_weights(session, self._graph)
        self._starts: Int64s = self._graph.variables.view()["first_label"].copy()
        self._sizes: Int64s = self._graph.variables.view()["size"].copy()
        # The evidence is explored first in both graphs, so the labels of this one start the other's.
        constraint, limits = graph_of(session.machine, observed, []), session.limits
        self._circuit = compile_graph(constraint, limits.compile_steps, limits.memory_mb)
        self._variable_of_label = np.repeat(np.arange(-1, len(self._sizes)), np.append(1, self._sizes))

    def _complete(self, labels: Int64s, path: Int64s) -> Int64s:
        """Each variable's value: from the path if it passes the variable, else from `labels`."""
        path = path[path > 0]
        labels[self._variable_of_label[path]] = path
        return labels - self._starts

    def _truths(self, values: Int64s) -> dict[str, bool]:
        truths = truth_of_roots(self._graph, values)[self._graph.evidence_count :]
        return dict(zip(self._names, truths.tolist(), strict=True))

    def samples(self, count: int, random: np.random.Generator) -> Iterator[dict[str, bool]]:
        cumulative = np.cumsum(self._weights)
        below, ends = cumulative[self._starts - 1], self._starts + self._sizes - 1
        paths = self._circuit.paths(logarithm(self._weights), random)
        for _ in range(count):
            path = next(paths, None)
            if path is None:
                raise impossible_evidence()
            draws = below + random.random(len(below)) * (cumulative[ends] - below)
            yield self._truths(
                self._complete(np.searchsorted(cumulative, draws, side="right").clip(max=ends), path)
            )

    def _relevant_weights(self, leaves: Int64s) -> Floats:
        """A head that nothing depends on counts as no head at all."""
        weights, ends = self._weights.copy(), self._starts + self._sizes - 1
        unused = np.setdiff1d(np.arange(1, len(weights)), np.concatenate((leaves, ends)))
        np.add.at(weights, ends[self._variable_of_label[unused]], weights[unused])
        weights[unused] = 0
        return weights

    def most_probable(self) -> Explanation:
        vertices = self._graph.vertices.view()
        leaves = vertices[vertices["gate"] == Gate.LEAF]
        weights = logarithm(self._relevant_weights(self._starts[leaves["variable"]] + leaves["value"]))
        best = np.lexsort((-weights, self._variable_of_label))[self._starts]
        # Relative to each variable's best value, so that a path may skip a variable at no cost.
        path = next(
            self._circuit.paths(weights - np.append(weights[best], 0)[self._variable_of_label], None), None
        )
        if path is None:
            raise impossible_evidence()
        values = self._complete(best, path)
        facts: dict[str, bool] = {}
        for variable, value in leaves[["variable", "value"]].tolist():
            _, chance, bound = chance_behind(self._session, self._graph.variables[variable].source)
            head = substitute(chance.rule.heads[value], dict(zip(chance.variables, bound, strict=True)))
            text = self._session.show(as_written(head))
            facts[text] = facts.get(text, False) or bool(values[variable] == value)
        log_probability = float(weights[self._starts + values].sum())
        return Explanation(
            dict(sorted(facts.items())), self._truths(values), math.exp(log_probability), log_probability
        )
