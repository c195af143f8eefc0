"""Answers as they stand in a column of a table."""

import numpy as np

from combicore.arrays import Floats
from combicore.tables import Table
from noisycc.judges.answers import WORDS

WORKER_COLUMNS = ("worker", "worker_id", "annotator", "judge")


def read_answers(table: Table, column: int) -> Floats:
    """Numbers from 0 to 1 or words such as "yes", with NaN for abstentions. Votes of −1 and +1 also do."""
    values = table.numbers(column, WORDS)
    if (np.isnan(values) | (np.abs(values) == 1)).all():
        return (values + 1) / 2
    for row in np.flatnonzero((values < 0) | (values > 1))[:1]:
        raise table.error(f"expected a value from 0 to 1, or yes or no, found {values[row]:g}", row)
    return values
