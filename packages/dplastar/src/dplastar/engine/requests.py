"""What a model is asked during one batch: the probabilities of variables, and a heuristic's estimates.

The machine drops its terms between queries. So a request names a copy in the pool `kept`, which lasts.
"""

from dplastar.engine.codes import TAG_BITS, TAG_MASK, Tag
from dplastar.engine.machine import Exchange, Machine
from dplastar.engine.store import argument
from dplastar.native.compiling import entry, routine
from dplastar.native.containers import LENGTH_MASK, clear, insert, intern, lookup, truncate
from dplastar.native.primitives import add, pop, push
from dplastar.native.structs import NONE

ESTIMATE = -1
"""The clause of a request that is about a goal."""
_CLAUSE_BITS = 32


@routine
def _kept(exchange: Exchange, term: int) -> int:
    """NONE if the term needs a copy and has none yet."""
    is_pooled = term & TAG_MASK in (Tag.FLOAT, Tag.GROUND, Tag.OPEN)
    return lookup(exchange.kept_of_term, term, 0) if is_pooled else term


@entry
def keep(machine: Machine, term: int) -> int:
    terms, exchange, waiting = machine.terms, machine.exchange, machine.exchange.waiting
    push(waiting, term)
    while waiting.size:
        top = pop(waiting)
        if _kept(exchange, top) != NONE:
            continue
        header, floor = terms.cells[top >> TAG_BITS], waiting.size
        exchange.kept.stack.size = 0
        for position in range(header & LENGTH_MASK):
            part = argument(terms, top, position)
            copy = part if top & TAG_MASK == Tag.FLOAT else _kept(exchange, part)
            push(exchange.kept.stack, copy)
            if copy == NONE and part != NONE:
                if waiting.size == floor:
                    push(waiting, top)
                push(waiting, part)
        if waiting.size == floor:
            insert(exchange.kept_of_term, top, 0, intern(exchange.kept, header) << TAG_BITS | top & TAG_MASK)
    return _kept(exchange, term)


@routine
def request(exchange: Exchange, clause: int, term: int) -> int:
    """The index of the current example's request about a kept term."""
    owner = (exchange.example << _CLAUSE_BITS) + clause
    index = lookup(exchange.request_of, term, owner)
    if index == NONE:
        index = add(exchange.requests, example=exchange.example, clause=clause, term=term, offset=NONE)
        insert(exchange.request_of, term, owner, index)
    return index


@routine
def clause_of(machine: Machine, variable: int) -> int:
    return argument(machine.terms, machine.formula.variables[variable].key, 0) >> TAG_BITS


@entry
def take_weights(machine: Machine, variable: int) -> bool:
    """Give a variable its weights, if it has none and the model has answered. Otherwise ask for them."""
    exchange, row = machine.exchange, machine.formula.variables[variable]
    if row.weighed or not exchange.is_open:
        return row.weighed
    index = request(exchange, clause_of(machine, variable), keep(machine, row.distribution))
    offset = exchange.requests[index].offset
    if offset != NONE:
        for value in range(row.size):
            machine.formula.weights[row.first_weight + value] = exchange.answers[offset + value]
        row.weighed = True
    return row.weighed


@entry
def open_batch(machine: Machine, forgets_terms: bool) -> None:
    exchange = machine.exchange
    exchange.is_open = True
    exchange.requests.size = exchange.answers.size = exchange.proved.size = 0
    clear(exchange.request_of)
    if forgets_terms:
        truncate(exchange.kept, 0)
        clear(exchange.kept_of_term)
