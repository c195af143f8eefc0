"""A program in the form that the machine loads."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import cache

from dplastar.engine.codes import Op
from dplastar.errors import AccessError
from dplastar.loading.builtin_ops import BUILTIN_OPS, COMPLETIONS, INTERNAL_OPS
from dplastar.loading.probabilities import Chance, chance_of, network_call
from dplastar.loading.reader import Listing, library_statements
from dplastar.loading.rewriting import imported_rules, with_linear_scans, without_negated_heads
from dplastar.loading.rules import Rule, defined_by, rule_of
from dplastar.loading.symbols import Codes, Symbols
from dplastar.syntax.terms import NIL, NOT, Signature, Term, Value, Var, arguments, compound, signature

_Step = tuple[Op, int, Value]


@dataclass
class Image:
    foreign: frozenset[Signature]
    """The predicates that Python answers."""
    symbols: Symbols = field(default_factory=Symbols)
    terms: Codes = field(default_factory=Codes)
    shapes: list[int] = field(default_factory=list)
    """With `terms`, what `load_clauses` reads."""
    rule_of_clause: list[Rule] = field(default_factory=list)
    chances: list[Chance] = field(default_factory=list)
    distributions: Codes = field(default_factory=Codes)
    defined: set[Signature] = field(default_factory=set)
    listing: Listing = field(default_factory=Listing)
    own_rules: list[Rule] = field(default_factory=list)
    """As the user wrote them."""

    def add(self, rule: Rule) -> None:
        steps = [step for goal in rule.goals for step in self._steps(goal, rule)]
        if not rule.probabilities:
            self._add_clause(rule, rule.heads[0], steps, {})
        elif signature(rule.probabilities[0]) == ("nn", 3):
            output = Term("tensor", network_call(rule.probabilities[0], rule))
            steps.append((Op.UNIFY, 0, Term("=", arguments(rule.probabilities[0])[2], output)))
            self._add_clause(rule, rule.heads[0], steps, {})
        else:
            self._add_chance(chance_of(rule), steps)

    def _add_chance(self, chance: Chance, body: list[_Step]) -> None:
        key = Term("$key", len(self.chances), *chance.variables)
        self.chances.append(chance)
        # The same slots in each head's clause, so that they can share the distribution.
        slots = {variable: slot for slot, variable in enumerate(chance.variables)} if chance.variables else {}
        self.symbols.encode((chance.distribution,), self.distributions, slots)
        for value, head in enumerate(chance.rule.heads):
            choice = (Op.CHOOSE, value, key)
            if chance.output is not None:
                choice = (Op.PICK, 0, Term("$pick", key, chance.output))
            self._add_clause(chance.rule, head, [*body, choice], slots)

    def _add_clause(self, rule: Rule, head: Value, steps: list[_Step], slots: dict[Var, int]) -> None:
        terms, shape = [head], [0, len(steps)]
        for op, detail, goal in steps:
            terms.append(goal)
            shape += op, detail
        self.symbols.encode(terms, self.terms, slots)
        shape[0] = len(slots)
        self.shapes += shape
        self.rule_of_clause.append(rule)

    def _steps(self, goal: Value, rule: Rule) -> list[_Step]:
        key = signature(goal)
        if key == (NOT, 1):
            return [(Op.COMPLETE, 0, arguments(goal)[0]), (Op.NONE_HOLDS, 0, NIL)]
        if key in BUILTIN_OPS:
            return [(*BUILTIN_OPS[key], goal)]
        if key == ("$suffix", 2) or (key in INTERNAL_OPS and rule.statement.source.is_library):
            return [(*INTERNAL_OPS[key], goal)]
        if key in COMPLETIONS and rule.statement.source.is_library:
            return [(Op.COMPLETE, COMPLETIONS[key], arguments(goal)[0])]
        return [(Op.FOREIGN if key in self.foreign else Op.CALL, 0, goal)]

    def add_wrappers(self, builtins: Iterable[Signature]) -> None:
        """Give builtins a clause each, for the calls that are only known at run time."""
        statement = library_statements("core")[0]
        for name, arity in builtins:
            goal = compound(name, [Var(f"A{position}") for position in range(arity)])
            self.add(Rule((goal,), (), (goal,), statement))
            self.defined.add((name, arity))


@cache
def _core(foreign: frozenset[Signature]) -> Image:
    image, rules = Image(foreign), list(map(rule_of, library_statements("core")))
    image.add_wrappers([*BUILTIN_OPS, *sorted(foreign)])
    for rule in rules:
        image.add(rule)
    image.defined |= defined_by(rules)
    return image


def build_image(listing: Listing, foreign: Collection[Signature]) -> Image:
    core, own = _core(frozenset(foreign)), list(map(rule_of, listing.clauses))
    rules = with_linear_scans(without_negated_heads(own + imported_rules(listing, own)))
    defined = defined_by(rules)
    for name, arity in sorted(defined & core.defined):
        rule = next(rule for rule in rules if (name, arity) in defined_by([rule]))
        raise rule.statement.error(AccessError, f"{name}/{arity} is a builtin and cannot be redefined")
    image = replace(
        core,
        symbols=Symbols(core.symbols.listed),
        terms=Codes(list(core.terms.integers), list(core.terms.reals)),
        shapes=list(core.shapes),
        rule_of_clause=list(core.rule_of_clause),
        chances=[],
        distributions=Codes(),
        defined=core.defined | defined,
        listing=listing,
        own_rules=own,
    )
    for rule in rules:
        image.add(rule)
    return image
