import itertools
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

import dplastar
from combicore import InputError
from dplastar.tasks.addition import Training, addition_query, program_text, sums_of, train_addition
from dplastar.tasks.digits import bundled_digits

NAIVE = (Path(__file__).parents[1] / "benchmarks" / "naive_addition.pl").read_text()


def digit_model(text, **options):
    return dplastar.Model(text, {"digit_net": nn.Softmax(1)}, **options)


def worlds_adding_to(logits, total):
    """The probability of each reading of four images whose two numbers add up to `total`."""
    readings = np.array(list(itertools.product(range(10), repeat=4)))
    matching = readings[np.array(sums_of(readings.ravel(), 2)) == total]
    return logits.softmax(1)[torch.arange(4), torch.from_numpy(matching)].prod(1)


@pytest.fixture
def logits():
    return torch.randn(4, 4, 10, dtype=torch.float64, generator=torch.manual_seed(0)).requires_grad_()


@pytest.mark.parametrize("text", [program_text(), NAIVE], ids=["carry", "naive"])
@pytest.mark.parametrize("top_k", [None, 1, 5])
def test_values_and_gradients_match_enumeration(text, top_k, logits):
    totals = [7, 99, 150, 99]
    model, queries = digit_model(text, top_k=top_k), [addition_query(2, total) for total in totals]
    first, ours = model(queries, images=logits), model(queries, images=logits)  # the second reuses work
    torch.testing.assert_close(first, ours)
    worlds = [worlds_adding_to(row, total) for row, total in zip(logits, totals, strict=True)]
    expected = torch.stack([p.sort(descending=True).values[:top_k].sum().log() for p in worlds])
    torch.testing.assert_close(ours, expected)
    torch.testing.assert_close(*(torch.autograd.grad(values.sum(), logits) for values in (ours, expected)))


def test_many_queries_on_one_model_stay_right():
    model, uniform = digit_model(program_text()), torch.zeros(400, 6, 10)
    totals = range(0, 1999, 5)
    ours = model([addition_query(3, total) for total in totals], images=uniform).exp()
    assert ours.tolist() == pytest.approx([(1000 - abs(total - 999)) / 1e6 for total in totals], rel=1e-5)


def test_a_query_without_proof_gives_no_nan(logits):
    ours = digit_model(program_text())([addition_query(2, total) for total in (1, 2, 3, 500)], images=logits)
    ours.sum().backward()
    assert ours[-1] == -torch.inf
    assert logits.grad.isfinite().all()


def test_learned_probabilities_reach_the_frequencies():
    model = dplastar.Model("t(0.9)::heads. t(_)::red; t(_)::green; 0.2::blue.")
    queries = ["heads", "\\+heads", "\\+heads", "\\+heads", "red", "green", "green", "green"]
    optimiser = torch.optim.Adam(model.parameters(), 0.1)
    for _ in range(150):
        optimiser.zero_grad()
        (-model(queries).sum()).backward()
        optimiser.step()
    assert model(["heads", "red", "green", "blue"]).exp().tolist() == pytest.approx(
        [0.25, 0.2, 0.6, 0.2], abs=0.01
    )


@pytest.mark.parametrize(
    ("goals", "formula"),
    [
        ("rbf(X, Y, P)", lambda x, y, e: (-(x - y).norm()).exp()),
        (
            "add(X, Y, S), mul(S, X, M), dot(M, Y, D), sigmoid(D, P)",
            lambda x, y, e: ((x + y) * x @ y).sigmoid(),
        ),
        ("max([X, Y], A), mean([A, Y], B), tensor_index(B, [1], P)", lambda x, y, e: (x.max(y) + y)[1] / 2),
        ("stack([X, Y], S), tensor_index(S, [1, 2], P)", lambda x, y, e: y[2]),
        ("cat([X, Y], C), one_hot(4, 6, H), dot(C, H, P)", lambda x, y, e: y[1]),
        ("list_to_tensor([0, 0.5, 0], L), dot(L, X, P)", lambda x, y, e: x[1] / 2),
        ("embed(word, E), encoded(X, Z), rbf(E, Z, P)", lambda x, y, e: (-(e - x.tanh()).norm()).exp()),
    ],
)
def test_tensor_builtins(goals, formula):
    torch.manual_seed(0)
    x, y, word = torch.rand(2, 3, requires_grad=True), torch.rand(2, 3), torch.rand(3)
    text = f"nn(encoder, [X], Z) :: encoded(X, Z). P::q(X, Y) :- {goals}."
    model = dplastar.Model(text, {"encoder": nn.Tanh()}, embeddings={"word": word})
    ours = model(["q(tensor(x), tensor(y))"] * 2, x=x, y=y).exp()
    expected = torch.stack([formula(*row, word) for row in zip(x, y, strict=True)])
    torch.testing.assert_close(ours.float(), expected)


def test_neural_facts_sources_and_comparisons():
    text = """nn(net, [X]) :: on(X). q(A, B) :- on(tensor(level(A))), \\+ on(tensor(level(B))).
        lower :- less_than(tensor(x), tensor(level(a)))."""
    model = dplastar.Model(text, {"net": nn.Identity()}, sources={"level": {"a": 0.3, "b": 0.6}})
    assert model(["q(a, b)", "q(a, a)"]).exp().tolist() == pytest.approx([0.12, 0])
    assert model(["lower"] * 2, x=torch.tensor([0.1, 0.9])).exp().tolist() == [1, 0]


@pytest.mark.parametrize(
    ("networks", "cause"),
    [
        ({}, "no network named digit_net"),
        ({"digit_net": nn.Identity()}, "softmax"),
        ({"digit_net": nn.GLU()}, "shape"),
    ],
)
def test_wrong_networks_are_refused(networks, cause, logits):
    with pytest.raises(InputError, match=cause):
        dplastar.Model(program_text(), networks)([addition_query(2, 5)] * 4, images=logits)


def test_digits_are_learned_from_sums_alone():
    report = train_addition(*bundled_digits(), Training(digits=1, epochs=15))
    assert report.test_accuracy > 0.7
