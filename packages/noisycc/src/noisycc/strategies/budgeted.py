"""`auto` with a budget."""

from noisycc.strategies.disagreement import resolve_disagreements
from noisycc.strategies.inquiry import Batches, Inquiry
from noisycc.strategies.placement import place

MAX_DENSE_ITEMS = 400
_MIN_ANSWERS_PER_PAIR = 2


def spend(inquiry: Inquiry, budget: int, rounds: int) -> Batches:
    """Model every similarity where the budget and the size allow it, and otherwise only the entities."""
    task = inquiry.task
    is_dense = (
        task.n <= MAX_DENSE_ITEMS
        and budget >= _MIN_ANSWERS_PER_PAIR * task.num_pairs
        and not task.is_restricted
    )
    return (resolve_disagreements if task.objective == "cost" and is_dense else place)(
        inquiry, budget, rounds
    )
