import copy
import itertools
import pickle

import numpy as np
import pytest
import torch
from torch import nn

import dplastar
from combicore import InputError
from dplastar.tasks.addition import addition_query, sums_of
from dplastar.tasks.runs import program_text

CARRY, NAIVE = program_text("carry"), program_text("naive")
READINGS = np.array(list(itertools.product(range(10), repeat=4)))
SUMS = np.array(sums_of(READINGS.ravel(), 2))


def digit_model(text, **options):
    return dplastar.Model(text, {"digit_net": nn.Softmax(1)}, **options)


def worlds_adding_to(logits, total):
    """The probability of each reading of four images whose two numbers add up to `total`."""
    matching = READINGS[total == SUMS]
    return logits.softmax(1)[torch.arange(4), torch.from_numpy(matching)].prod(1)


@pytest.fixture
def logits():
    return torch.randn(4, 4, 10, dtype=torch.float64, generator=torch.manual_seed(0)).requires_grad_()


@pytest.mark.parametrize("text", [CARRY, NAIVE], ids=["carry", "naive"])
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
    model, uniform = digit_model(CARRY), torch.zeros(400, 6, 10)
    totals = range(0, 1999, 5)
    ours = model([addition_query(3, total) for total in totals], images=uniform).exp()
    assert ours.tolist() == pytest.approx([(1000 - abs(total - 999)) / 1e6 for total in totals], rel=1e-5)


@pytest.mark.parametrize("top_k", [None, 1])
def test_a_query_without_proof_gives_no_nan(top_k, logits):
    model = digit_model(CARRY, top_k=top_k)
    ours = model([addition_query(2, total) for total in (1, 2, 3, 500)], images=logits)
    assert model.unproved == 1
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
        dplastar.Model(CARRY, networks)([addition_query(2, 5)] * 4, images=logits)


class Counted(nn.Module):
    """Notes the size of each batch that it gets."""

    def __init__(self, inner):
        super().__init__()
        self.inner, self.batches = inner, []

    def forward(self, *inputs):
        self.batches.append(len(inputs[0]))
        return self.inner(*inputs)


@pytest.mark.parametrize("text", [CARRY, NAIVE], ids=["carry", "naive"])
@pytest.mark.parametrize("top_k", [None, 1, 3])
def test_a_network_runs_once_a_step(text, top_k, logits):
    network = Counted(nn.Softmax(1))
    model = dplastar.Model(text, {"digit_net": network}, top_k=top_k)
    model([addition_query(2, total) for total in (7, 99, 150, 99)], images=logits)
    assert network.batches == [16]


@pytest.mark.parametrize("top_k", [None, 1])
def test_a_shared_encoder_runs_once_a_step(top_k):
    heads = {"digit_net": 10, "operator_net": 4}
    networks = {name: Counted(nn.Sequential(nn.Linear(3, n), nn.Softmax(1))) for name, n in heads.items()}
    networks["encoder"] = Counted(nn.Tanh())
    model = dplastar.Model(program_text("hwf"), networks, top_k=top_k)
    assert model(["formula(3, 12)", "formula(1, 4)"], images=torch.rand(2, 3, 3)).isfinite().all()
    batches = {name: network.batches for name, network in networks.items()}
    assert batches == {"encoder": [4], "digit_net": [3], "operator_net": [1]}


MIXED = r"""
    nn(encoder, [X], Code) :: code(X, Code).
    nn(kinds, [Code], Kind, [a, b, c]) :: kind(Code, Kind).
    nn(alarm, [X, Y]) :: alarm(X, Y).
    t(0.3)::noisy.  t(0.2)::guess(a); t(0.5)::guess(b); 0.1::guess(c).  0.7::awake.
    P::near(X) :- code(X, Code), embed(centre, Centre), rbf(Code, Centre, P).
    seen(Kind) :- \+noisy, code(tensor(x), Code), kind(Code, Kind).
    seen(Kind) :- noisy, guess(Kind).
    wakes(Kind) :- seen(Kind), (alarm(tensor(x), tensor(y)), awake ; \+near(tensor(y))).
    wakes(c) :- code(tensor(y), Code), \+kind(Code, a), double(2, 4).
"""


class Alarm(nn.Bilinear):
    def forward(self, left, right):
        return super().forward(left, right).sigmoid()


