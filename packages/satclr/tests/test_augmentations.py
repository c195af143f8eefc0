import subprocess
import sys
import tarfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from satclr_brute_force import formulas, is_satisfiable, models, solution, variables_in

import satclr
from combicore import CNF, CNFBatch, InputError, LimitError, UnsupportedError, read_dimacs

STEPS = ["up", "pl", "sc", "au:0.4", "cr:0.5", "ve:0.3", "ve:1"]
AGNOSTIC = ["dc:0.3", "dv:0.3", "av:0.3", "lp:0.3", "sg:0.3"]
RECIPES = ["ve:0.3,sc", "sc,ve:0.3,sc", "au,cr:0.2,ve,sc", "up,pl"]
seeds = st.integers(0, 1000)


def augmented(clauses, steps):
    return satclr.augment(CNF.from_lists(clauses), steps).to_lists()


def clause_sets(cnf):
    return [frozenset(clause) for clause in cnf]


@given(st.lists(formulas, max_size=4), st.lists(st.sampled_from(STEPS), min_size=1, max_size=3), seeds)
def test_any_recipe_keeps_each_formula_of_a_batch_satisfiable_or_not(cnfs, steps, seed):
    views = satclr.augment(cnfs, ",".join(steps), seed)
    assert [bool(models(view)) for view in views] == [bool(models(cnf)) for cnf in cnfs]


@given(formulas, st.lists(st.sampled_from(STEPS), min_size=1, max_size=4), seeds)
def test_every_solution_of_a_view_maps_back(cnf, steps, seed):
    rewritten = satclr.rewrite(cnf, ",".join(steps), seed)
    assert rewritten.cnf == satclr.augment(cnf, ",".join(steps), seed)
    for model in sorted(map(sorted, models(rewritten.cnf)))[::7]:
        assert cnf.is_satisfied_by(rewritten.restore(model))


def test_only_solutions_and_preserving_steps_map_back():
    cnf = CNF.from_lists([[1, 2], [-1, 2]])
    with pytest.raises(InputError, match="does not satisfy"):
        satclr.rewrite(cnf, "sc").restore([1, -2])
    with pytest.raises(InputError, match="'dc' may change satisfiability"):
        satclr.rewrite(cnf, "sc,dc")


@given(st.lists(formulas, max_size=3), st.lists(st.sampled_from(AGNOSTIC + STEPS), max_size=3), seeds)
def test_agnostic_steps_compose_into_clean_formulas(cnfs, steps, seed):
    views = satclr.augment(cnfs, ",".join(steps), seed)
    assert len(views) == len(cnfs)
    for view in views:
        assert view == CNF.from_lists(view.to_lists(), view.num_vars)
        assert all(len(set(map(abs, clause))) == len(clause) for clause in view)


def test_agnostic_steps_change_what_their_rate_says():
    cnf = CNF.from_lists([[-variable, variable % 2000 + 1, 2000 + variable] for variable in range(1, 2001)])
    dc, dv, av, lp, sg = (satclr.augment(cnf, steps) for steps in AGNOSTIC)
    assert set(clause_sets(dc)) | set(clause_sets(sg)) < set(clause_sets(cnf))
    assert (dc.num_clauses, sg.num_clauses) == (pytest.approx(1400, rel=0.05), 1400)
    assert len(variables_in(sg)) == 2 * 1400 + 1  # one stretch of the cycle
    assert len(variables_in(dv)) == pytest.approx(2800, rel=0.05)
    assert (av.num_vars, len(av.literals)) == (5200, pytest.approx(7800, rel=0.05))
    assert len(lp.literals) == pytest.approx(6000, rel=0.05)
    assert len(set(clause_sets(lp)) & set(clause_sets(cnf))) < 600
    assert all(satclr.augment(cnf, f"{steps[:2]}:0") == cnf for steps in AGNOSTIC)


@pytest.mark.parametrize("steps", AGNOSTIC)
def test_agnostic_steps_change_labels(steps):
    sample = satclr.generate("sr", 40)
    assert [is_satisfiable(view) for view in satclr.augment(sample.formulas, steps)] != list(
        sample.satisfiable
    )


def test_a_large_batch_keeps_its_order():
    cnfs = satclr.generate("sr", 400).formulas
    assert list(satclr.augment(CNFBatch.from_cnfs(cnfs), "")) == list(satclr.augment(iter(cnfs), "")) == cnfs


@given(formulas, st.sampled_from(["ve:0.2", "ve:0.5"]), seeds)
def test_elimination_projects_the_models(cnf, steps, seed):
    view = satclr.augment(cnf, steps, seed)
    left = variables_in(view)

    def projected(formula):
        return {frozenset(literal for literal in model if abs(literal) in left) for model in models(formula)}

    assert projected(view) == projected(cnf)


@given(formulas)
def test_subsumption_keeps_exactly_the_minimal_clauses(cnf):
    clauses = {clause for clause in clause_sets(cnf) if not any(-literal in clause for literal in clause)}
    minimal = {clause for clause in clauses if not any(other < clause for other in clauses)}
    kept = clause_sets(satclr.augment(cnf, "sc"))
    assert set(kept) == minimal
    assert len(kept) == len(minimal)


