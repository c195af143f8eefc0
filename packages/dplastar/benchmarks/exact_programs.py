"""Generated ProbLog programs of the kinds that exact inference is measured on."""

import itertools
import random


def grid(side):
    """Reachability between opposite corners, along directed edges that go right, down and diagonally."""
    lines = [
        f"0.5::edge(n_{row}_{column}, n_{row + down}_{column + right})."
        for row, column in itertools.product(range(side), repeat=2)
        for down, right in ((0, 1), (1, 0), (1, 1))
        if max(row + down, column + right) < side
    ]
    lines += ["path(X, Y) :- edge(X, Y).", "path(X, Y) :- edge(X, Z), path(Z, Y)."]
    return "\n".join([*lines, f"query(path(n_0_0, n_{side - 1}_{side - 1}))."])


def smokers(people, seed=0):
    """Everyone names three friends at random. One smoker is observed, and all asthma is asked for."""
    rng = random.Random(seed)
    lines = [f"person(p{person})." for person in range(people)]
    for person in range(people):
        friends = rng.sample([other for other in range(people) if other != person], 3)
        lines += [f"friend(p{person}, p{friend})." for friend in friends]
    lines += [
        "0.3::stress(X) :- person(X).",
        "0.2::influences(X, Y) :- person(X), person(Y).",
        "smokes(X) :- stress(X).",
        "smokes(X) :- friend(X, Y), influences(Y, X), smokes(Y).",
        "0.4::asthma(X) :- smokes(X).",
        "evidence(smokes(p0)).",
        "query(asthma(_)).",
    ]
    return "\n".join(lines)


def _disjunction(rng, heads):
    shares = [rng.randint(1, 20) for _ in heads]
    return "; ".join(f"{share}/{sum(shares)}::{head}" for share, head in zip(shares, heads, strict=True))


def hmm(length, states=3, seed=0):
    """The last hidden state, given an observation at every step."""
    rng = random.Random(seed)
    lines = [_disjunction(rng, [f"state(0, s{state})" for state in range(states)]) + "."]
    for state in range(states):
        following = _disjunction(rng, [f"state(T, s{other})" for other in range(states)])
        lines.append(f"{following} :- T > 0, Before is T - 1, state(Before, s{state}).")
        lines.append(f"{_disjunction(rng, ['seen(T, a)', 'seen(T, b)'])} :- state(T, s{state}).")
    lines += [f"evidence(seen({time}, {rng.choice('ab')}))." for time in range(length)]
    return "\n".join([*lines, f"query(state({length - 1}, _))."])


def bayesian_network(nodes, window=10, seed=0):
    """Each node has up to three parents among the `window` before it. A tenth are observed, all are asked."""
    rng, lines = random.Random(seed), []
    for node in range(nodes):
        earlier = range(max(node - window, 0), node)
        parents = rng.sample(earlier, min(len(earlier), rng.randint(1, 3)))
        for signs in itertools.product(("", "\\+"), repeat=len(parents)):
            body = ", ".join(f"{sign}v{parent}" for sign, parent in zip(signs, parents, strict=True))
            lines.append(f"{rng.randint(5, 95) / 100}::v{node} :- {body or 'true'}.")
        observed = rng.random() < 0.1
        lines.append(
            f"evidence(v{node}, {rng.choice(['true', 'false'])})." if observed else f"query(v{node})."
        )
    return "\n".join(lines)


def database(facts, seed=0):
    """Uncertain purchases and product kinds, with a join for each of 100 customers."""
    rng, items = random.Random(seed), facts // 10
    lines = [f"0.{rng.randint(10, 99)}::kind(i{item}, k{rng.randrange(5)})." for item in range(items)]
    lines += [
        f"0.{rng.randint(10, 99)}::bought(c{rng.randrange(items)}, i{rng.randrange(items)})."
        for _ in range(facts - items)
    ]
    lines.append("likes(Customer, Kind) :- bought(Customer, Item), kind(Item, Kind).")
    return "\n".join([*lines, *(f"query(likes(c{customer}, k0))." for customer in range(100))])
