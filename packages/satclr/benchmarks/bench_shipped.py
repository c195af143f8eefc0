"""The shipped weights: probes on 100 labels, and verified assignments."""

import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean

import numpy as np
from accuracy_rows import beside_baselines, lab_for
from satlib_files import unpack

import satclr
from benchkit import Row
from combicore import read_dimacs, solve_cnf
from satclr.evaluation.lab import BASELINES, LABELS, Lab, Task, baseline_features, score
from satclr.families.catalogue import FAMILIES, Labelled

LARGE_TESTS = 400
STRUCTURED = ("aim", "flat", "logistics", "parity")


def uf50(setting):
    with tempfile.TemporaryDirectory() as folder:
        files = unpack(setting, Path(folder), ("uf50",))
        if not files:
            return "uniform(50)", satclr.generate("uniform", 2000, 50)
        satisfiable = np.array([file.name.startswith("uf") for file in files])
        return "SATLIB uf50/uuf50", Labelled([read_dimacs(file) for file in files], satisfiable)


def random_split(sample, tests, seed):
    order = np.random.default_rng(seed).permutation(len(sample.formulas))
    parts = order[:LABELS], order[LABELS : LABELS + tests]
    return [Labelled([sample.formulas[index] for index in part], sample.satisfiable[part]) for part in parts]


def beyond_training_rows(setting, lab, encoder):
    """Families and sizes that the weights have not seen, for their card."""
    for task in [*map(Task, list(FAMILIES)[2:]), Task("sr", 100)]:
        size = lab if task.variables is None else Lab(replace(lab.protocol, tests=LARGE_TESTS))
        name = task.family + (f"({task.variables})" if task.variables else "")
        yield beside_baselines(f"{name}, 100 labels", size.fixed(task, encoder), size.baselines(task), "")
    for archive in STRUCTURED:
        with tempfile.TemporaryDirectory() as folder:
            cnfs = [read_dimacs(file) for file in unpack(setting, Path(folder), (archive,))]
        if cnfs := [cnf for cnf in cnfs if archive != "aim" or solve_cnf(cnf).satisfiable]:
            solved = fmean(found is not None for found in satclr.decode(cnfs, encoder))
            yield Row(f"verified assignments, {len(cnfs)} satisfiable {archive} files", "%", 100 * solved)


def rows(setting):
    lab, encoder = lab_for(setting, 600), satclr.load_model()
    seeds, tests = range(lab.protocol.seeds), lab.protocol.tests
    for variables, target in {10: "97.5%", 40: "89%"}.items():
        task = Task("sr", variables)
        yield beside_baselines(
            f"sr({variables}), 100 labels", lab.fixed(task, encoder), lab.baselines(task), target
        )

    name, sample = uf50(setting)
    splits = [random_split(sample, tests, seed) for seed in seeds]
    ours = fmean(score(partial(satclr.embed, model=encoder), *sets) for sets in splits)
    baselines = [
        fmean(score(baseline_features(each, seed), *splits[seed]) for seed in seeds) for each in BASELINES
    ]
    yield beside_baselines(f"{name}, 100 labels", ours, baselines, "88%")

    for variables, target in {10: "95%", 40: ""}.items():
        cnfs = [cnf for seed in seeds for cnf in satclr.generate("sr", tests, variables, seed).formulas[1::2]]
        solutions = zip(cnfs, satclr.decode(cnfs, encoder), strict=True)
        solved = fmean(found is not None and cnf.is_satisfied_by(found) for cnf, found in solutions)
        yield Row(f"verified assignments, satisfiable sr({variables})", "%", 100 * solved, target=target)
    if not setting.quick:
        yield from beyond_training_rows(setting, lab, encoder)
