"""Fixed confidence on the paper's instances: `auto` beside KC-FC, with δ = 0.01 and ε = √n."""

from instances import GAPS, mean_run, paper_instances, seeds

from benchkit import Row


def rows(setting):
    for name, instance in paper_instances(setting).items():
        epsilon = float(instance["n"]) ** 0.5
        for gap in GAPS[::4] if setting.quick else GAPS:
            cost, queries, rounds = mean_run(instance[gap], seeds(setting), epsilon=epsilon)
            their_cost, theirs, _ = mean_run(instance[gap], seeds(setting), epsilon=epsilon, method="kc-fc")
            target = f"{100 if gap == GAPS[0] else 20}x at no higher cost"
            note = f"cost {cost:.0f} against {their_cost:.0f}; {rounds} rounds"
            yield Row(
                f"{name}, gap 0.{gap[4:]}", "queries", queries, "KC-FC", theirs, target=target, note=note
            )
