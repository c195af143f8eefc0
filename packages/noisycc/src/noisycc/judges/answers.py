"""What judges return, and what a session needs of them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from combicore.arrays import Float32s, Int64s
from noisycc.errors import JudgeError

WORDS = {
    **dict.fromkeys(["yes", "y", "true", "same", "match"], 1.0),
    **dict.fromkeys(["no", "n", "false", "different"], 0.0),
    **dict.fromkeys(["unsure", "u", "?", "skip", "abstain", "na", "n/a"], np.nan),
}
"""Answers as people write them."""


class Answers(NamedTuple):
    """Answers in [0, 1], NaN or None to abstain, with who gave each. A per-pair judge returns one of each."""

    values: Any
    workers: Any = None


class Checked(NamedTuple):
    values: Float32s
    workers: Sequence[str | None] | None


Deliver = Callable[[slice | Int64s, Checked], None]
"""Takes the answers to some rows of a batch, and has them in the journal before it returns."""


class Judge(ABC):
    @abstractmethod
    def answer(self, pairs: Int64s, deliver: Deliver) -> None:
        """Deliver an answer for every row of `pairs`, each as soon as it is known."""

    def close(self) -> None:  # noqa: B027
        """Release what `answer` started. The judge can be used again afterwards."""


def check_answers(reply: Any, count: int) -> Checked:
    values, workers = reply if isinstance(reply, Answers) else (reply, None)
    if values is None:
        raise JudgeError("the judge returned None instead of answers")
    try:
        numbers = np.array(values, np.float32, ndmin=1)
    except (TypeError, ValueError, OverflowError) as error:
        raise JudgeError(f"answers must be numbers, but {error}") from error
    if numbers.shape not in ((count,), (count, 1)):
        raise JudgeError(f"expected {count} answers, but got the shape {numbers.shape}")
    numbers = numbers.ravel()
    if np.fmin.reduce(numbers, initial=0) < 0 or np.fmax.reduce(numbers, initial=0) > 1:
        wrong = numbers[(numbers < 0) | (numbers > 1)][0]
        raise JudgeError(f"answers must be from 0 to 1, or NaN to abstain, not {wrong:g}")
    if workers is None:
        return Checked(numbers, None)
    names = [workers] * count if np.ndim(workers) == 0 else list(workers)
    if len(names) != count:
        raise JudgeError(f"expected {count} workers, but got {len(names)}")
    return Checked(numbers, [None if name is None else str(name) for name in names])
