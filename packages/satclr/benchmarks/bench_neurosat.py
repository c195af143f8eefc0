"""NeuroSAT's forward and backward pass, beside the same network written plainly in torch."""

import warnings
from functools import partial

import torch

import satclr
from benchkit import race, time_call

CASES = {10: 32, 40: 8}


def by_index_add(graph):
    """Sums by clause and by literal, as G4SATBench takes them."""
    clauses, literals = torch.repeat_interleave(graph.offsets.diff()), graph.literals.long()

    def total(sources, targets, count, rows):
        return rows.new_zeros(count, rows.shape[1]).index_add(0, targets, rows.index_select(0, sources))

    by_clause = partial(total, literals, clauses, len(graph.clause_owners))
    return by_clause, partial(total, clauses, literals, 2 * len(graph.owners))


def by_sparse_product(graph):
    """The same sums as the paper's code takes them, with the faster of torch's sparse layouts."""
    shape, ones = (len(graph.clause_owners), 2 * len(graph.owners)), torch.ones(len(graph.literals))
    edges = torch.stack((torch.repeat_interleave(graph.offsets.diff()), graph.literals.long()))
    matrix = torch.sparse_coo_tensor(edges, ones, shape, check_invariants=True)
    return partial(torch.mm, matrix.to_sparse_csr()), partial(torch.mm, matrix.t().to_sparse_csr())


def plain_embeddings(encoder, graph, sums):
    state = encoder.start(graph)
    for _ in range(encoder.settings.rounds):
        state = encoder.plain_round(state, *sums)
    return encoder.read(graph, state)


def forward_and_backward(forward):
    torch.set_flush_denormal(True)
    formulas = forward().formulas
    formulas.square().sum().backward()
    return formulas.tolist()


def agree(ours, theirs):
    return torch.allclose(torch.tensor(ours), torch.tensor(theirs), atol=1e-2)


def rows(setting):
    warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
    torch.manual_seed(0)
    encoder = satclr.NeuroSAT()
    for variables, count in {10: 8}.items() if setting.quick else CASES.items():
        graph = satclr.FormulaGraph.from_cnfs(satclr.generate("sr", count, variables).formulas)
        plain = [
            partial(plain_embeddings, encoder, graph, sums(graph))
            for sums in (by_index_add, by_sparse_product)
        ]
        ours, *theirs = (
            time_call(partial(forward_and_backward, forward), repeats=1 if setting.quick else 3)
            for forward in (partial(encoder, graph), *plain)
        )
        best = min(theirs, key=lambda timing: timing.seconds)
        yield race(f"NeuroSAT, {count} formulas of sr({variables})", ours, "plain torch", best, agree, "2x")
