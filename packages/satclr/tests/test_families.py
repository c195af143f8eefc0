import numpy as np
import pytest
from satclr_brute_force import is_satisfiable

import satclr
from combicore import InputError, LimitError, UnsupportedError
from satclr.families import catalogue, sr
from satclr.families.catalogue import FAMILIES


@pytest.mark.parametrize(
    ("family", "variables", "count"),
    [
        *(("sr", *size) for size in [(2, 50), (10, 300), (40, 40), (63, 10), (70, 4)]),
        *((name, family.variables, 100) for name, family in FAMILIES.items()),
        ("uniform", 70, 6),
    ],
)
def test_labels_agree_with_a_solver(family, variables, count):
    formulas, satisfiable = satclr.generate(family, count, variables)
    assert [is_satisfiable(cnf) for cnf in formulas] == list(satisfiable)
    assert all(cnf.num_vars == variables >= abs(cnf.literals).max() for cnf in formulas)


def test_twins_differ_in_one_sign_of_the_last_clause():
    formulas = satclr.generate("sr", 100).formulas
    for unsatisfiable, satisfiable in zip(formulas[::2], formulas[1::2], strict=True):
        assert np.array_equal(abs(unsatisfiable.literals), abs(satisfiable.literals))
        (changed,) = np.flatnonzero(unsatisfiable.literals != satisfiable.literals)
        assert changed >= unsatisfiable.offsets[-2]


def test_clauses_follow_the_definition():
    clauses = [clause for cnf in satclr.generate("sr", 400, 40).formulas[::2] for clause in cnf]
    widths = np.array([len(clause) for clause in clauses])
    assert widths.min() == 2
    assert widths.mean() == pytest.approx(1.7 + 1 / 0.4, abs=0.05)
    assert (widths == 2).mean() == pytest.approx(0.3 * 0.4, abs=0.01)
    assert all(len(set(map(abs, clause))) == len(clause) for clause in clauses)
    assert np.sign(np.concatenate(clauses)).mean() == pytest.approx(0, abs=0.01)


def test_unlabelled_formulas_are_of_both_kinds_and_never_twins():
    batch = sr.unlabelled(400, 10, np.random.default_rng(0))
    assert np.mean([is_satisfiable(cnf) for cnf in batch]) == pytest.approx(0.5, abs=0.1)
    assert len({abs(cnf.literals).tobytes() for cnf in batch}) == len(batch)


def test_a_seed_repeats_a_sample():
    first, again, other = (satclr.generate("sr", 3, seed=seed).formulas for seed in (1, 1, 2))
    assert first == again != other


def drawn(name, count=300):
    return list(FAMILIES[name].draw(count, FAMILIES[name].variables, np.random.default_rng(0)))


def degrees(cnfs):
    return np.bincount(np.concatenate([abs(cnf.literals) for cnf in cnfs]))[1:] / len(cnfs)


@pytest.mark.parametrize(
    ("name", "clauses", "literals"),
    [
        ("uniform", 55, 165),
        ("power-law", 41, 123),
        ("double-power-law", None, 144),
        ("popularity-similarity", 58, 348),
    ],
)
def test_families_have_their_sizes_and_both_labels(name, clauses, literals):
    cnfs = drawn(name)
    for cnf in cnfs:
        assert (cnf.num_clauses, len(cnf.literals)) == (clauses or cnf.num_clauses, literals)
        assert all(0 < len(set(map(abs, clause))) == len(clause) for clause in cnf)
    assert np.mean([is_satisfiable(cnf) for cnf in cnfs]) == pytest.approx(0.5, abs=0.22)


def test_degrees_follow_the_weights():
    rng, weights = np.random.default_rng(1), (10 / np.arange(1, 11)) ** (1 / 0.7)
    clauses = [rng.choice(10, 3, replace=False, p=weights / weights.sum()) for _ in range(8200)]
    np.testing.assert_allclose(degrees(drawn("power-law")), np.bincount(np.ravel(clauses)) / 200, rtol=0.15)
    np.testing.assert_allclose(degrees(drawn("uniform")), 16.5, rtol=0.05)
    for name in ("double-power-law", "popularity-similarity"):
        cnfs = drawn(name)
        assert (np.diff(degrees(cnfs)[::4]) < 0).all()
        assert sum(len(cnf.to_lists()[0]) > len(cnf.to_lists()[-1]) for cnf in cnfs) > 280


@pytest.mark.parametrize("name", FAMILIES)
def test_the_smallest_size_can_be_drawn(name):
    family = FAMILIES[name]
    assert len(family.draw(3, family.min_variables, np.random.default_rng(0))) == 3


def test_what_cannot_be_generated_is_named(monkeypatch):
    with pytest.raises(UnsupportedError, match="'pigeons'"):
        satclr.generate("pigeons", 2)
    with pytest.raises(InputError, match="variables must be an integer from 2 to 250"):
        satclr.generate("sr", 2, variables=251)
    monkeypatch.setattr(catalogue, "are_satisfiable", lambda batch: np.ones(len(batch), bool))
    with pytest.raises(LimitError, match="in a row were satisfiable"):
        satclr.generate("uniform", 2)
