"""A program in the form that the machine loads."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import cache

from dplastar.engine.codes import RESERVED, TAG_BITS, Op, Symbol, Tag
from dplastar.errors import AccessError
from dplastar.loading.builtin_ops import BUILTIN_OPS, COMPLETIONS, INTERNAL_OPS
from dplastar.loading.probabilities import Chance, chance_of, network_call
from dplastar.loading.reader import Listing, library_statements
from dplastar.loading.rewriting import imported_rules, with_linear_scans, without_negated_heads
from dplastar.loading.rules import Rule, defined_by, rule_of
from dplastar.loading.symbols import Codes, Symbols, functor_code
from dplastar.syntax.terms import (
    NIL,
    NOT,
    Signature,
    Term,
    Value,
    Var,
    arguments,
    compound,
    signature,
    substitute,
    variables,
)

_Step = tuple[Op, int, Value]

_FACT_KEY = functor_code(Symbol.KEY, 1)
_FACT_WEIGHTS = int(Tag.FLOAT), functor_code(Symbol.WEIGHTS, 1)
_FACT_SHAPE, _CHOICE_SHAPE = (0, 0), (0, 1, int(Op.CHOOSE), 0)


@dataclass
class Image:
    foreign: frozenset[Signature]
    """The predicates that Python answers."""
    symbols: Symbols = field(default_factory=Symbols)
    terms: Codes = field(default_factory=Codes)
    shapes: list[int] = field(default_factory=list)
    """With `terms`, what `load_clauses` reads."""
    rule_of_clause: list[Rule] = field(default_factory=list)
    chances: list[Rule] = field(default_factory=list)
    """The probabilistic clauses, numbered as in their keys."""
    distributions: Codes = field(default_factory=Codes)
    defined: set[Signature] = field(default_factory=set)
    inlined: dict[Signature, tuple[tuple[Value, ...], Value]] = field(default_factory=dict)
    """The parameters and the goal of each predicate that `add_inlined` has added."""
    listing: Listing = field(default_factory=Listing)
    own_rules: list[Rule] = field(default_factory=list)
    """As the user wrote them."""

    def add(self, rule: Rule) -> None:
        if not rule.goals and self._add_flat_fact(rule):
            return
        steps = [step for goal in rule.goals for step in self._steps(goal, rule)]
        if not rule.probabilities:
            self._add_clause(rule, rule.heads[0], steps)
        elif signature(rule.probabilities[0]) == ("nn", 3):
            output = Term("tensor", network_call(rule.probabilities[0], rule))
            steps.append((Op.UNIFY, 0, Term("=", arguments(rule.probabilities[0])[2], output)))
            self._add_clause(rule, rule.heads[0], steps)
        else:
            for head, choice in zip(rule.heads, self._choices(chance_of(rule)), strict=True):
                self._add_clause(rule, head, [*steps, choice])

    def _add_flat_fact(self, rule: Rule) -> bool:
        """The same as `add`, several times faster, for the facts that databases consist of."""
        head, probabilities = rule.heads[0], rule.probabilities
        if (
            type(head) is not Term
            or len(rule.heads) > 1
            or (probabilities and type(probabilities[0]) is not float)
        ):
            return False
        codes = self.symbols.encode_flat(head)
        if codes is None:
            return False
        if probabilities:
            codes += len(self.chances) << TAG_BITS, _FACT_KEY
            self.chances.append(rule)
            self.distributions.integers += _FACT_WEIGHTS
            self.distributions.reals += probabilities  # type: ignore[arg-type]
        self.terms.integers += codes
        self.shapes += _CHOICE_SHAPE if probabilities else _FACT_SHAPE
        self.rule_of_clause.append(rule)
        return True

    def _choices(self, chance: Chance) -> list[_Step]:
        """Register a probabilistic clause, and return the step that makes each head true."""
        key = Term(RESERVED[Symbol.KEY], len(self.chances), *chance.variables)
        self.chances.append(chance.rule)
        slots = {variable: slot for slot, variable in enumerate(chance.variables)}
        self.symbols.encode((chance.distribution,), self.distributions, slots)
        if chance.output is not None:
            return [(Op.PICK, 0, Term("$pick", key, chance.output))]
        return [(Op.CHOOSE, value, key) for value in range(len(chance.rule.heads))]

    def add_inlined(self, rule: Rule) -> None:
        """Add a neural disjunction that its callers pick from directly, with no call."""
        [choice] = self._choices(chance_of(rule))
        self.inlined[signature(rule.heads[0])] = arguments(rule.heads[0]), choice[2]
        self._add_clause(rule, rule.heads[0], [choice])

    def _add_clause(self, rule: Rule, head: Value, steps: list[_Step]) -> None:
        terms, shape, slots = [head], [0, len(steps)], dict[Var, int]()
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
        if key in self.inlined:
            parameters, pick = self.inlined[key]
            return [(Op.PICK, 0, substitute(pick, dict(zip(parameters, arguments(goal), strict=True))))]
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


def _is_plain_network(rule: Rule) -> bool:
    """Whether a rule is a neural disjunction with no body, whose head lists its variables once each."""
    if not rule.probabilities or type(rule.probabilities[0]) is not Term or rule.goals:
        return False
    head, annotation = rule.heads[0], rule.probabilities[0]
    return signature(annotation) == ("nn", 4) and list(arguments(head)) == variables(head, annotation)


def build_image(listing: Listing, foreign: Collection[Signature]) -> Image:
    core, own = _core(frozenset(foreign)), list(map(rule_of, listing.clauses))
    rules = with_linear_scans(without_negated_heads(own + imported_rules(listing, own)))
    defined = Counter([signature(head) for rule in rules for head in rule.heads])
    for name, arity in sorted(defined.keys() & core.defined):
        rule = next(rule for rule in rules if (name, arity) in defined_by([rule]))
        raise rule.statement.error(AccessError, f"{name}/{arity} is a builtin and cannot be redefined")
    image = replace(
        core,
        symbols=Symbols(core.symbols.listed),
        terms=Codes(list(core.terms.integers), list(core.terms.reals)),
        shapes=list(core.shapes),
        rule_of_clause=list(core.rule_of_clause),
        chances=[],
        inlined={},
        distributions=Codes(),
        defined=core.defined | defined.keys(),
        listing=listing,
        own_rules=own,
    )
    inlined = {
        id(rule): rule for rule in rules if _is_plain_network(rule) and defined[signature(rule.heads[0])] == 1
    }
    for rule in inlined.values():
        image.add_inlined(rule)
    for rule in rules:
        if id(rule) not in inlined:
            image.add(rule)
    return image
