"""Random variables: one for each ground instance of a probabilistic clause.

A variable's key is `$key(Clause, Values...)`. Its distribution is `$weights(Probabilities...)`, or
`$network(Call, Domain...)` for a neural disjunction.
"""

from dplastar.engine.arithmetic import evaluate
from dplastar.engine.bindings import copy, snapshot
from dplastar.engine.codes import ROUNDING_ERROR, SUM_TOLERANCE, TAG_BITS, Symbol
from dplastar.engine.formula import FALSE, leaf, new_variable
from dplastar.engine.machine import Machine
from dplastar.engine.store import argument, functor
from dplastar.errors import NonGroundProbabilisticClause
from dplastar.native.compiling import routine
from dplastar.native.containers import LENGTH_BITS, LENGTH_MASK, lookup
from dplastar.native.primitives import add
from dplastar.native.structs import NONE


@routine
def _weigh(machine: Machine, variable: int) -> bool:
    """Work out the probabilities, if they are plain arithmetic and valid."""
    row, weights, total = machine.formula.variables[variable], machine.formula.weights, 0.0
    for value in range(row.heads):
        machine.operands.size = 0
        if not evaluate(machine, argument(machine.terms, row.distribution, value), 0):
            return False
        probability = machine.operands[0].real
        if not 0 <= probability <= 1:
            return False
        weights[row.first_weight + value] = probability
        total += probability
    if row.heads > 1 and total > 1 - ROUNDING_ERROR:
        for value in range(row.heads):
            weights[row.first_weight + value] /= total
    else:
        weights[row.first_weight + row.heads] = 1 - total
    return total <= 1 + SUM_TOLERANCE


@routine
def random_variable(machine: Machine, pattern: int) -> int:
    """The variable for a key in the running clause."""
    terms, formula = machine.terms, machine.formula
    key = snapshot(machine, pattern)
    variable = lookup(formula.variable_of_key, key, 0)
    if variable != NONE:
        return variable
    if machine.numbered.size:
        raise NonGroundProbabilisticClause("a variable of a probabilistic clause is unbound")
    base = machine.bindings.size
    for position in range(1, functor(terms, key) & LENGTH_MASK):
        add(machine.bindings, term=argument(terms, key, position))
    distribution = copy(machine, machine.database.distributions[argument(terms, key, 0) >> TAG_BITS], base)
    header = functor(terms, distribution)
    arity = header & LENGTH_MASK
    if header >> LENGTH_BITS == Symbol.NETWORK:
        return new_variable(formula, key, distribution, arity - 1, arity - 1)
    variable = new_variable(formula, key, distribution, arity, arity + 1)
    formula.variables[variable].weighed = _weigh(machine, variable)
    return variable


@routine
def domain_literal(machine: Machine, variable: int, term: int) -> int:
    """The literal for a network's variable being a ground term."""
    for value in range(machine.formula.variables[variable].size):
        if domain_value(machine, variable, value) == term:
            return leaf(machine.formula, variable, value)
    return FALSE


@routine
def domain_value(machine: Machine, variable: int, value: int) -> int:
    return argument(machine.terms, machine.formula.variables[variable].distribution, 1 + value)
