"""A machine with a program loaded, and the loop that grounds goals on it within limits."""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import count, islice
from typing import Any, NamedTuple

import numpy as np

from combicore.errors import CombiError, LimitError
from dplastar.engine.codes import TAG_BITS
from dplastar.engine.database import load_clauses
from dplastar.engine.frontier import combine_listed
from dplastar.engine.machine import Machine, Status
from dplastar.engine.store import build_terms
from dplastar.engine.tabling import abandon_tables, ground, reset, take_reply
from dplastar.errors import UnknownClause
from dplastar.limits import Limits
from dplastar.loading.builtin_ops import TERM_ORDERS
from dplastar.loading.image import Image
from dplastar.loading.rewriting import written_name
from dplastar.loading.rules import Rule, positive
from dplastar.loading.symbols import Codes, Placed, Symbols
from dplastar.native.compiling import SLICE
from dplastar.native.containers import ITEMS
from dplastar.native.structs import NONE, Struct
from dplastar.syntax.printer import show
from dplastar.syntax.terms import Signature, Term, Value, Var, arguments, compound, signature, variables

Builtin = Callable[..., Iterable[Sequence[Value]]]
"""Takes the session and a goal's arguments, and yields them as solved."""

_STEPS_PER_PYTHON_CALL, _STEPS_PER_PYTHON_PART = 200, 10
_FRAMES_BLAMED = 100
_KEPT_CELLS = 1 << 17
_KEPT_GROWTH = 4
_SHOWN_CHARACTERS = 200


class Goal(NamedTuple):
    """A term in the machine."""

    term: int
    variables: int


class Grounded(NamedTuple):
    """An answer, and the literal that says in which worlds it holds."""

    goal: Goal
    literal: int


