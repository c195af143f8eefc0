import os

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from satclr_brute_force import formulas

import satclr
from combicore import CNF, InputError

os.environ.setdefault("DGLBACKEND", "pytorch")
dgl = pytest.importorskip("dgl", reason="needs the dgl extra, on Python 3.11")
several = st.lists(formulas, min_size=1, max_size=3)


@settings(max_examples=30)
@given(several)
def test_formulas_come_back_unchanged(cnfs):
    assert satclr.from_dgl(satclr.to_dgl(cnfs)) == cnfs


def test_neurosat_on_dgl_gives_the_same_numbers_and_gradients():
    torch.manual_seed(0)
    encoder, cnfs = satclr.NeuroSAT(satclr.NeuroSATSettings(32, 4)), satclr.generate("sr", 4).formulas
    cnfs.append(CNF.from_lists([[1, -1], [2, 2, 3], []], 9))
    results = (
        encoder(satclr.FormulaGraph.from_cnfs(cnfs)),
        satclr.neurosat_on_dgl(encoder, satclr.to_dgl(cnfs)),
    )
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)
    weight = encoder.literal_message.first.weight
    gradients = (torch.autograd.grad(result.formulas.sum(), weight) for result in results)
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-3)


def test_other_graphs_are_refused():
    with pytest.raises(InputError, match="as to_dgl makes"):
        satclr.from_dgl(dgl.graph(([0], [1])))