def mixed_model(**options):
    torch.manual_seed(0)
    networks = {
        "encoder": nn.Linear(2, 2),
        "kinds": nn.Sequential(nn.Linear(2, 3), nn.Softmax(1)),
        "alarm": Alarm(2, 2, 1),
    }
    extras = {"embeddings": {"centre": torch.rand(2)}, "predicates": {"double/2": lambda x: 2 * x}}
    return dplastar.Model(MIXED, networks, **extras, **options).double()


@pytest.mark.parametrize("top_k", [None, 1, 3])
def test_gradients_match_finite_differences(top_k):
    model, queries = mixed_model(top_k=top_k), ["wakes(a)", "wakes(c)", r"\+wakes(b)"]
    x, y = (rows.requires_grad_() for rows in torch.rand(2, 3, 2, dtype=torch.float64))
    parameters = dict(model.named_parameters())

    def run(x, y, *values):
        own = dict(zip(parameters, values, strict=True))
        return torch.func.functional_call(model, own, (queries,), {"x": x, "y": y})

    assert torch.autograd.gradcheck(run, (x, y, *parameters.values()))


def test_all_proofs_give_the_exact_value():
    x, y = torch.rand(2, 4, 2, dtype=torch.float64)
    queries = ["wakes(a)", "wakes(c)", r"\+wakes(b)", "wakes(_)"]
    exact = mixed_model()(queries, x=x, y=y)
    torch.testing.assert_close(mixed_model(top_k=100)(queries, x=x, y=y), exact)
    torch.testing.assert_close(copy.deepcopy(mixed_model())(queries, x=x, y=y), exact)


@pytest.mark.parametrize("top_k", [None, 1])
def test_probabilities_too_small_for_a_float_keep_their_gradients(top_k):
    text = """nn(net, [X], Y, [a, b]) :: letter(X, Y).
        all(0).  all(N) :- N > 0, M is N - 1, letter(tensor(x(M)), a), all(M)."""
    logits = torch.randn(1, 3000, 2, dtype=torch.float64, requires_grad=True)
    ours = dplastar.Model(text, {"net": nn.Softmax(1)}, top_k=top_k)(["all(3000)"], x=logits)
    expected = logits.log_softmax(2)[..., 0].sum(1)
    torch.testing.assert_close(ours, expected)
    torch.testing.assert_close(*(torch.autograd.grad(values, logits) for values in (ours, expected)))


def test_a_confidently_wrong_network_gets_finite_gradients():
    logits = torch.tensor([[[100.0] + [0] * 9] * 2], requires_grad=True)
    digit_model(CARRY)([addition_query(1, 18)], images=logits).backward()
    assert logits.grad.isfinite().all()
    assert (logits.grad[..., 9] > 0).all()


def test_a_long_search_gets_late_inputs(logits):
    text = NAIVE + "late(S) :- between(1, 30000, N), N = 30000, addition([tensor(images(0))], [], S)."
    ours = digit_model(text, top_k=1)(["late(3)"] * 4, images=logits)
    torch.testing.assert_close(ours, logits.log_softmax(2)[:, 0, 3])


def test_an_error_that_the_search_never_reaches_is_not_raised():
    text = r"nn(net, [X], Y, [0, 1, 2]) :: n(X, Y). q :- n(tensor(x), N), (N = 1 ; N \= 1, undefined)."
    model = dplastar.Model(text, {"net": nn.Identity()}, top_k=1)
    assert model(["q"], x=torch.tensor([[0.1, 0.8, 0.1]])).exp().item() == pytest.approx(0.8)
    with pytest.raises(dplastar.UnknownClause):
        model(["q"], x=torch.tensor([[0.8, 0.1, 0.1]]))


def test_predict_gives_the_most_probable_answer(logits):
    model, queries = digit_model(NAIVE), [addition_query(2, dplastar.Var("Sum"))] * 4
    for row, exact, best in zip(
        logits, model.predict(queries, images=logits), model.predict(queries, 1, images=logits), strict=True
    ):
        totals = torch.stack([worlds_adding_to(row, total).sum() for total in range(199)])
        assert exact == (addition_query(2, totals.argmax().item()), pytest.approx(totals.max().item()))
        assert best.term.args[2] == sums_of(row.argmax(1).numpy(), 2)[0]
    assert model.predict([addition_query(2, 500)], images=logits[:1]) == [(None, 0)]