class Session:
    def __init__(self, image: Image, builtins: Mapping[Signature, Builtin], limits: Limits, nesting: int = 0):
        self.image, self.builtins, self.limits, self.nesting = image, builtins, limits, nesting
        self.symbols = Symbols(image.symbols.listed)
        machine = self.machine = Machine(max_depth=limits.depth)
        self._cells, self._integers = machine.terms.cells, machine.integers
        self._build(image.distributions)
        machine.database.distributions.assign(machine.integers.view())
        self._build(image.terms)
        machine.saved.assign(image.shapes)
        load_clauses(machine)
        machine.database.unknown_fails = image.listing.unknown_fails
        self._program_cells, self._program_bytes = self._cells.size, machine.bytes_reserved()
        self.restart()

    def restart(self) -> None:
        """Be as if just loaded, but for the indexes on clauses, which change no result."""
        machine = self.machine
        self.sequence = count(1)
        self.memo: dict[Any, Any] = {}
        """What callers have worked out from the machine's terms."""
        self._placed: dict[int, tuple[Value, Placed]] = {}
        self.inner: Session | None = None
        """Where subqueries run."""
        self.symbols.truncate(len(self.image.symbols))
        self._next_look = machine.work = machine.atom_ranks.size = 0
        machine.saw_unbound = machine.looks_ahead = False
        reset(machine, self._program_cells)
        self.last_step = self.limits.steps

    @property
    def is_worth_keeping(self) -> bool:
        """Whether its memory is still mostly the program's."""
        return self.machine.bytes_reserved() <= _KEPT_GROWTH * self._program_bytes

    def run_directives(self) -> None:
        for directive in self.image.listing.directives:
            try:
                self.answers(self.goal(directive.term))
            except CombiError as error:
                if error.line is not None:
                    raise
                raise directive.error(type(error), error.cause) from error

    def reset(self) -> None:
        """Forget every table and literal. Terms stay, with `memo`, until there are many."""
        if self._cells.size > self._program_cells + _KEPT_CELLS:
            self.memo, self._placed = {}, {}
            reset(self.machine, self._program_cells)
        else:
            reset(self.machine, self._cells.size)
        self.last_step = self.machine.work + self.limits.steps

    def _build(self, codes: Codes) -> None:
        self._integers.assign(codes.integers)
        if codes.reals:
            self.machine.reals.assign(codes.reals)
        build_terms(self.machine)

    def goal(self, term: Value) -> Goal:
        """Put a term in the machine. Arguments that are the same objects as last time cost nothing."""
        args = arguments(term)
        reused: list[Any] = [self._placed.get(id(arg), (arg, arg))[1] for arg in args]
        codes, slots = Codes(), dict[Var, int]()
        self.symbols.encode((Term(term.name, *reused) if type(term) is Term else term,), codes, slots)
        if len(slots) > 1:  # tables expect them numbered from the left
            codes, slots = Codes(), {variable: slot for slot, variable in enumerate(variables(term))}
            self.symbols.encode((term,), codes, slots)
        self._build(codes)
        placed = self._integers[0]
        if args and not slots:
            start = (placed >> TAG_BITS) + ITEMS
            parts = zip(args, self._cells.data[start : start + len(args)], strict=True)
            self._placed = {id(arg): (arg, Placed(part)) for arg, part in parts if type(arg) is Term}
        return Goal(placed, len(slots))

    def term(self, term: int, first_variable: int = 0) -> Value:
        return self.symbols.decode(self._cells.data, term, first_variable)[0]

    def show(self, term: Value) -> str:
        return show(term, self.image.listing.quoted)

    def combine(self, literals: Sequence[int], conjunctive: bool) -> int:
        if len(literals) == 1:
            return literals[0]
        self._integers.assign(literals)
        return combine_listed(self.machine, conjunctive)

    def answers(self, goal: Goal, last_step: int | None = None, deadline: float = math.inf) -> list[Grounded]:
        self.fill_table(goal, False, last_step or self.last_step, deadline)
        tabling, found = self.machine.tabling, []
        index = tabling.tables[self.machine.table].first_answer
        rows = tabling.answers.data
        while index != NONE:
            answer = rows[index]
            found.append(Grounded(Goal(answer.term, answer.variables), answer.literal))
            index = answer.next
        return found

    def fill_table(self, goal: Goal, keeps_duplicates: bool, last_step: int, deadline: float) -> None:
        machine, term = self.machine, goal.term
        frames, saved = machine.frames.size, machine.saved.size
        try:
            while status := ground(
                machine, term, goal.variables, keeps_duplicates, min(machine.work + SLICE, last_step)
            ):
                term = NONE
                if status == Status.FOREIGN:
                    self.reply()
                self._check_limits(last_step, deadline)
        except CombiError as error:
            self.locate(error)
            abandon_tables(machine)  # a search may go on without this table
            machine.frames.size, machine.saved.size = frames, saved
            raise

    def _check_limits(self, last_step: int, deadline: float) -> None:
        if self.machine.work >= last_step or time.monotonic() > deadline:
            raise LimitError("grounding does not end within the limit (steps or time)")
        if self.is_full():
            raise LimitError(f"grounding needs more than the limit (memory: {self.limits.memory_mb:,} MB)")

    def is_full(self, *others: Struct) -> bool:
        """Whether memory is past its limit. Looks only once in a while."""
        if self.machine.work < self._next_look:
            return False
        self._next_look = self.machine.work + SLICE // 2
        return sum(state.bytes_used() for state in (self.machine, *others)) > self.limits.memory_mb << 20

    def reply(self) -> None:
        """Answer the goal that the machine has stopped at."""
        machine = self.machine
        goal, parts = self.symbols.decode(self._cells.data, machine.frames[machine.frame].goal)
        key, codes, known = signature(goal), Codes(), len(self.symbols)
        if key[0] in TERM_ORDERS and all(isinstance(arg, str) for arg in arguments(goal)):
            self._rank_atoms()
        try:
            for solution in self.builtins[key](self, *arguments(goal)):
                slots: dict[Var, int] = {}
                self.symbols.encode((compound(key[0], solution),), codes, slots)
                codes.integers.append(len(slots) << TAG_BITS)
        except CombiError as error:
            if error.line is None and not key[0].startswith(("$", "error", "subquery")):
                error.cause = f"in {self.excerpt(goal)}: {error.cause}"
            raise
        self._build(codes)
        take_reply(machine)
        parts += sum(
            symbol.bit_length() >> 6 for symbol in self.symbols.listed[known:] if type(symbol) is int
        )
        machine.work += _STEPS_PER_PYTHON_CALL + _STEPS_PER_PYTHON_PART * (parts + len(codes.integers))

    def _rank_atoms(self) -> None:
        listed: list[Any] = self.symbols.listed
        if len(listed) > 1.1 * self.machine.atom_ranks.size:
            names = np.array([symbol if type(symbol) is str else "" for symbol in listed], object)
            self.machine.atom_ranks.assign(np.argsort(np.argsort(names)))

    def excerpt(self, term: Value) -> str:
        text = self.show(term)
        return text if len(text) <= _SHOWN_CHARACTERS else f"{text[:_SHOWN_CHARACTERS]}..."

    def _running_rules(self) -> Iterator[Rule]:
        """The user's rules that are running, innermost first."""
        clause, caller = self.machine.clause, self.machine.caller
        while clause != NONE and caller < self.machine.frames.size:
            rule = self.image.rule_of_clause[clause]
            if not rule.statement.source.is_library:
                yield rule
            clause, caller = self.machine.frames[caller].clause, self.machine.frames[caller].caller

    def locate(self, error: CombiError) -> CombiError:
        """Add to an error the clause that is to blame."""
        if error.line is not None:
            return error
        if isinstance(error, UnknownClause) and error.cause == "no clauses found":
            name, arity = signature(self.term(self.machine.goal))
            error.cause += f" for {written_name(name)}/{arity}"
        rules = list(islice(self._running_rules(), _FRAMES_BLAMED if isinstance(error, LimitError) else 1))
        if rules:
            commonest = Counter(signature(positive(rule.heads[0])) for rule in rules).most_common(1)[0][0]
            rule = next(rule for rule in rules if signature(positive(rule.heads[0])) == commonest)
            error.cause += f", in a clause of {written_name(commonest[0])}/{commonest[1]}"
            error.path = rule.statement.source.path
            error.line, error.column = rule.statement.source.position(rule.statement.offset)
        error.args = (error.cause,)
        return error
