"""LightGBM: for each configuration of the portfolio, boosted trees predict the logarithm of its slowdown."""

from typing import Any

import numpy as np

from combicore.arrays import Floats
from combicore.errors import UnsupportedError
from encsel.learners.base import Learner, hardness, log_ratios
from encsel.selection.forest import LEAF, Forest, joined
from encsel.selection.rule import Boosted, Judge

# Small trees on few features each, as a table has hundreds of rows and its times are noisy.
_SETTINGS = {
    "num_leaves": 12,
    "min_data_in_leaf": 3,
    "min_data_in_bin": 1,
    "feature_fraction": 0.3,
    "max_bin": 63,
    "num_threads": 1,
    "verbosity": -1,
}
_TOTAL_STEP = 6


class LightGBMSelector(Learner):
    """`trees` is the number of rounds; more of them take smaller steps."""

    def _judges(
        self, table: Floats, times: Floats, portfolio: list[int], rng: np.random.Generator
    ) -> tuple[Judge, ...]:
        try:
            import lightgbm
        except ImportError as error:
            raise UnsupportedError("this method needs LightGBM: install encsel[lightgbm]") from error
        slowdowns, weights = log_ratios(times[:, portfolio]), hardness(times)
        settings = _SETTINGS | {
            "learning_rate": min(1, _TOTAL_STEP / self.trees),
            "seed": rng.integers(2**31),
        }
        forests = []
        for target in (slowdowns - slowdowns.mean(axis=1, keepdims=True)).T:
            data = lightgbm.Dataset(table, target, weight=weights / weights.mean())
            forests.append(as_forest(lightgbm.train(settings, data, self.trees)))
        owners = np.repeat(np.arange(len(forests)), [len(forest.roots) for forest in forests])
        return (Boosted(joined(forests), owners),)


def as_forest(booster: Any) -> Forest:
    nodes = [tree["tree_structure"] for tree in booster.dump_model()["tree_info"]]
    roots, children = np.arange(len(nodes), dtype=np.int32), []
    for node in nodes:  # grows as it is read, breadth first
        children.append(len(nodes))
        nodes += [node[side] for side in ("left_child", "right_child") if side in node]
    return Forest(
        roots,
        np.array([node.get("split_feature", LEAF) for node in nodes], np.int32),
        np.array([node.get("threshold", 0) for node in nodes], np.float64),
        np.array(children, np.int32),
        np.array([node.get("leaf_value", 0) for node in nodes], np.float32),
    )
