import tarfile
from itertools import product
from math import prod

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from satclr_brute_force import formulas

import satclr
from combicore import CNF, InputError, read_dimacs
from satclr.encoders.catalogue import untrained_encoder

ROUNDING = 1e-5
MODELS = [
    pytest.param(None, id="shipped"),
    pytest.param(untrained_encoder(satclr.NeuroSATSettings(32, 8)), id="neurosat"),
]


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
    memory = torch.zeros(cnf.num_clauses, encoder.settings.width)
    for _ in range(encoder.settings.rounds):
        falsity = {literal: encoder.signal(state).sigmoid() for literal, state in states.items()}
        heard = dict.fromkeys(states, torch.zeros(encoder.settings.width))
        for past, clause in zip(memory, cnf, strict=True):
            for literal in clause:
                heard[literal] = heard[literal] + (1 + past) * prod(
                    falsity[one] for one in clause if one != literal
                )
            past[:] = encoder.decay.sigmoid() * past + encoder.gain.exp() * prod(map(falsity.get, clause))
        inputs = {one: torch.cat((heard[one], states[one])) for one in states}
        for one in states:
            hidden = encoder.even(inputs[one] + inputs[-one]) + encoder.odd(inputs[one] - inputs[-one])
            state = states[one] + encoder.update(hidden.relu())
            states[one] = state / state.square().mean().sqrt()
    variables = torch.stack([(states[one] + states[-one]) / 2 for one in states])
    return torch.cat((variables.mean(dim=0), variables.amax(dim=0)))


@pytest.mark.parametrize("widths", [(5, 7), (32, 64)])
def test_the_light_encoder_follows_its_definition(widths):
    encoder = untrained_encoder(satclr.LightSettings(*widths, rounds=3))
    cnfs = satclr.generate("sr", 3, variables=5).formulas
    with torch.no_grad():
        expected = [by_the_definition(encoder, cnf).numpy() for cnf in cnfs]
    np.testing.assert_allclose(satclr.embed(cnfs, encoder), expected, atol=1e-4)


def plain_advance(encoder, graph, rounds):
    state = encoder.start(graph)
    for _ in range(rounds):
        if isinstance(encoder, satclr.NeuroSAT):
            state = encoder.plain_round(state, graph.sum_by_clause, graph.sum_by_literal)
        else:
            state = encoder.plain_round(graph, *state)
    return state


def with_gradients(encoder, state):
    loss = sum((part * torch.arange(part.numel()).view_as(part).cos()).sum() for part in state)
    return [*state, *torch.autograd.grad(loss, list(encoder.parameters()), materialize_grads=True)]


@pytest.mark.parametrize(
    "settings", [satclr.LightSettings(), satclr.LightSettings(96, 32), satclr.NeuroSATSettings(64)], ids=str
)
@hypothesis_settings(max_examples=15)
@given(cnf=formulas)
def test_compiled_rounds_equal_plain_torch_with_its_gradients(settings, cnf):
    # Double precision takes the path of other devices, with no kernel.
    encoder, plain = untrained_encoder(settings), untrained_encoder(settings).double()
    graph = satclr.FormulaGraph.from_cnfs([cnf] * 12)
    ours = with_gradients(encoder, encoder.advance(graph, encoder.start(graph), 3))
    for found, expected in zip(ours, with_gradients(plain, plain_advance(plain, graph, 3)), strict=True):
        assert (found - expected).norm() <= 1e-3 * expected.norm() + 1e-5


def test_blocks_without_gradients_equal_whole_rounds_with_them():
    graph, encoder = satclr.FormulaGraph.from_cnfs(satclr.generate("sr", 120).formulas), satclr.load_model()
    with torch.no_grad():
        blocks = encoder(graph, 4).variables
    assert torch.equal(blocks, encoder(graph, 4).variables)


@pytest.mark.parametrize(
    "settings", [satclr.LightSettings(rounds=2), satclr.NeuroSATSettings(32, 2)], ids=str
)
def test_rounds_make_nothing_on_the_cpu_when_on_another_device(settings, monkeypatch):
    # The meta device has shapes and no values, so it must be told how many occurrences there are.
    graph = satclr.FormulaGraph.from_cnfs(satclr.generate("sr", 2).formulas).to("meta")
    monkeypatch.setattr(torch, "repeat_interleave", lambda counts: counts.new_empty(len(graph.literals)))
    encoder = untrained_encoder(settings).to("meta")
    encoder.advance(graph, encoder.start(graph), 2)[0].sum().backward()
    assert {weight.grad.device.type for weight in encoder.parameters() if weight.grad is not None} == {"meta"}


@pytest.mark.parametrize("model", MODELS)
def test_embeddings_ignore_order_names_and_signs(model):
    cnfs, rng = satclr.generate("sr", 40, variables=20).formulas, np.random.default_rng(0)
    embeddings = satclr.embed(cnfs, model)
    np.testing.assert_allclose(
        satclr.embed((scrambled(cnf, rng) for cnf in cnfs), model), embeddings, atol=ROUNDING
    )
    assert len(np.unique(embeddings.round(5), axis=0)) == len(cnfs)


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


@pytest.mark.parametrize("encoder", MODELS)
def test_embeddings_ignore_the_rest_of_the_batch(encoder):
    cnfs = satclr.generate("sr", 150).formulas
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
    assert satclr.embed(CNF.from_lists([])).shape == (1, 64)
    assert satclr.embed([]).shape == (0, 64)


def test_variable_embeddings_are_named():
    graph = satclr.FormulaGraph.from_cnfs([CNF.from_lists([[9, 4], [4]]), CNF.from_lists([[-1], [-1, 2]])])
    keys = zip(graph.owners.tolist(), graph.names.tolist(), strict=True)
    rows = dict(zip(keys, satclr.load_model()(graph).variables, strict=True))
    torch.testing.assert_close(rows[0, 4], rows[1, 1], atol=ROUNDING, rtol=0)
    assert not torch.allclose(rows[0, 4], rows[0, 9])


def test_a_path_is_not_taken_for_a_formula():
    with pytest.raises(InputError, match="read_dimacs"):
        satclr.embed(["formula.cnf"])
