"""Random models, and their answers by trying every assignment."""

from itertools import combinations, product

from combicore import Domain, Model
from combicore.csp.constraints import Clause, Function, Linear, Member, Operator, Reified
from combicore.csp.model import Objective

COMPARISONS = ["<=", "<", ">=", ">", "==", "!="]


def random_domain(rng):
    low = rng.randint(-4, 3)
    if rng.random() < 0.25:
        return Domain.of(rng.sample(range(-6, 12), rng.randint(1, 4)))
    return Domain(low, low + rng.randint(0, 5))


def random_condition(rng, booleans, variables):
    kind = rng.random()
    if kind < 0.15:
        return Clause([rng.choice([b, ~b]) for b in rng.choices(booleans, k=rng.randint(1, 3))])
    if kind < 0.25:
        return Member(rng.choice(variables), random_domain(rng))
    if kind < 0.35:
        members = rng.sample(booleans, rng.randint(2, len(booleans)))
        return Linear.comparing([1] * len(members), members, rng.choice(["<=", "=="]), 1)
    terms = rng.choices(variables, k=rng.randint(1, 5))
    weights = rng.choices([-7, -3, -2, -1, -1, 0, 1, 1, 1, 2, 3, 5], k=len(terms))
    return Linear.comparing(weights, terms, rng.choice(COMPARISONS), rng.randint(-5, 8))


def random_definition(rng, model, booleans, variables):
    """Defines a new variable from the earlier ones, in a domain that may rule out some of its values."""
    kind = rng.random()
    if kind < 0.35:
        condition = random_condition(rng, booleans, variables)
        booleans.append(model.declare(Domain(0, 1)))
        return Reified(rng.choice([booleans[-1], ~booleans[-1]]), condition)
    result = model.declare(
        rng.choice([Domain(-90, 90)] * 3 + [Domain(0, 40), Domain(-30, 4), random_domain(rng)])
    )
    if kind < 0.55:
        terms = rng.choices(variables, k=rng.randint(1, 3))
        weights = rng.choices([-2, -1, 1, 1, 3], k=len(terms))
        return Linear.comparing([*weights, -1], [*terms, result], "==", rng.randint(-2, 2))
    operator = rng.choice(list(Operator))
    count = {"absolute": 1, "maximum": 3, "minimum": 2, "element": 4}.get(operator, 2)
    arguments = rng.choices(variables, k=count)
    if operator is Operator.POWER:
        small = [v for v in variables if model.domains[v].high < 12]
        arguments[1] = rng.choice([*small, model.constant(2), model.constant(3)])
    return Function(operator, arguments, result)


def random_model(rng):
    """A model, its free variables, and its defined ones with their definitions."""
    model = Model()
    booleans = [model.declare(Domain(0, 1)) for _ in range(rng.randint(2, 4))]
    free = booleans + [model.declare(random_domain(rng)) for _ in range(rng.randint(1, 3))]
    variables, defined = list(free), []
    for _ in range(rng.randint(0, 5)):
        definition = random_definition(rng, model, booleans, variables)
        variables.append(definition.variables[-1 if isinstance(definition, Linear) else 0])
        defined.append((variables[-1], definition))
        model.add(definition)
    for _ in range(rng.randint(0, 3)):
        model.add(random_condition(rng, booleans, variables))
    if rng.random() < 0.85:
        costs = {v: rng.choice([-5, -1, 1, 1, 2, 9]) for v in [variables[-1], *rng.sample(variables, 3)]}
        model.objective = Objective(dict(list(costs.items())[: rng.randint(1, 4)]), 3, rng.random() < 0.5)
    return model, free, defined


def solutions(model, free, defined):
    values = [domain.low for domain in model.domains]
    for case in product(*(model.domains[variable].values for variable in free)):
        for variable, value in zip(free, case, strict=True):
            values[variable] = value
        for variable, definition in defined:
            values[variable] = 0
            if isinstance(definition, Linear):
                values[variable] = definition.total(values) - definition.bound
            elif isinstance(definition, Reified):
                values[variable] = int(not definition.holds(values))
            else:
                values[variable] = definition.evaluate(values) or 0
        if model.is_solution(values):
            yield list(values)


def expected_answer(model, free, defined):
    found = list(solutions(model, free, defined))
    if not found:
        return "UNSAT", None
    if model.objective is None:
        return "SAT", None
    return "OPTIMAL", (max if model.objective.maximize else min)(map(model.objective.evaluate, found))


def pigeons_placed(holes):
    """Easy to satisfy and far too hard to prove optimal."""
    model = Model()
    places = [[model.bool_var() for _ in range(holes)] for _ in range(holes + 1)]
    for hole in zip(*places, strict=True):
        model.add(*(first + second <= 1 for first, second in combinations(hole, 2)))
    model.maximize(sum(model.reify(sum(row) >= 1) for row in places))
    return model


def random_linear_model(rng):
    model = Model()
    items = [model.bool_var() for _ in range(6)] + [model.int_var(-2, 2), model.int_var_in([-3, 1, 5])]
    scale = rng.choice([5, 60, 10**6])
    for _ in range(rng.randint(1, 5)):
        total = sum(rng.randint(-scale // 3, scale) * item for item in rng.sample(items, rng.randint(3, 8)))
        near = total.evaluate([rng.choice(domain.values) for domain in model.domains])
        model.add(rng.choice([total <= near, total >= near, total >= near, total == near]))
    if rng.random() < 0.7:
        model.minimize(sum(rng.randint(-scale, scale) * item for item in items) + 7)
    return model, range(len(items)), []
