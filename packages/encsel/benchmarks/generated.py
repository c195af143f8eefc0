"""Seeded problems, for a run without the public instances."""

import random
from itertools import combinations


def _terms(weights, first=1):
    return " ".join(f"{weight:+} x{number}" for number, weight in enumerate(weights, first))


def knapsack(items, rng):
    rows = [[rng.randint(1, 60) for _ in range(items)] for _ in range(3)]
    limits = [f"{_terms(-weight for weight in row)} >= {-sum(row) // 3};" for row in rows]
    return "\n".join([f"min: {_terms(-rng.randint(1, 40) for _ in range(items))};", *limits])


def set_cover(sets, rng):
    covers = [" ".join(f"+1 x{s}" for s in rng.sample(range(1, sets + 1), 5)) + " >= 1;" for _ in range(sets)]
    return "\n".join([f"min: {_terms(rng.randint(1, 9) for _ in range(sets))};", *covers])


def job_shop(size, rng):
    """`size` jobs that each visit `size` machines in a random order."""
    tasks = [
        (f"s{j}_{m}", j, m, rng.randint(1, 20)) for j in range(size) for m in rng.sample(range(size), size)
    ]
    horizon = sum(task[-1] for task in tasks)
    names = [f"var 0..{horizon}: {name} :: output_var;" for name in ["end", *(task[0] for task in tasks)]]
    rules = []
    for position, (start, _, _, length) in enumerate(tasks, 1):
        following = tasks[position][0] if position % size else "end"
        rules.append(f"constraint int_lin_le([1,-1],[{start},{following}],{-length});")
    for first, second in combinations(tasks, 2):
        if first[2] == second[2]:
            for before, after in ((first, second), (second, first)):
                order = before[0] + after[0]
                names.append(f"var bool: {order};")
                rules.append(
                    f"constraint int_lin_le_reif([1,-1],[{before[0]},{after[0]}],{-before[3]},{order});"
                )
            rules.append(f"constraint bool_clause([{first[0] + second[0]},{second[0] + first[0]}],[]);")
    return "\n".join([*names, *rules, "solve minimize end;"])


def write_instances(folder):
    plan = [(knapsack, "opb", (15, 25, 35)), (set_cover, "opb", (40, 80, 120)), (job_shop, "fzn", (4, 6, 8))]
    paths = []
    for make, suffix, sizes in plan:
        for size in sizes:
            paths.append(folder / f"{make.__name__}-{size}.{suffix}")
            paths[-1].write_text(make(size, random.Random(size)))
    return paths