@given(formulas, seeds)
def test_resolvents_keep_the_models(cnf, seed):
    assert models(satclr.augment(cnf, "cr:1", seed)) == models(cnf)


@given(formulas, seeds)
def test_an_added_unit_extends_each_model_once(cnf, seed):
    view = satclr.augment(cnf, "au:0.5", seed)
    (unit,) = view.to_lists()[-1]
    assert abs(unit) == view.num_vars == cnf.num_vars + 1
    assert models(view) == {model | {unit} for model in models(cnf)}


@given(formulas)
def test_propagation_and_pure_literals_reach_their_fixed_points(cnf):
    assert all(len(clause) != 1 for clause in satclr.augment(cnf, "up"))
    left = set(satclr.augment(cnf, "pl").literals.tolist())
    assert left == {-literal for literal in left}


@pytest.mark.parametrize("steps", ["ve:0.3", "ve:0.6", "ve:1", "ve:1,sc"])
def test_elimination_keeps_the_empty_clause(steps):
    cnf = CNF.from_lists([[1], [-1], [1, 2], [-1, 2], [-1, 3], [2, 3]])
    assert not any(models(satclr.augment(cnf, steps, seed)) for seed in range(20))


def test_empty_formulas_and_clauses_are_ordinary_results():
    assert augmented([[1], [-1, 2]], "up") == []
    assert augmented([[1], [-1]], "up") == [[]]
    assert augmented([[1, 2], [], [], [3]], "sc") == [[]]
    assert augmented([], "up,pl,sc,cr,ve") == []
    assert augmented([[]], "up,pl,sc,cr,ve") == [[]]


def test_rates_count_variables_and_clauses():
    cycle = CNF.from_lists([[-variable, variable % 100 + 1] for variable in range(1, 101)])
    assert len(variables_in(satclr.augment(cycle, "ve:0.07"))) == 93
    assert satclr.augment(cycle, "cr:0.2").num_clauses == 120
    assert satclr.augment(cycle, "ve:0,cr:0") == cycle


@pytest.mark.parametrize("steps", RECIPES)
def test_generated_formulas_keep_their_labels(steps):
    sample = satclr.generate("sr", 100, variables=25)
    assert [is_satisfiable(view) for view in satclr.augment(sample.formulas, steps)] == list(
        sample.satisfiable
    )


@pytest.mark.parametrize("archive", ["aim", "circuit_fault", "jnh"])
def test_real_formulas_keep_their_labels(combi_data, tmp_path, archive):
    with tarfile.open(combi_data / "satclr" / f"{archive}.tar.xz") as files:
        files.extractall(tmp_path, filter="data")
    for path in sorted(tmp_path.rglob("*.cnf"))[::4]:
        cnf = read_dimacs(path)
        satisfiable = is_satisfiable(cnf)
        for steps in RECIPES:
            rewritten = satclr.rewrite(cnf, steps)
            model = solution(rewritten.cnf)
            assert (model is not None) == satisfiable
            assert model is None or cnf.is_satisfied_by(rewritten.restore(model))


def test_a_seed_repeats_a_view_and_the_input_is_untouched():
    cnf = satclr.generate("sr", 1).formulas[0]
    before, steps = cnf.to_lists(), "au,cr,ve:0.3,sc"
    assert satclr.augment(cnf, steps, 1) == satclr.augment(cnf, steps, 1) != satclr.augment(cnf, steps, 2)
    assert cnf.to_lists() == before


def test_two_billion_declared_variables_cost_nothing():
    last = 2**31 - 1
    cnf = CNF.from_lists([[last, 1], [last, 1, 5], [-last, -1]])
    assert satclr.augment(cnf, "sc,up") == CNF.from_lists([[last, 1], [-last, -1]])
    assert satclr.augment(cnf, "cr,ve,pl").num_vars == last
    with pytest.raises(LimitError, match="fresh variable"):
        satclr.augment(cnf, "au")


def test_growth_is_linear_on_a_dense_formula():
    rng, clauses = np.random.default_rng(0), 30_000
    literals = rng.integers(1, 200, 3 * clauses) * rng.choice([-1, 1], 3 * clauses)
    cnf = CNF(literals, np.arange(0, 3 * clauses + 1, 3))
    assert len(satclr.augment(cnf, "ve:1").literals) < 10 * len(literals)


@pytest.mark.parametrize(
    ("steps", "error", "cause"),
    [
        ("subgraph", UnsupportedError, "'subgraph' is not supported"),
        ("ve:2", InputError, "from 0 to 1"),
        ("ve:nan", InputError, "from 0 to 1"),
        ("ve:", InputError, "from 0 to 1"),
        ("sc:0.5", InputError, "takes no rate"),
        (["sc"], InputError, "must be text"),
    ],
)
def test_bad_steps_are_named(steps, error, cause):
    with pytest.raises(error, match=cause):
        augmented([[1]], steps)


def test_steps_ignore_spaces_and_letter_case():
    assert augmented([[1], [1, 2]], " VE : 0 , Sc ") == [[1]]


def test_lists_are_not_taken_for_formulas():
    with pytest.raises(InputError, match="from_lists"):
        satclr.augment([[1, 2]], "sc")


def test_augmenting_and_generating_load_no_torch():
    code = (
        "import sys, satclr; satclr.augment, satclr.rewrite, satclr.generate; print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
