import tarfile
from itertools import product
from math import prod

import numpy as np
import pytest
import torch
from hypothesis import given
from satclr_brute_force import formulas

import satclr
from combicore import CNF, InputError, read_dimacs
from satclr.encoders.messages import clause_messages, plain_clause_messages

ROUNDING = 1e-5


def scrambled(cnf, rng):
    """The same formula with variables renamed and negated, and clauses and literals reordered."""
    renamed = (rng.permutation(cnf.num_vars) + 1) * rng.choice([-1, 1], cnf.num_vars)
    clauses = CNF(np.sign(cnf.literals) * renamed[abs(cnf.literals) - 1], cnf.offsets).to_lists()
    return CNF.from_lists(rng.permutation(clauses[index]) for index in rng.permutation(len(clauses)))


def by_the_definition(encoder, cnf):
    """The light encoder, one literal at a time."""
    states = {
        sign * abs(literal): encoder.initial_state for literal in cnf.literals.tolist() for sign in (1, -1)
    }
    for _ in range(encoder.settings.rounds):
        signals = {literal: encoder.signal(state) for literal, state in states.items()}
        heard = dict.fromkeys(states, torch.zeros(encoder.settings.width))
        for clause in cnf:
            for literal in clause:
                others = sum(signals[other] for other in clause if other != literal)
                heard[literal] = heard[literal] + (encoder.clause_bias + others).relu()
        inputs = {one: torch.cat((heard[one], heard[-one], states[one], states[-one])) for one in states}
        states = {
            one: encoder.norm(states[one] + encoder.update(encoder.hidden(inputs[one]).relu()))
            for one in states
        }
    return torch.stack(list(states.values())).mean(dim=0).detach()


def test_the_encoder_follows_its_definition():
    torch.manual_seed(0)
    encoder = satclr.LightEncoder(satclr.LightSettings(width=5, hidden_width=7, rounds=3))
    cnfs = satclr.generate("sr", 3, variables=5).formulas
    expected = [by_the_definition(encoder, cnf).numpy() for cnf in cnfs]
    np.testing.assert_allclose(satclr.embed(cnfs, encoder), expected, atol=1e-5)


@given(formulas)
def test_the_kernels_equal_plain_torch_with_its_gradients(cnf):
    torch.manual_seed(0)
    graph = satclr.FormulaGraph.from_cnfs([cnf, cnf])
    signals, bias = (
        torch.randn(2 * len(graph.owners), 9, requires_grad=True),
        torch.randn(9, requires_grad=True),
    )
    upstream = torch.randn_like(signals)
    ours, plain = (send(signals, bias, graph) for send in (clause_messages, plain_clause_messages))
    torch.testing.assert_close(ours, plain)
    torch.testing.assert_close(
        *(torch.autograd.grad(result, (signals, bias), upstream) for result in (ours, plain))
    )


def test_embeddings_ignore_order_names_and_signs():
    cnfs, rng = satclr.generate("sr", 40, variables=20).formulas, np.random.default_rng(0)
    embeddings = satclr.embed(cnfs)
    np.testing.assert_allclose(satclr.embed(scrambled(cnf, rng) for cnf in cnfs), embeddings, atol=ROUNDING)
    assert len(np.unique(embeddings.round(3), axis=0)) == len(cnfs)


def test_rounding_does_not_break_the_symmetry_of_xor_constraints():
    rng = np.random.default_rng(0)
    odd_signs = [signs for signs in product((1, -1), repeat=3) if prod(signs) < 0]
    triples = [rng.choice(40, 3, replace=False) + 1 for _ in range(40)]
    cnf = CNF.from_lists([[1], [-2], *(triple * signs for triple in triples for signs in odd_signs)])
    np.testing.assert_allclose(*satclr.embed([cnf, scrambled(cnf, rng)]), atol=ROUNDING)


def test_rounding_does_not_break_the_symmetry_of_satlibs_parity_formulas(combi_data, tmp_path):
    with tarfile.open(combi_data / "satclr" / "parity.tar.xz") as files:
        files.extractall(tmp_path, filter="data")
    cnfs, rng = [read_dimacs(path) for path in sorted(tmp_path.rglob("*.cnf"))], np.random.default_rng(0)
    assert cnfs
    np.testing.assert_allclose(
        satclr.embed(scrambled(cnf, rng) for cnf in cnfs), satclr.embed(cnfs), atol=ROUNDING
    )


def test_embeddings_ignore_the_rest_of_the_batch():
    cnfs, encoder = satclr.generate("sr", 150).formulas, satclr.load_model()
    alone = np.concatenate([satclr.embed(cnf, encoder) for cnf in cnfs[::10]])
    np.testing.assert_allclose(satclr.embed(cnfs, encoder)[::10], alone, atol=ROUNDING)


def test_unused_variables_tautologies_and_repeats_change_nothing():
    plain = CNF.from_lists([[1, 2], [-1, 3]])
    untidy = CNF.from_lists([[2 * 10**9, 2, 2], [7, -7, 2], [-2 * 10**9, 3]], 2**31 - 1)
    np.testing.assert_allclose(*satclr.embed([plain, untidy]), atol=ROUNDING)


def test_empty_formulas_and_clauses_embed():
    empty, refuted, contradiction = satclr.embed(map(CNF.from_lists, ([], [[]], [[1], [-1]])))
    assert not empty.any()
    assert refuted.any()
    np.testing.assert_allclose(refuted, contradiction, atol=ROUNDING)
    assert satclr.embed(CNF.from_lists([])).shape == (1, 32)
    assert satclr.embed([]).shape == (0, 32)


def test_variable_embeddings_are_named():
    graph = satclr.FormulaGraph.from_cnfs([CNF.from_lists([[9, 4], [4]]), CNF.from_lists([[-1], [-1, 2]])])
    keys = zip(graph.owners.tolist(), graph.names.tolist(), strict=True)
    rows = dict(zip(keys, satclr.load_model()(graph).variables, strict=True))
    torch.testing.assert_close(rows[0, 4], rows[1, 1], atol=ROUNDING, rtol=0)
    assert not torch.allclose(rows[0, 4], rows[0, 9])


def test_a_path_is_not_taken_for_a_formula():
    with pytest.raises(InputError, match="read_dimacs"):
        satclr.embed(["formula.cnf"])
