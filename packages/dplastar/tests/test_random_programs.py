import itertools
import math
from collections import Counter

import pytest
from dplastar_asking import close, outcome, problog_outcome
from world_enumeration import RandomProgram

import dplastar
from dplastar.counting import compiler

TOLERANCE = 1e-9


@pytest.mark.parametrize("seed", range(60))
def test_exact_answers_match_all_worlds_and_problog(seed):
    program = RandomProgram(seed)
    expected = program.probabilities() or "InconsistentEvidenceError"
    assert outcome(str(program)) == close(expected)
    try:
        theirs = problog_outcome(str(program))
    except AssertionError:  # ProbLog crashes on some cycles
        return
    if theirs != "NegativeCycle":  # which it also reports for some stratified programs
        assert outcome(str(program)) == close(theirs)


@pytest.mark.parametrize("cycles", [False, True])
@pytest.mark.parametrize("seed", range(100, 115))
def test_every_compiler_in_the_race_is_right(seed, cycles, monkeypatch):
    program = RandomProgram(seed, cycles)
    monkeypatch.setattr(compiler, "_ANNEALING_STEPS", 5000)
    for place in range(6):

        def chosen_runner(race, *limits, place=place):
            fields = itertools.islice(compiler._fields(race.graph), 1, 3)
            runners = [runner for _, field in fields for runner in field]
            runner = runners[place % len(runners)]
            while not runner.take_turn(7):
                pass
            return runner

        monkeypatch.setattr(compiler.Race, "_winner", chosen_runner)
        assert outcome(str(program)) == close(program.probabilities() or "InconsistentEvidenceError")


@pytest.mark.parametrize("seed", range(200, 230))
def test_uniform_cost_finds_the_k_best_proofs(seed):
    program = RandomProgram(seed, observations=0)
    loaded = dplastar.Program(str(program))
    for atom in program.atoms:
        true = program.proof_probabilities(atom)
        for k in (1, 3, 1000):
            found = [proof.probability for proof in loaded.explain(f"a{atom}", top_k=k)]
            assert found == pytest.approx(sorted(found, reverse=True))
            # Proofs that differ only in a negation that always holds count as one, hence the sets.
            worst = found[-1] - TOLERANCE if len(found) == k else 0
            assert {round(p * math.e, 9) for p in found} == {round(p * math.e, 9) for p in true if p > worst}


def assert_bounds_hold(answers, expected):
    for answer in answers:
        assert answer.lower - TOLERANCE <= expected[answer.query] <= answer.upper + TOLERANCE
        assert answer.lower <= answer.probability <= answer.upper


@pytest.mark.parametrize("heuristic", ["uniform-cost", "geometric-mean"])
@pytest.mark.parametrize("seed", range(300, 325))
def test_bounds_contain_the_exact_value_at_every_k(seed, heuristic):
    program = RandomProgram(seed)
    expected, loaded = program.probabilities(), dplastar.Program(str(program))
    if expected is None:
        with pytest.raises(dplastar.InconsistentEvidenceError):
            loaded.query(top_k=1)
        return
    expected |= {f"\\+{query}": 1 - probability for query, probability in expected.items()}
    for k in range(1, 200):
        answers = loaded.query(list(expected), top_k=k, heuristic=heuristic)
        assert_bounds_hold(answers, expected)
        if all(answer.exact for answer in answers):
            return
    pytest.fail("the search never ran out of proofs")


@pytest.mark.parametrize("seed", range(400, 425))
def test_bounds_hold_when_negation_and_evidence_cannot_be_tabled(seed):
    program = RandomProgram(seed, observations=seed % 3)
    expected = program.probabilities()
    for steps in (2, 30, 100) if expected else ():
        clauses = "\n".join(map(str, program.clauses))
        evidence = {f"a{atom}": truth for atom, truth in program.evidence.items()}
        for search_steps in (60, 300, 2000):
            loaded = dplastar.Program(clauses, limits=dplastar.Limits(steps=steps, search_steps=search_steps))
            assert_bounds_hold(loaded.query(list(expected), evidence, top_k=3), expected)


@pytest.mark.parametrize("seed", range(500, 525))
def test_the_most_probable_world_is_the_best_of_all(seed):
    program = RandomProgram(seed, observations=2)
    # Each choice gets an atom of its own, so that all of them are relevant.
    lines, names = [], []
    for number, clause in enumerate(program.clauses):
        choices = [f"c{number}_{value}" for value in range(len(clause.probabilities))]
        lines.append("; ".join(f"{p}::{name}" for p, name in zip(clause.probabilities, choices, strict=True)))
        for head, name in zip(clause.heads, choices or ["true"], strict=True):
            lines.append(f"{str(clause._replace(heads=(head,), probabilities=()))[:-1]}, {name}")
        names += choices
    loaded = dplastar.Program("".join(f"{line}.\n" for line in lines if line))
    evidence = {f"a{atom}": truth for atom, truth in program.evidence.items()}
    if not program.consistent_worlds():
        with pytest.raises(dplastar.InconsistentEvidenceError):
            loaded.most_probable(names, evidence)
        return
    world = loaded.most_probable([*names, *evidence], evidence)
    assert world.probability == pytest.approx(max(p for p, _, _ in program.consistent_worlds()))
    assert world.queries == world.facts | evidence


@pytest.mark.parametrize("seed", range(600, 610))
def test_samples_follow_the_conditional_distribution(seed):
    program, count = RandomProgram(seed, observations=1), 1500
    loaded, expected = dplastar.Program(str(program)), program.probabilities()
    if expected is None:
        with pytest.raises(dplastar.InconsistentEvidenceError):
            loaded.sample()
        return
    samples = loaded.sample(count, seed=seed)
    hits = Counter(query for world in samples for query, truth in world.items() if truth)
    for query, probability in expected.items():
        spread = math.sqrt(max(probability * (1 - probability), 0) / count)
        assert abs(hits[query] / count - probability) <= 4.5 * spread + TOLERANCE
    assert loaded.sample(5, seed=seed) == samples[:5]
