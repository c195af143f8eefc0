"""The steps of a light round that lie between its matrix products, each beside its derivative.

Names follow `LightEncoder.plain_round`. Arrays have a row for each literal, variable or clause, and rows
`2v` and `2v + 1` belong to variable `v`. `d_x` is the gradient of the loss with respect to `x`.
"""

from combicore.arrays import Float32s, Int32s, Int64s
from satclr.compiled.lanes import LANES, add_to, double, if_above, load, sigmoid, single, store
from satclr.compiled.matrices import gathered, row_kernel, sum_of_run

_MIN_VIOLATION = 1e-20  # denormal numbers would slow some processors many times
# Adding it in double precision leaves a multiple of 2⁻⁴⁰. Sums of those below 2¹³ are exact in any order.
_GRID = 2.0**12
_DECAY, _GAIN = 0, 1


@row_kernel
def squash(logits: Float32s) -> None:
    for literal in range(len(logits)):
        for column in range(0, logits.shape[1], LANES):
            store(logits, literal, column, sigmoid(load(logits, literal, column)))


@row_kernel
def squash_backward(
    clauses: Int64s,
    starts: Int64s,
    falsity: Float32s,
    d_log_violation: Float32s,
    d_logits: Float32s,
    d_bias: Float32s,
) -> None:
    """`d_logits` comes in as what `listen_backward` left in `d_log_falsity`."""
    for literal in range(len(falsity)):
        for column in range(0, falsity.shape[1], LANES):
            d_log = sum_of_run(d_log_violation, clauses, starts, literal, column)
            d_logit = (d_log + load(d_logits, literal, column)) * (1 - load(falsity, literal, column))
            store(d_logits, literal, column, d_logit)
            add_to(d_bias, 0, column, d_logit)


@row_kernel
def press(
    literals: Int32s,
    offsets: Int64s,
    falsity: Float32s,
    rates: Float32s,
    memory: Float32s,
    next_memory: Float32s,
    pressure: Float32s,
) -> None:
    """Fill `pressure` and `next_memory`, which may be `memory`. `rates` holds the decay and the gain."""
    for clause in range(len(memory)):
        for column in range(0, memory.shape[1], LANES):
            product = double(1)
            for position in range(offsets[clause], offsets[clause + 1]):
                product *= gathered(falsity, literals, position, column)
            violation, past = single(product) + _MIN_VIOLATION, load(memory, clause, column)
            store(pressure, clause, column, double(violation * (1 + past)) + _GRID - _GRID)
            kept = load(rates, _DECAY, column) * past
            store(next_memory, clause, column, kept + load(rates, _GAIN, column) * violation)


@row_kernel
def press_backward(
    literals: Int32s,
    offsets: Int64s,
    falsity: Float32s,
    rates: Float32s,
    memory: Float32s,
    d_sums: Float32s,
    d_memory: Float32s,
    d_rates: Float32s,
    d_log_violation: Float32s,
) -> None:
    """`d_memory` goes from the next memory's gradient to that of `memory`."""
    for clause in range(len(memory)):
        for column in range(0, memory.shape[1], LANES):
            violation, d_pressure = single(1), single(0)
            for position in range(offsets[clause], offsets[clause + 1]):
                violation *= load(falsity, literals[position], column)
                d_pressure += load(d_sums, literals[position], column)
            past, d_next = load(memory, clause, column), load(d_memory, clause, column)
            d_violation = d_pressure * (1 + past) + d_next * load(rates, _GAIN, column)
            store(d_log_violation, clause, column, d_violation * violation)
            store(d_memory, clause, column, d_pressure * violation + d_next * load(rates, _DECAY, column))
            add_to(d_rates, _DECAY, column, d_next * past)
            add_to(d_rates, _GAIN, column, d_next * violation)


@row_kernel
def listen(
    clauses: Int64s,
    starts: Int64s,
    pressure: Float32s,
    falsity: Float32s,
    states: Float32s,
    even: Float32s,
    odd: Float32s,
) -> None:
    """Fill `even` and `odd` with the sums and differences of [message, state] over a variable's literals."""
    width = states.shape[1]
    for variable in range(len(even)):
        plain, negated = 2 * variable, 2 * variable + 1
        for column in range(0, width, LANES):
            first = sum_of_run(pressure, clauses, starts, plain, column) / load(falsity, plain, column)
            second = sum_of_run(pressure, clauses, starts, negated, column) / load(falsity, negated, column)
            store(even, variable, column, first + second)
            store(odd, variable, column, first - second)
            first, second = load(states, plain, column), load(states, negated, column)
            store(even, variable, width + column, first + second)
            store(odd, variable, width + column, first - second)


@row_kernel
def listen_backward(
    falsity: Float32s,
    even: Float32s,
    odd: Float32s,
    d_even: Float32s,
    d_odd: Float32s,
    d_states: Float32s,
    d_sums: Float32s,
    d_log_falsity: Float32s,
) -> None:
    """Add to `d_states`. Fill the gradients of a message's numerator and of its denominator's logarithm."""
    width = falsity.shape[1]
    for literal in range(len(falsity)):
        variable, sign = literal >> 1, single(1 - 2 * (literal & 1))
        for column in range(0, width, LANES):
            message = 0.5 * (load(even, variable, column) + sign * load(odd, variable, column))
            d_message = load(d_even, variable, column) + sign * load(d_odd, variable, column)
            store(d_sums, literal, column, d_message / load(falsity, literal, column))
            store(d_log_falsity, literal, column, 0 - d_message * message)
            d_state = load(d_even, variable, width + column) + sign * load(d_odd, variable, width + column)
            add_to(d_states, literal, column, d_state)


@row_kernel
def rectify(pairs: Float32s, hidden: Float32s) -> None:
    """`pairs` holds all even terms, then all odd ones."""
    count = len(pairs) // 2
    for variable in range(count):
        for column in range(0, hidden.shape[1], LANES):
            even, odd = load(pairs, variable, column), load(pairs, count + variable, column)
            store(hidden, 2 * variable, column, if_above(even + odd, 0, even + odd, 0))
            store(hidden, 2 * variable + 1, column, if_above(even - odd, 0, even - odd, 0))


@row_kernel
def rectify_backward(hidden: Float32s, d_hidden: Float32s, d_pairs: Float32s, d_bias: Float32s) -> None:
    count = len(d_pairs) // 2
    for variable in range(count):
        plain, negated = 2 * variable, 2 * variable + 1
        for column in range(0, hidden.shape[1], LANES):
            first = if_above(load(hidden, plain, column), 0, load(d_hidden, plain, column), 0)
            second = if_above(load(hidden, negated, column), 0, load(d_hidden, negated, column), 0)
            store(d_pairs, variable, column, first + second)
            store(d_pairs, count + variable, column, first - second)
            add_to(d_bias, 0, column, first + second)
