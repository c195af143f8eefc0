"""The test sets of an evaluation."""

import math

import numpy as np

from combicore.arrays import Bools
from combicore.errors import InputError
from encsel.timings.scenario import Scenario

SPLITS = ("class", "instance", "each-class")
_TEST_SHARE = 0.2


def held_out(scenario: Scenario, split: str, cycles: int, seed: int) -> list[Bools]:
    """The sets that came with the tables, or else random fifths. `each-class` holds out each in turn."""
    if split not in SPLITS:
        raise InputError(f"the split must be one of {', '.join(SPLITS)}, not {split!r}")
    if published := [each for each in scenario.test_sets.get(split, ()) if each.any()]:
        if any(each.all() for each in published):
            raise InputError("a test set leaves no instance to train on", scenario.folder)
        return published[:cycles]
    kind, members = ("instance", scenario.instances) if split == "instance" else ("class", scenario.classes)
    names, groups = np.unique(members, return_inverse=True)
    if len(names) < 2:
        raise InputError(f"a split by {kind} needs more than one {kind}", scenario.folder)
    if split == "each-class":
        return [groups == group for group in range(len(names))]
    rng = np.random.default_rng(seed)
    return [rng.permutation(len(names))[groups] < math.ceil(_TEST_SHARE * len(names)) for _ in range(cycles)]


def seen_by_single_best(scenario: Scenario, is_test: Bools) -> Bools:
    """The authors pick one single best for a cycle's two splits, so it sees the test set of neither."""
    for cycle in zip(*(scenario.test_sets.get(split, ()) for split in SPLITS[:2]), strict=False):
        if any(each is is_test for each in cycle) and (is_seen := ~(cycle[0] | cycle[1])).any():
            return is_seen
    return ~is_test
