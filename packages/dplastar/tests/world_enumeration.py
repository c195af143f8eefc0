"""Random propositional programs, and their meaning worked out by listing every world."""

import itertools
import math
import random
from functools import cached_property
from typing import NamedTuple

STRATUM = 3


class Clause(NamedTuple):
    heads: tuple
    probabilities: tuple
    """Empty for a certain clause."""
    body: tuple
    """Pairs of an atom and whether it must be true."""

    def __str__(self):
        heads = [f"{p}::a{head}" for p, head in zip(self.probabilities, self.heads, strict=False)]
        body = ", ".join(f"a{atom}" if truth else f"\\+a{atom}" for atom, truth in self.body)
        return f"{'; '.join(heads) or f'a{self.heads[0]}'} :- {body or 'true'}."


class RandomProgram:
    """Atoms may depend on their own stratum, which makes cycles, and on the negation of lower ones."""

    def __init__(self, seed, cycles=True, observations=None):
        rng = random.Random(seed)
        self.atoms = range(STRATUM * rng.randint(2, 3))
        self.clauses = []
        for head in [*self.atoms, *rng.choices(self.atoms, k=5)]:
            floor = head - head % STRATUM
            usable = range(floor + STRATUM if cycles else floor)
            picked = rng.sample(usable, min(len(usable), rng.choice([0, 1, 2, 2, 3]) if self.clauses else 0))
            body = tuple((atom, atom >= floor or rng.random() < 0.6) for atom in picked)
            if sum(bool(clause.probabilities) for clause in self.clauses) >= 8 or (
                body and rng.random() < 0.4
            ):
                self.clauses.append(Clause((head,), (), body))
                continue
            heads = (head, floor + (head + 1) % STRATUM)[: rng.choice([1, 1, 2])]
            self.clauses.append(
                Clause(heads, tuple(rng.randint(5, 95) / 100 / len(heads) for _ in heads), body)
            )
        count = rng.randint(0, 2) if observations is None else observations
        self.evidence = {atom: rng.random() < 0.5 for atom in rng.sample(self.atoms, count)}

    def __str__(self):
        evidence = [f"evidence(a{atom}, {str(truth).lower()})." for atom, truth in self.evidence.items()]
        return "\n".join([*map(str, self.clauses), *evidence, *(f"query(a{atom})." for atom in self.atoms)])

    @cached_property
    def worlds(self):
        """The probability, the head that each clause chose, and the true atoms of each world."""
        options = [
            [*enumerate(clause.probabilities), (None, 1 - sum(clause.probabilities))]
            if clause.probabilities
            else [(0, 1.0)]
            for clause in self.clauses
        ]
        listed = []
        for world in itertools.product(*options):
            chosen = [value for value, _ in world]
            listed.append((math.prod(p for _, p in world), chosen, self._least_model(chosen)))
        return listed

    def _least_model(self, chosen):
        true = set()
        active = [
            (c.heads[value], c.body)
            for c, value in zip(self.clauses, chosen, strict=True)
            if value is not None
        ]
        for floor in self.atoms[::STRATUM]:
            for _ in range(STRATUM):
                for head, body in active:
                    if floor <= head < floor + STRATUM and all(
                        (atom in true) == truth for atom, truth in body
                    ):
                        true.add(head)
        return true

    def consistent_worlds(self):
        return [
            w for w in self.worlds if all((atom in w[2]) == truth for atom, truth in self.evidence.items())
        ]

    def probabilities(self):
        """None if the evidence is impossible."""
        worlds = self.consistent_worlds()
        total = sum(p for p, _, _ in worlds)
        if not total:
            return None
        return {f"a{atom}": sum(p for p, _, true in worlds if atom in true) / total for atom in self.atoms}

    def _proofs(self, atom, ancestors):
        for number, clause in enumerate(self.clauses):
            if atom in clause.heads and atom not in ancestors:
                own = {(number, clause.heads.index(atom))} if clause.probabilities else set()
                parts = [
                    list(self._proofs(goal, ancestors | {atom})) if truth else [{("not", goal)}]
                    for goal, truth in clause.body
                ]
                yield from (own.union(*combination) for combination in itertools.product(*parts))

    def proof_probabilities(self, atom):
        """Of every proof that can hold."""
        probabilities = [
            sum(
                p
                for p, chosen, true in self.worlds
                if all(value not in true if key == "not" else chosen[key] == value for key, value in proof)
            )
            for proof in set(map(frozenset, self._proofs(atom, set())))
        ]
        return [probability for probability in probabilities if probability]
