"""Cached exact logic, forward and backward with no network, beside KLay on a hand-built carry circuit."""

import random
import warnings
from functools import partial

import torch

from benchkit import Row, time_call
from dplastar import Model
from dplastar.tasks.addition import addition_query
from dplastar.tasks.runs import program_text

BATCH = 32


def carry_circuit(digits):
    """One circuit for all sums. Its inputs are the images' digits, then each digit of the sum, one-hot."""
    import klay

    circuit = klay.Circuit()
    inputs = [
        [circuit.literal_node(1 + 10 * row + value) for value in range(10)] for row in range(3 * digits + 1)
    ]
    carries = {0: circuit.true_node()}
    for top, bottom, wanted in zip(inputs[:digits], inputs[digits:], inputs[2 * digits : -1], strict=False):
        columns = [
            circuit.or_node([circuit.and_node([top[a], bottom[s - a]]) for a in range(10) if 0 <= s - a < 10])
            for s in range(19)
        ]
        ways = [
            ((total + carry) // 10, circuit.and_node([before, column, wanted[(total + carry) % 10]]))
            for carry, before in carries.items()
            for total, column in enumerate(columns)
        ]
        carries = {out: circuit.or_node([node for carry, node in ways if carry == out]) for out in (0, 1)}
    circuit.set_root(circuit.or_node([circuit.and_node([carries[out], inputs[-1][out]]) for out in (0, 1)]))
    return circuit


def klay_step(digits, totals, semiring, batching):
    module = carry_circuit(digits).to_torch_module(semiring, compile=False)
    module = torch.vmap(module) if batching == "vmap" else module
    wanted = torch.tensor([[total // 10**place % 10 for place in range(digits + 1)] for total in totals])
    indicators = torch.nn.functional.one_hot(wanted, 10).float().clamp_min(1e-30)

    def step(outputs):
        weights = torch.cat((outputs, indicators), 1).flatten(1)
        return module(weights.log()) if semiring == "log" else module(weights).log()

    return step


def forward_and_backward(step, outputs):
    values = step(outputs)
    values.sum().backward()
    return values.detach().flatten().tolist()


def rows(setting):
    torch.manual_seed(0)
    rng, repeats = random.Random(0), 20 if setting.quick else 300
    for digits in (1, 4, 15):
        outputs = torch.rand(BATCH, 2 * digits, 10).softmax(2).requires_grad_()
        totals = [rng.randrange(10**digits) + rng.randrange(10**digits) for _ in range(BATCH)]
        model = Model(program_text("carry"), {"digit_net": torch.nn.Identity()})
        queries = [str(addition_query(digits, total)) for total in totals]
        step = partial(lambda model, queries, outputs: model(queries, images=outputs), model, queries)
        step(outputs)
        ours = time_call(partial(forward_and_backward, step, outputs), repeats)
        for batching in ("matrix", "vmap"):
            steps = [klay_step(digits, totals, semiring, batching) for semiring in ("real", "log")]
            with warnings.catch_warnings(action="ignore"):  # vmap warns of its slow path
                runs = [time_call(partial(forward_and_backward, step, outputs), repeats) for step in steps]
            for run in runs:
                torch.testing.assert_close(
                    torch.tensor(run.result), torch.tensor(ours.result), rtol=1e-4, atol=0
                )
            mine, theirs = (1e6 * min(run.seconds for run in own) / BATCH for own in ([ours], runs))
            yield Row(f"carry N={digits}", "µs a query", mine, f"KLay, by {batching}", theirs, target="10x")
