"""Looking ahead with ranges saves steps and loses no proof."""

import itertools
import random

import pytest
import torch
from torch import nn

import dplastar
from dplastar.tasks.addition import addition_query, sums_of
from dplastar.tasks.runs import program_text

DOMAINS = [[0, 1, 2, 3], [-4, 2, 8, 5], [10, 30, 20, 50]]
TESTS = [
    ("{0} = {1}", lambda a, b: a == b),
    ("{0} is {1} + 0", lambda a, b: a == b),
    ("{0} \\= {1}", lambda a, b: a != b),
    ("{0} == {1}", lambda a, b: a == b),
    ("{0} < {1}", lambda a, b: a < b),
    ("{0} >= {1}", lambda a, b: a >= b),
    ("{0} =:= {1}", lambda a, b: a == b),
    ("{0} =\\= {1}", lambda a, b: a != b),
    ("{0} - 0.5 > {1}", lambda a, b: a > b),
    ("integer({0}), ground({0}), {0} @> {1}", lambda a, b: a > b),
    ("member(f([{0}]), [f([{1}]), f([3])])", lambda a, b: a in (b, 3)),
    ("small({0})", lambda a, b: 0 <= a < 12),
    ("\\+small({0})", lambda a, b: not 0 <= a < 12),
    ("between({1}, 40, {0})", lambda a, b: b <= a <= 40),
]


def random_steps(rng):
    """Each step reads a value and folds it into the last result, in a way that Python reads alike."""
    forms = ["{0} + {k} * {1}", "{0} * {k} - {1}", "{1} - {0}", "{0} + {1}"] * 3
    forms += ["{0} * {1}", "-({0}) + abs({1})", "max({0}, {1})", "{0} // 2 + {1}"]
    return [(rng.randrange(3), rng.choice(forms), rng.randint(-3, 5)) for _ in range(4)]


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize(("test", "holds"), TESTS, ids=[test for test, _ in TESTS])
def test_the_best_proofs_are_those_of_brute_force(test, holds, seed):
    rng = random.Random(f"{test}{seed}")
    steps, results = random_steps(rng), []
    for values in itertools.product(*(DOMAINS[domain] for domain, _, _ in steps)):
        result = 1
        for (_, form, k), value in zip(steps, values, strict=True):
            result = eval(form.format(f"({result})", f"({value})", k=k))
        results.append(result)
    goals = [
        f"n{domain}(tensor(x({at})), V{at}), R{at + 1} is {form.format(f'R{at}', f'V{at}', k=f'({k})')}"
        for at, (domain, form, k) in enumerate(steps)
    ]
    text = "".join(f"nn(net, [X], Y, {domain})::n{at}(X, Y).\n" for at, domain in enumerate(DOMAINS))
    text += "".join(f"small({number}).\n" for number in range(12))
    text += f"q(T) :- R0 = 1, {', '.join(goals)}, {test.format('R4', 'T')}."
    x, target = torch.randn(4, 4, dtype=torch.float64, generator=torch.manual_seed(seed)), rng.choice(results)
    worlds = torch.einsum("a,b,c,d", *x.softmax(1)).flatten()[[holds(result, target) for result in results]]
    ours = dplastar.Model(text, {"net": nn.Softmax(1)}, top_k=256)([f"q({target})"], x=x[None])
    torch.testing.assert_close(ours.exp()[0], worlds.sum())


FIRST_DIGIT_FIRST = """
    nn(digit_net, [X], Y, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]) :: digit(X, Y).
    addition(Top, Bottom, Sum) :- whole(Top, A), whole(Bottom, B), Sum is A + B.
    whole(Images, Value) :- reverse(Images, Reversed), foldl(shift, Reversed, 0, Value).
    shift(Image, Before, After) :- digit(Image, Digit), After is 10 * Before + Digit.
"""


@pytest.mark.parametrize("text", [program_text("naive"), FIRST_DIGIT_FIRST], ids=["last", "first"])
def test_reading_numbers_whole_finds_what_carrying_does(text):
    """Without looking ahead, the search would run out of steps."""
    torch.manual_seed(0)
    digits = torch.randint(10, (8, 6))
    images = torch.randn(8, 6, 10, dtype=torch.float64) + nn.functional.one_hot(digits, 10)
    queries = [addition_query(3, total) for total in sums_of(digits.numpy().ravel(), 3)]
    naive, carry = (
        dplastar.Model(
            dplastar.Program(own, limits=dplastar.Limits(search_steps=3_000_000)),
            {"digit_net": nn.Softmax(1)},
            top_k=2,
        )
        for own in (text, program_text("carry"))
    )
    torch.testing.assert_close(naive(queries, images=images), carry(queries, images=images))


def test_an_error_that_only_looking_ahead_meets_is_not_raised():
    text = """nn(net, [X], Y, [0, 1, 2, 3]) :: n(X, Y).
        q :- n(tensor(x(0)), A), n(tensor(x(1)), B), n(tensor(x(2)), C), n(tensor(x(3)), D),
             Zero is D - D, (Zero > 0, undefined ; A + B + C + D =:= 12)."""
    ours = dplastar.Model(text, {"net": nn.Softmax(1)}, top_k=1)(["q"], x=torch.zeros(1, 4, 4))
    assert ours.exp().item() == pytest.approx(4**-4)
