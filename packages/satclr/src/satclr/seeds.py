"""Random streams, kept apart by purpose so that one seed never tests a model on what it trained on."""

from enum import IntEnum

import numpy as np

from combicore.arrays import as_count

MAX_SEED = 2**64 - 1


class Purpose(IntEnum):
    AUGMENTING = 0
    LABELLED_FORMULAS = 1
    PRETRAINING = 2
    FINE_TUNING = 3
    DECODING = 4


def random_stream(seed: int, purpose: Purpose, *position: int) -> np.random.Generator:
    """`position` tells streams of one purpose apart, such as those of each step and process."""
    return np.random.default_rng([purpose, *position, as_count(seed, "seed", 0, MAX_SEED)])
