"""DeepProbLog's own example programs, as installed, give its values and gradients."""

import sys
import warnings
from importlib.util import find_spec
from pathlib import Path

import pytest
import torch
from torch import nn

import dplastar

if not find_spec("deepproblog"):
    pytest.skip("needs deepproblog", allow_module_level=True)
EXAMPLES = Path(find_spec("deepproblog").origin).parent / "examples"
X = [f"tensor(x({index}))" for index in range(6)]
POINTS = torch.randn(6, 3, generator=torch.Generator().manual_seed(0))


class Reader(nn.Linear):
    """Takes three numbers in all, from tensors or integers, for a batch or for one example."""

    def __init__(self, outputs):
        super().__init__(3, outputs)

    def forward(self, *inputs):
        if len(inputs) > 1:
            numbers = [torch.as_tensor(value if torch.is_tensor(value) else int(value)) for value in inputs]
            inputs = [torch.stack((numbers * 2)[:3], -1).float()]
        return super().forward(inputs[0]).softmax(-1)


class Points:
    def __getitem__(self, key):
        return POINTS[int(key[0])]


def ours(path, networks, query, **options):
    return dplastar.Model(EXAMPLES / path, networks, sources={"x": POINTS}, **options)([query]).exp()[0]


def theirs(path, networks, query, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyswip", None)  # the exact engine needs no SWI-Prolog
    with warnings.catch_warnings(action="ignore"):
        from deepproblog.engines import ExactEngine
        from deepproblog.model import Model
        from deepproblog.network import Network
        from deepproblog.query import Query
        from problog.logic import Term

        text = ":- use_module(library(lists)).\n" * ("any_sum" in path) + (EXAMPLES / path).read_text()
        model = Model(text, [Network(module, name) for name, module in networks.items()], load=False)
        model.set_engine(ExactEngine(model))
        model.add_tensor_source("x", Points())
        [result] = model.solve([Query(Term.from_string(query))])
    [probability] = result.result.values()
    return probability.reshape(())


MNIST = {"mnist_net": 10}
CASES = [
    ("minimal/addition.pl", MNIST, f"addition({X[0]}, {X[1]}, 7)"),
    ("MNIST/models/addition.pl", MNIST, f"multi_addition([{X[0]}, {X[1]}], [{X[2]}], 25)"),
    ("MNIST/models/all_digit_addition.pl", MNIST, f"addition({X[0]}, {X[1]}, {X[2]})"),
    ("MNIST/models/any_sum.pl", MNIST, f"anysum([[{X[0]}, {X[1]}], [{X[2]}, {X[3]}]], 4)"),
    ("MNIST/models/noisy_addition.pl", MNIST, f"addition_noisy({X[0]}, {X[1]}, 11)"),
    ("Coins/model.pl", {"net1": 2, "net2": 2}, f"game({X[0]}, loss)"),
    ("Poker/model.pl", {"net1": 4}, f"game([{', '.join(X[:4])}], win)"),
    ("Forth/Sort/compare.pl", {"swap_net": 2}, "forth_sort([3, 1, 2], [1, 2, 3])"),
    ("Forth/Sort/quicksort.pl", {"swap_net": 2}, "forth_sort([3, 1, 2], [1, 2, 3])"),
    ("Forth/Add/choose.pl", {"neural1": 10, "neural2": 2}, "add([1, 5], [2, 7], 0, [0, 4, 2])"),
    ("HWF/model.pl", {"net1": 10, "net2": 4}, f"expression([{', '.join(X[:3])}], 6)"),
    (
        "Forth/WAP/wap.pl",
        {"rnn": 3, "nn_permute": 6, "nn_op1": 4, "nn_swap": 2, "nn_op2": 4},
        f"wap({X[0]}, 42, 7, 9, 40)",
    ),
]


@pytest.mark.parametrize(("path", "sizes", "query"), CASES, ids=[case[0] for case in CASES])
def test_values_and_gradients_match(path, sizes, query, monkeypatch):
    torch.manual_seed(0)
    networks = nn.ModuleDict({name: Reader(size) for name, size in sizes.items()})
    values = ours(path, networks, query).float(), theirs(path, networks, query, monkeypatch).float()
    torch.testing.assert_close(*values)
    torch.testing.assert_close(*(torch.autograd.grad(value, networks.parameters()) for value in values))
    assert 0 < ours(path, networks, query, top_k=2) <= values[0] + 1e-6


class Constant(nn.Module):
    def __init__(self, *row):
        super().__init__()
        self.row = torch.tensor(row)

    def forward(self, first, *others):
        return self.row.expand(len(first), -1)


def test_the_kinship_programs_run():
    edges = "[a, b, c], [rel(a, child, b), rel(b, child, c)]"
    assert ours("CLUTRR/model.pl", {}, f"clutrr_edges({edges}, a, grandchild, c)") == 1
    networks = {
        "encoder": Constant(1.0),
        "rel_extract": Constant(0.9, *[0.01] * 10),
        "gender_net": Constant(0.25, 0.75),
    }
    query = 'clutrr_text([0, 1, 2], [s([0, 1], "one"), s([1, 2], "two")], 0, granddaughter, 2)'
    assert ours("CLUTRR/model_forward.pl", networks, query, top_k=1) == pytest.approx(0.9 * 0.9 * 0.75)
