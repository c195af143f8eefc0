"""Which strategy a task gets."""

from noisycc.result import Guarantee
from noisycc.strategies.budgeted import spend
from noisycc.strategies.certified import certified
from noisycc.strategies.inquiry import Batches, Inquiry
from noisycc.strategies.kc_fb import kc_fb
from noisycc.strategies.kc_fc import kc_fc
from noisycc.strategies.pivot import kwikcluster
from noisycc.strategies.uniform import uniform_fb, uniform_fc


def strategy_for(inquiry: Inquiry) -> Batches:
    task = inquiry.task
    if not task.num_pairs:
        inquiry.guarantee = (
            None if task.epsilon is None else Guarantee(task.epsilon, task.delta, "similarities")
        )
    elif task.epsilon is not None:
        yield from {"auto": certified, "kc-fc": kc_fc, "uniform-fc": uniform_fc}[task.method](
            inquiry, task.epsilon
        )
    elif task.method == "auto":
        yield from spend(inquiry, task.budget or 0, task.max_rounds)
    else:
        yield from {"kwikcluster": kwikcluster, "kc-fb": kc_fb, "uniform-fb": uniform_fb}[task.method](
            inquiry
        )