def test_networks_get_numbers_terms_and_lists_in_batches():
    calls = []

    class Spy(nn.Module):
        def forward(self, number, term, tensors):
            calls.append((number.tolist(), term, [tensor.tolist() for tensor in tensors]))
            return torch.full((len(term), 1), 0.5)

    model = dplastar.Model(
        "nn(spy, [N, T, L]) :: p(N, T, L).", {"spy": Spy()}, sources={"s": torch.arange(9)}
    )
    model(
        ["p(1, a, [tensor(s(3))])", "p(2, [b, 1], [tensor(s(4))])", "p(3, c, [tensor(s(5)), tensor(s(6))])"]
    )
    assert calls == [([1, 2], ["a", ["b", 1]], [[3, 4]]), ([3], ["c"], [[5], [6]])]


def test_exploration_tries_every_value_and_only_in_training():
    text = "nn(net, [X], Y, [a, b, c]) :: letter(X, Y). some :- letter(tensor(x), _)."
    model, x = dplastar.Model(text, {"net": nn.Identity()}, top_k=1, explores=True), [[0.9, 0.07, 0.03]]
    chosen = [round(model(["some"], x=x).exp().item(), 2) for _ in range(300)]
    assert set(chosen) == {0.9, 0.07, 0.03}
    assert chosen.count(0.9) > 200
    assert model.eval()(["some"], x=x).exp().item() == pytest.approx(0.9)


class SumOfDigits(nn.Module):
    """The true distribution of the sum, but for a bias that can be learned."""

    def __init__(self):
        super().__init__()
        self.bias = nn.Parameter(torch.zeros(19))

    def forward(self, left, right):
        joint = (left.softmax(1)[:, :, None] * right.softmax(1)[:, None]).flatten(1)
        sums = (torch.arange(10)[:, None] + torch.arange(10)).flatten()
        return (torch.zeros(len(left), 19).index_add(1, sums, joint).log() + self.bias).softmax(1)


def test_the_neural_heuristic_spares_the_network_and_learns_from_proofs():
    digits = torch.tensor([[[0, 1], [2, 2], [4, 5], [9, 9]], [[3, 3], [0, 0], [1, 1], [8, 7]]])
    images, network, guesser = 8.0 * nn.functional.one_hot(digits, 10), Counted(nn.Softmax(1)), SumOfDigits()
    heuristic = dplastar.NeuralHeuristic("addition/3", guesser, range(19))
    model = dplastar.Model(program_text("mil"), {"digit_net": network}, top_k=1, heuristic=heuristic)
    guided = model(["bag(4, 9)", "bag(4, 15)"], images=images)
    assert network.batches == [4]
    expected = -guesser(*images[[0, 1], [2, 3]].unbind(1))[[0, 1], [9, 15]].log().mean()
    torch.testing.assert_close(model.heuristic_loss.float(), expected)
    model.heuristic_loss.backward()
    assert set(torch.nonzero(guesser.bias.grad < 0).flatten().tolist()) == {9, 15}
    model.ranking = "uniform-cost"
    torch.testing.assert_close(model(["bag(4, 9)", "bag(4, 15)"], images=images), guided)
    assert network.batches == [4, 16]


def test_forgetting_circuits_changes_no_value(monkeypatch, logits):
    model, queries = digit_model(CARRY), [addition_query(2, total) for total in (7, 99, 150, 99)]
    expected = model(queries, images=logits)
    monkeypatch.setattr("dplastar.neural.prover._MAX_CACHED_ROWS", 0)
    for top_k in (None, 1000, None):
        model.top_k = top_k
        torch.testing.assert_close(model(queries, images=logits), expected)


def test_a_batch_in_inference_mode_does_not_spoil_training(logits):
    model, queries = digit_model(CARRY), [addition_query(1, 5)] * 4
    with torch.inference_mode():
        expected = model(queries, images=logits).tolist()
    ours = model(queries, images=logits)
    ours.sum().backward()
    assert ours.tolist() == expected


def test_queries_may_hold_lists_and_tensors_that_change():
    model, label = dplastar.Model("0.1::p(1). 0.3::p(2). q([N]) :- p(N)."), torch.tensor(1)
    assert model([dplastar.Term("q", [2]), dplastar.Term("p", label)]).exp().tolist() == pytest.approx(
        [0.3, 0.1]
    )
    label += 1
    assert model([dplastar.Term("p", label)]).exp().item() == pytest.approx(0.3)


def test_a_model_can_be_sent_to_another_process(logits):
    model, queries = digit_model(CARRY), [addition_query(2, 5)] * 4
    expected = model(queries, images=logits)
    torch.testing.assert_close(pickle.loads(pickle.dumps(model))(queries, images=logits), expected)
